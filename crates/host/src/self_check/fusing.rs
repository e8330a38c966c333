//! Whether the host was compiled to fuse a product and a sum into one rounding, as for `x86-64-v3`.
//!
//! Such a host agrees with us on most images, and may well agree on the test image. But where a sum cancels
//! or lands on a tie, it is far off: by thousands of steps in a rotational blur. So this is asked directly.

use crate::magick::{Image, KernelInfo, abi};
use base::error::Result;

/// Rounded products of these two weights with one sample cancel exactly. Fusing leaves a rounding error of
/// many steps, whose sign differs between the two kernels.
const KERNELS: [&std::ffi::CStr; 2] =
    [c"2x1: 3141592653589793000,-3141592653589793000", c"2x1: -3141592653589793000,3141592653589793000"];

pub(super) fn fuses(any: &Image) -> Result<bool> {
    let flat = any.blank((2, 1))?;
    let shape = flat.stored_shape()?;
    flat.paint(&shape, |_, _, _| 201.0)?;
    for kernel in KERNELS {
        if !KernelInfo::apply_in_host(&flat, abi::CONVOLVE_METHOD, 1, kernel)?
            .every_pixel(&shape, |pixel| pixel[0] == 0.0)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
