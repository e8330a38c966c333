//! The moving family: copying samples to new places with next to no arithmetic, as in `-flip`, `-crop` and `-append`.

pub mod append;
pub mod crop;
pub mod orient;
pub mod pixel_api;
