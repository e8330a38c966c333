//! The cache folder: compiled programs, and small files that processes leave for later ones.
//!
//! Any entry may be lost: one that is missing, damaged or not trusted reads as absent. Nothing
//! here starts OpenCL or waits for a lock, so it is safe in the child of a `fork`.

#![forbid(unsafe_code)]

mod compiler;
mod folder;
mod memo;
mod table;

pub use compiler::Compiler;
pub(crate) use folder::make_private_folder;
pub use folder::{is_private, is_writable, read, store, write};
pub use memo::Memo;
pub use table::{Table, now};
