//! The operations. Each validates and plans on the CPU, then enqueues its kernels.
//! They know images only by their [`Shape`](crate::image::Shape), and nothing of any host.

#![forbid(unsafe_code)]

pub mod convolve;
