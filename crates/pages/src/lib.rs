//! Large blocks of memory without page faults, which would cost more than decoding a JPEG into them.
//!
//! [`pixel_caches`] does that for the host's blocks. A [`Shelf`] keeps freed blocks, the host's or ours.

mod advice;
mod ahead;
mod block;
pub mod mapped;
pub mod pixel_caches;
mod shelf;

pub use advice::{HUGE_PAGE, populate, prefer_huge_pages};
pub use block::Block;
pub use rustix::param::page_size;
pub use shelf::Shelf;
