//! A resize's filter: the host's own where it can be had, and otherwise ours with the image's settings.

use crate::error::{Error, Result, decline_if, finite};
use crate::loader::Symbol;
use crate::magick::abi::{self, ABSENT, Code};
use crate::magick::{Host, Image};
use crate::ops::resize::{Curve, Filter, Scaling, Tuned, Tuning};
use std::f64::consts::PI;
use std::ffi::{CStr, c_void};

const FILTER_OPTIONS: Code = Code::new("MagickFilterOptions", ABSENT, 27);
const LAST_COMMON_FILTER: Code = Code::new("LanczosRadiusFilter", 30, 30);

/// The filter that has this number in the host.
pub(super) fn named(host: &Host, number: u32) -> Result<Filter> {
    let last = match host.is7() {
        false => LAST_COMMON_FILTER.on(host),
        true if host.before(1, 1, 40) => Filter::CubicSpline as u32,
        true => Filter::MagicKernelSharp2021 as u32,
    };
    Filter::from_number(number).filter(|_| number <= last).ok_or(Error::unsupported("the filter is unknown"))
}

/// What the host's `AcquireResizeFilter` gives. ImageMagick 7 hides that function.
pub(super) fn curve(image: &Image, filter: Filter, blur: f64) -> Result<Box<dyn Curve>> {
    let host = image.host;
    decline_if(image.artifact_is_true(c"filter:verbose")?, "the host is asked to print the filter")?;
    if host.is7() {
        return Ok(Box::new(Tuned::new(filter, &tuning(image)?)?));
    }
    // SAFETY: the signatures are ImageMagick 6's, and the filter is ours until it is destroyed.
    unsafe {
        let (number, blur) = (filter as u32, finite("blur", blur)?);
        let raw = call!(host, AcquireResizeFilter(image.raw(), number, blur, 0u32, image.exception()) -> *mut c_void);
        let copy = HostFilter::read(host, raw);
        if !raw.is_null() {
            call!(host, DestroyResizeFilter(raw) -> usize);
        }
        Ok(Box::new(copy?))
    }
}

/// ImageMagick 7's reading of the `filter:*` settings.
fn tuning(image: &Image) -> Result<Tuning> {
    let host = image.host;
    let number = |name: &CStr| image.artifact(name)?.map(|text| Ok(image.number(&text)?.0)).transpose();
    let window = match image.artifact(c"filter:window")? {
        // SAFETY: the signature is the host's.
        Some(name) => unsafe {
            call!(host, ParseCommandOption(FILTER_OPTIONS.on(host), 0u32, name.as_ptr()) -> isize)
        },
        None => 0,
    };
    // SAFETY: the text is a C string.
    let whole = |text: &CStr| unsafe { libc::strtol(text.as_ptr(), std::ptr::null_mut(), 10) };
    let kaiser_alpha: Option<f64> = number(c"filter:kaiser-alpha")?;
    Ok(Tuning {
        // The host ignores a name that it does not know.
        window: (window > 0).then(|| named(host, window as u32)).transpose()?,
        // It also ignores a filter's name here, and only asks whether the value is true.
        keep_kernel: image.artifact_is_true(c"filter:filter")?,
        sigma: number(c"filter:sigma")?,
        kaiser_beta: (kaiser_alpha.map(|alpha| alpha * PI))
            .or(number(c"filter:kaiser-beta")?)
            .or(number(c"filter:alpha")?),
        lobes: image.artifact(c"filter:lobes")?.as_deref().map(whole),
        blur: number(c"filter:blur")?,
        support: number(c"filter:support")?,
        window_support: number(c"filter:win-support")?,
        b: number(c"filter:b")?,
        c: number(c"filter:c")?,
        coarse_sinc: host.range == 255,
        divides_by_blur: host.before(0, 10, 62),
    })
}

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

/// A copy of a host's filter, which can outlive the call. Its functions read nothing but the copy.
pub struct HostFilter {
    raw: Raw,
    scaling: Scaling,
    kernel: Function,
    window: Function,
    /// `GetResizeFilterWeight`, where the host exports it.
    weigh: Option<unsafe extern "C" fn(*const Raw, f64) -> f64>,
}

impl HostFilter {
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
        let scaling =
            Scaling { support, window_support, window_scale, blur, divides: host.before(0, 10, 62) };
        let exported = host.library.symbol(c"GetResizeFilterWeight");
        // SAFETY: the signature is the host's.
        let weigh = unsafe {
            std::mem::transmute::<Option<Symbol>, Option<unsafe extern "C" fn(*const Raw, f64) -> f64>>(
                exported,
            )
        };
        Ok(Self { raw, scaling: scaling.checked()?, kernel, window, weigh })
    }
}

impl Curve for HostFilter {
    fn reach(&self) -> f64 {
        self.scaling.reach()
    }

    fn weight(&self, distance: f64) -> f64 {
        let Self { raw, scaling, kernel, window, weigh } = self;
        // SAFETY: the functions came with the filter, and the host itself calls them on any thread.
        unsafe {
            match weigh {
                Some(weigh) => weigh(raw, distance),
                None => scaling.weight(distance, |z| kernel(z, raw), |z| window(z, raw)),
            }
        }
    }
}
