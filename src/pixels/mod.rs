//! The pixel API: `maccel_*` on plain buffers. `docs/guide/c.md` introduces it.
//!
//! Every export here has one contract. Each pointer is null, or points to a live object at least as
//! large as its declared type and count. The memory under a wrapped image is valid during each call
//! that is given the image, and nobody else writes it, or reads a destination's, meanwhile.
//!
//! The doc comments of public items become those of `include/magick_accel.h`, which is the API's reference. The rules
//! that hold for every function are in that header's opening comment, which comes from `cbindgen.toml`.

#![allow(non_camel_case_types, clippy::missing_safety_doc, clippy::too_many_arguments)]

// In the order of the header.
mod status;

mod format;

mod picture;

mod image;

mod options;

mod device;

mod warm;

mod convert;

mod geometry;

mod convolve;

mod resize;

mod filters;

mod noise;

mod colour;

mod composite;

mod invocation;
mod wrapped;

pub use {
    colour::*, composite::*, convert::*, convolve::*, device::*, filters::*, format::*, geometry::*,
    image::*, noise::*, options::*, picture::*, resize::*, status::*, warm::*,
};
