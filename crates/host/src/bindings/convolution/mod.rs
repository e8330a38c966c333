//! The convolution family: weighted sums of neighbouring pixels, as in `-blur`, `-sharpen` and `-convolve`.

pub mod blur;
pub mod convolve;
pub mod emboss;
pub mod local_contrast;
pub mod motion_blur;
pub mod rectangle;
pub mod rotational_blur;
pub mod shadow;
pub mod sharpen;
pub mod unsharp;
