//! Every C export but the preload library's: argument checks, and the panic guard.

pub mod module;
pub mod pixels;
