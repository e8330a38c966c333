//! The moving family.

mod crop;
pub mod orient;
