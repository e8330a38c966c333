//! Each operation under preload, against the same host's CPU result.

#[path = "../support/mod.rs"]
mod support;

mod bands;
mod blurs;
mod canvas;
mod chains;
mod colorspace;
mod colour;
mod composite;
mod convolve;
mod defaults;
mod denoise;
mod direct;
mod distort;
mod fused;
mod guided;
mod hooks;
mod moving;
mod noise;
mod other_drivers;
mod outer;
mod profiles;
mod recolour;
mod resize;
mod sequences;
mod streaming;
mod tone;
mod windows;
