//! The moving family: copying samples to new places with next to no arithmetic, as in `-flip`, `-crop` and `-append`.

pub mod append;
pub mod buffers;
pub mod crop;
pub mod orient;
pub mod roll;
