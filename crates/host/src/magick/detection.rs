//! Detecting the quirks that a host's version does not tell, with no image of the caller's. They depend on a
//! distribution's patches, or on its compiler.

use super::abi::Build;
use super::functions::{Functions, RawException, RawImage, need};
use base::error::{Reason, Result, decline_if};
use base::release::Quirks;
use plans::image::Sample;

/// Whether the host's compiler has fused its arithmetic. `ExpandAffine` gives the root of a matrix's determinant,
/// and that of this matrix is 0.1 × 0.1 − 0.1 × 0.1. It is zero unless only one of the products is rounded.
pub(super) fn fuses_arithmetic(functions: &Functions) -> bool {
    // SAFETY: an `AffineMatrix` is six doubles.
    unsafe { (functions.ExpandAffine)(&[0.1; 6]) != 0.0 }
}

/// Corrects the quirks of the hue-based models, by converting two colours on which releases differ.
pub(super) fn hue_conversions(build: &Build, functions: &Functions, quirks: Quirks) -> Quirks {
    let exported =
        (functions.ConvertFloatsToHSL6, functions.ConvertWholeNumbersToHSL6, functions.ConvertHSLToRGB6);
    let ((Some(from_floats), Some(from_whole_numbers), Some(to_rgb)), false) = (exported, build.is7()) else {
        return quirks;
    };
    // We want a dark red whose saturation comes out differently as a quotient and as a product.
    let scale = 1.0 / f64::from(build.range);
    let parts = |red: u8| (scale * f64::from(red) - scale, scale * f64::from(red) + scale);
    let telling = (2..128).find(|&red| parts(red).0 / parts(red).1 != parts(red).0 * (1.0 / parts(red).1));
    let red = telling.expect("some quotient differs from its product");
    let (mut found, mut full_turn) = ([0f64; 3], [0u64; 3]);
    let [h, s, l] = found.each_mut().map(std::ptr::from_mut);
    let [r, g, b] = full_turn.each_mut().map(std::ptr::from_mut);
    // SAFETY: this is ImageMagick 6, which takes its samples as floats or as whole words. A sample of
    // any size fits each place for a result.
    unsafe {
        match build.sample {
            Sample::F32 => from_floats(red.into(), 1.0, 1.0, h, s, l),
            _ => from_whole_numbers(red.into(), 1, 1, h, s, l),
        }
        to_rgb(-1e-20, 1.0, 0.5, r, g, b);
    }
    Quirks {
        saturation_divides: found[1] == parts(red).0 / parts(red).1,
        full_turn_is_black: full_turn[0] == 0,
        ..quirks
    }
}

/// Resizes a palette image of 49×1 pixels to its own size, and hands the result over. It keeps its
/// palette only if the host divides to get its factors: 49 times its reciprocal is not 1, and only
/// factors of 1 choose the filter that keeps a palette.
///
/// # Safety
/// The functions are ImageMagick 6's, and so is the exception.
pub(super) unsafe fn resize_49(functions: &Functions, exception: *mut RawException) -> Result<*mut RawImage> {
    let (acquire, set_extent) = (functions.AcquireImage, need(functions.SetImageExtent6)?);
    let (fill, add_colormap) = (functions.SetImageBackgroundColor, functions.AcquireImageColormap);
    let resize = need(functions.ResizeImage6)?;
    // SAFETY: as the caller promises, and the row is ours until it is destroyed.
    unsafe {
        let row = acquire(std::ptr::null(), exception);
        decline_if(row.is_null(), Reason::HostOutOfMemory)?;
        let is_ready =
            set_extent(row, 49, 1) != 0 && fill(row, exception) != 0 && add_colormap(row, 2, exception) != 0;
        let resized = if is_ready { resize(row, 49, 1, 0, 0.5, exception) } else { std::ptr::null_mut() };
        (functions.DestroyImage)(row);
        Ok(resized)
    }
}
