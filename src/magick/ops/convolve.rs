//! `-blur`, `-gaussian-blur`, `-sharpen`, `-edge`, `-convolve` and `-morphology Convolve`.

use super::kernel_info::KernelInfo;
use crate::engine::Operation;
use crate::error::{Error, Result, decline_if};
use crate::image::Shape;
use crate::magick::abi::{self, ABSENT, Code, Field};
use crate::magick::{Host, Image, Owned, Request};
use crate::ops::convolve::{Convolution, Matrix, Pass, matrix};
use std::ffi::{CStr, CString};

const BIAS: Field<f64> = Field::new("bias", [368, 376, 400], ABSENT);
const CONVOLVE: Code = Code::new("ConvolveMorphology", 1, 1);
const CORRELATE: Code = Code::new("CorrelateMorphology", 2, 2);
const GAUSSIAN_KERNEL: Code = Code::new("GaussianKernel", 2, 2);
const BLUR_KERNEL: Code = Code::new("BlurKernel", 5, 5);

pub fn blur(request: &mut Request, radius: f64, sigma: f64) -> Result<Owned> {
    let kernels = blur_kernels(request, radius, sigma)?;
    convolve(request, kernels)
}

pub fn gaussian_blur(request: &mut Request, radius: f64, sigma: f64) -> Result<Owned> {
    let width = matrix::optimal_width(radius, sigma, 2, &request.shape()?.format)?;
    matrix::entries(width, width)?;
    // Debian 12 makes a kernel of even width here, and leaves some of its entries unset.
    let uneven = !request.image.host.is7() && radius >= 1.0 && radius.fract() >= 0.5;
    decline_if(uneven, "ImageMagick 6's result is undefined for this radius")?;
    convolve(request, KernelInfo::named(&request.image, c"gaussian:%.20gx%.20g", radius, sigma)?)
}

pub fn sharpen(request: &mut Request, radius: f64, sigma: f64) -> Result<Owned> {
    convolve(request, vec![Matrix::sharpen(radius, sigma, &request.shape()?.format)?.into()])
}

pub fn edge(request: &mut Request, radius: f64) -> Result<Owned> {
    convolve(request, vec![Matrix::edge(radius, &request.shape()?.format)?.into()])
}

pub fn morphology(
    request: &mut Request,
    method: u32,
    iterations: isize,
    kernels: Vec<KernelInfo>,
) -> Result<Owned> {
    let host = request.image.host;
    let correlate = method == CORRELATE.on(host);
    decline_if(!correlate && method != CONVOLVE.on(host), "the method is neither Convolve nor Correlate")?;
    // More iterations stop as soon as one changes nothing, which only the host's loop sees.
    decline_if(iterations != 1, "there is more than one iteration")?;
    run(request, kernels, correlate)
}

pub fn convolve(request: &mut Request, kernels: Vec<KernelInfo>) -> Result<Owned> {
    run(request, kernels, false)
}

pub(super) fn blur_kernels(request: &Request, radius: f64, sigma: f64) -> Result<Vec<KernelInfo>> {
    matrix::entries(matrix::optimal_width(radius, sigma, 1, &request.shape()?.format)?, 1)?;
    KernelInfo::named(&request.image, c"blur:%.20gx%.20g;blur:%.20gx%.20g+90", radius, sigma)
}

fn run(request: &mut Request, kernels: Vec<KernelInfo>, correlate: bool) -> Result<Owned> {
    let columns: Vec<bool> = kernels.iter().map(|kernel| kernel.matrix.width == 1).collect();
    let convolution = plan(request, kernels, correlate)?;
    let shape = convolution.output();
    request.tag = c"Morphology/Image";
    let result = request.new_image(convolution, shape)?;
    settle_type(&request.image, &result, &columns)?;
    Ok(result)
}

/// The host's passes write to two clones of the source in turn, and a one-column pass then hands its
/// input's type on. `columns` says which passes are such.
fn settle_type(source: &Image, result: &Image, columns: &[bool]) -> Result<()> {
    let (mut before_last, mut last) = (0, source.get(abi::TYPE));
    for (pass, &column) in columns.iter().enumerate() {
        let kind = match pass {
            _ if column => last,
            0 | 1 => source.type_after_writing()?,
            _ => {
                result.set(abi::TYPE, before_last);
                result.type_after_writing()?
            }
        };
        (before_last, last) = (last, kind);
    }
    result.set(abi::TYPE, last);
    Ok(())
}

/// What `MorphologyImage` does with these kernels, given the image's settings.
pub(super) fn plan(request: &Request, mut kernels: Vec<KernelInfo>, correlate: bool) -> Result<Convolution> {
    let (image, host) = (&request.image, request.image.host);
    for name in [c"morphology:showKernel", c"convolve:showKernel", c"showKernel", c"debug"] {
        decline_if(image.artifact_is_true(name)?, "the host is asked to print the kernel")?;
    }
    let composed = image.artifact(c"morphology:compose")?;
    decline_if(
        composed.is_some_and(|how| !how.as_bytes().eq_ignore_ascii_case(b"none")),
        "morphology:compose is set",
    )?;
    if let Some(scale) = geometry(image, c"convolve:scale")? {
        kernels =
            kernels.iter().map(|kernel| kernel.scaled(host, &scale)).collect::<Result<Vec<_>>>()?.concat();
    }
    for kernel in &mut kernels {
        // The host takes these for symmetric, even when their width is even.
        if correlate && ![GAUSSIAN_KERNEL, BLUR_KERNEL].iter().any(|kind| kind.on(host) == kernel.kind) {
            kernel.matrix = kernel.matrix.clone().reflected();
        }
    }
    let (shape, bias) = (shape(request)?, bias(image)?);
    let border = image.border(&shape.format)?;
    match &kernels[..] {
        [only] if only.kind == GAUSSIAN_KERNEL.on(host) && only.matrix.width > 1 => {
            Convolution::gaussian(shape, border, &only.matrix, bias)
        }
        _ => {
            let passes = kernels.iter().map(|kernel| pass(host, &kernel.matrix, bias));
            Convolution::new(shape, border, passes.collect::<Result<_>>()?)
        }
    }
}

fn shape(request: &Request) -> Result<Shape> {
    let (image, mut shape) = (&request.image, request.shape()?);
    let format = &mut shape.format;
    if image.host.is7() {
        if image.get(abi::ALPHA_TRAIT) & abi::BLEND_TRAIT.on(image.host) == 0 {
            format.weighted = 0;
        }
    } else if format.has_alpha() && request.is_synced() {
        (format.update, format.weighted) = (format.all_channels(), format.colour_channels());
    }
    Ok(shape)
}

/// A setting that the host would warn about if it were malformed.
fn geometry(image: &Image, name: &CStr) -> Result<Option<CString>> {
    let Some(text) = image.artifact(name)? else { return Ok(None) };
    // SAFETY: the signature is the host's.
    if unsafe { call!(image.host, IsGeometry(text.as_ptr()) -> u32) } == 0 {
        return Err(Error::unsupported(format!("{} is malformed", name.to_string_lossy())));
    }
    Ok(Some(text))
}

fn bias(image: &Image) -> Result<f64> {
    let Some(text) = geometry(image, c"convolve:bias")? else {
        return Ok(if image.host.is7() { 0.0 } else { image.get(BIAS) });
    };
    let (value, rest) = image.number(&text)?;
    Ok(if rest.starts_with(b"%") { value * ((f64::from(image.host.range) + 1.0) / 100.0) } else { value })
}

/// The host scales some sums up by the share of entries that are NaN. Which ones depends on its version.
fn pass(host: &Host, matrix: &Matrix, bias: f64) -> Result<Pass> {
    let mut pass = Pass::from(matrix);
    let (column, gaps) = (matrix.width == 1, pass.count() < matrix.values.len());
    decline_if(column && gaps && !host.is7(), "ImageMagick 6 drops taps after a NaN in a one-column kernel")?;
    let factor = if pass.count() == 0 { 1.0 } else { matrix.values.len() as f64 / pass.count() as f64 };
    pass.bias = bias;
    (pass.plain_factor, pass.weighted_factor) = match host.is7() {
        false => (1.0, factor),
        true if column || host.before(1, 0, 46) => (factor, factor),
        true => (1.0, 1.0),
    };
    if host.is7() && column && host.before(0, 10, 23) {
        let sum: f64 = matrix.values.iter().rev().filter(|value| !value.is_nan()).sum();
        decline_if(
            sum.abs() < crate::image::EPSILON,
            "this release divides by the kernel's sum, which is zero",
        )?;
        pass.plain_factor = 1.0 / sum * factor;
    }
    Ok(pass)
}
