//! Each operation under preload, against the same host's own result. The families are those of `kernels/`.

#[path = "../support/mod.rs"]
mod support;

// What several families' tests share.
mod awkward;
mod direct;
mod layouts;

mod across;
mod animation;
mod codecs;
mod colour;
mod compare;
mod composite;
mod convolution;
mod drawing;
mod morphology;
mod moving;
mod noise;
mod resample;
mod tone;
