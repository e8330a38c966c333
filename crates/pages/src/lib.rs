//! Large blocks of memory without page faults, which would cost more than decoding a JPEG into them.
//!
//! There are three ways to avoid a fault, or to take it off the caller's thread:
//!
//! - Ask the kernel for huge pages, or for many pages in one call: [`prefer_huge_pages`] and [`populate`].
//! - Use a [`Block`] again that was freed a moment ago. A [`Shelf`] keeps such blocks for about a second.
//! - Fault the pages in on spare threads, just ahead of the host as it fills them (`ahead.rs`).
//!
//! [`pixel_caches`] applies all three to the blocks that the host allocates, and is called by the preload library's
//! hooks. [`mapped`] applies the last to pixel caches that are mapped files. The executor applies the first two to
//! images of our own. `docs/reference/limits.md` describes the effect for users.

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
