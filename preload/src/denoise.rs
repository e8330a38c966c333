//! Despeckle and wavelet denoise.

use magick_accel::magick::ops::despeckle::despeckle;
use magick_accel::magick::ops::wavelet::wavelet_denoise;

interpose! {
    DespeckleImage, "despeckle" => |request, call| despeckle(request);
    WaveletDenoiseImage, "wavelet-denoise" => |request, call| wavelet_denoise(request, call.reals[0], call.reals[1]);
}
