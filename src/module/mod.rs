//! The functions of ImageMagick's `accelerate.c`, with their original signatures.
//!
//! Every export here has one contract. Each pointer is null, or points to a live object at least as
//! large as its declared type. Null pointers and foreign objects are declined.
//!
//! The doc comments of the exports become those of `include/magick_accel_module.h`, which is their reference. The rules
//! that hold for all of them are in that header's opening comment, which comes from `cbindgen.toml` in this folder.

#![allow(non_snake_case, clippy::missing_safety_doc)]

mod blurs;
mod colour;
mod composite;
mod convolve;
mod denoise;
mod env;
mod export;
mod hooks;
mod noise;
mod resize;
