//! The host's own `ResizeFilter`, as a curve from which a resize's tables can be made.

use super::abi;
use super::functions::need;
use super::host::Host;
use super::image::Image;
use base::error::{Error, Reason, Result, decline_if, finite};
use plans::ops::resample::resize::{Curve, Filter, Scaling};
use std::ffi::c_void;

type Function = unsafe extern "C" fn(f64, *const Raw) -> f64;

/// The hosts' `ResizeFilter`, which no header describes.
#[repr(C)]
#[derive(Clone, Copy)]
struct Raw {
    kernel: Option<Function>,
    window: Option<Function>,
    support: f64,
    window_support: f64,
    scale: f64,
    blur: f64,
    coefficients: [f64; 7],
    weighting: [u32; 2],
    signature: usize,
}

/// A copy of a host's filter. Its functions read nothing but the copy.
pub struct HostFilter {
    raw: Raw,
    scaling: Scaling,
    kernel: Function,
    window: Function,
    /// `GetResizeFilterWeight`, where the host exports it.
    weigh: Option<unsafe extern "C" fn(*const c_void, f64) -> f64>,
}

impl HostFilter {
    /// Has ImageMagick 6 make a filter with the image's settings. ImageMagick 7 hides that function.
    pub fn acquire(image: &Image, filter: Filter, blur: f64) -> Result<Self> {
        let functions = &image.host.functions;
        decline_if(image.host.is7(), Reason::HostHidesFilters)?;
        let (acquire, destroy) =
            (need(functions.AcquireResizeFilter6)?, need(functions.DestroyResizeFilter6)?);
        // SAFETY: this is ImageMagick 6, and the filter is ours until it is destroyed.
        unsafe {
            let raw = acquire(image.raw(), filter as u32, finite("blur", blur)?, 0, image.exception());
            let copy = Self::read(image.host, raw);
            if !raw.is_null() {
                destroy(raw);
            }
            copy
        }
    }

    /// # Safety
    /// `filter` is null, or points to at least as many bytes as a `ResizeFilter` has.
    pub unsafe fn read(host: &Host, filter: *const c_void) -> Result<Self> {
        // SAFETY: as the caller promises. Any bytes make a `Raw`.
        let raw = (!filter.is_null()).then(|| unsafe { filter.cast::<Raw>().read_unaligned() });
        let Some(raw @ Raw { kernel: Some(kernel), window: Some(window), signature: abi::SIGNATURE, .. }) =
            raw
        else {
            return Err(Error::invalid("filter is not a ResizeFilter"));
        };
        let Raw { support, window_support, scale: window_scale, blur, .. } = raw;
        let scaling = Scaling {
            support,
            window_support,
            window_scale,
            blur,
            divides: host.quirks.filter_divides_by_blur,
        };
        let weigh = host.functions.GetResizeFilterWeight;
        Ok(Self { raw, scaling: scaling.checked()?, kernel, window, weigh })
    }
}

impl Curve for HostFilter {
    fn reach(&self) -> f64 {
        self.scaling.reach()
    }

    fn weight(&self, distance: f64) -> f64 {
        let Self { raw, scaling, kernel, window, weigh } = self;
        // SAFETY: the functions came with the filter.
        unsafe {
            match weigh {
                Some(weigh) => weigh(std::ptr::from_ref(raw).cast(), distance),
                None => scaling.weight(distance, |z| kernel(z, raw), |z| window(z, raw)),
            }
        }
    }
}
