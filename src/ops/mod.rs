//! The operations. Each validates and plans on the CPU, then enqueues its kernels.
//! They know images only by their [`Shape`](crate::image::Shape), and nothing of any host.

#![forbid(unsafe_code)]

pub mod catalog;
pub mod colour;
pub mod composite;
pub mod contrast;
pub mod convolve;
pub mod copy;
pub mod despeckle;
pub mod function;
pub mod grayscale;
pub mod histogram;
pub mod local_contrast;
pub mod modulate;
pub mod motion_blur;
pub mod noise;
pub mod rectangle;
pub mod resize;
pub mod rotational_blur;
mod strips;
pub mod unsharp;
pub mod wavelet;
