//! Each operation as the host defines it: its settings, version switches and side effects.

mod colormap;
pub mod composite;
pub mod contrast;
pub mod convolve;
pub mod despeckle;
pub mod function;
mod geometry;
pub mod grayscale;
pub mod histogram;
mod in_place;
pub mod kernel_info;
pub mod local_contrast;
pub mod modulate;
pub mod motion_blur;
pub mod noise;
pub mod resize;
pub mod rotational_blur;
pub mod unsharp;
pub mod wavelet;
