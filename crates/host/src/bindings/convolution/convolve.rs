//! `-convolve`, `-morphology Convolve` and `Correlate`. Blur, sharpen and others end here too.

use crate::bindings::kernel_passes::{check_settings, geometry, settle_type};
use crate::choices::Mark;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{Fusing, Loop};
use crate::magick::abi::{self, Code};
use crate::magick::arrays::SquareKernel;
use crate::magick::{Image, KernelInfo, Owned};
use crate::pixel_function::{PixelFunction, Usage};
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::{Reason, Result, decline_if};
use base::release::Quirks;
use plans::Work;
use plans::image::{Border, EPSILON, Shape};
use plans::ops::convolution::{Convolution, Matrix, Pass};

const CORRELATE_METHOD: Code = Code::new("CorrelateMorphology", 2, 2);

pub static CONVOLVE: Descriptor = Descriptor {
    name: "convolve",
    fusing: Fusing::Followed(Loop::Convolution),
    progress_tags: &[c"Morphology/Image"],
    hooks: &[
        Hook::each(
            c"ConvolveImage",
            signature!(|request, kernel: SquareKernel, _: Exception| convolve(
                request,
                vec![kernel.0.into()]
            )),
            signature!(|request, kernels: Vec<KernelInfo>, _: Exception| convolve(request, kernels)),
        ),
        Hook::six(
            c"ConvolveImageChannel",
            signature!(|request, _: Channels, kernel: SquareKernel, _: Exception| convolve(
                request,
                vec![kernel.0.into()]
            )),
        ),
        Hook::shared(
            c"MorphologyImage",
            signature!(|request, method: u32, iterations: isize, kernels: Vec<KernelInfo>, _: Exception| {
                morphology(request, method, iterations, kernels)
            }),
        ),
        Hook::six(
            c"MorphologyImageChannel",
            signature!(|request,
                        _: Channels,
                        method: u32,
                        iterations: isize,
                        kernels: Vec<KernelInfo>,
                        _: Exception| morphology(
                request, method, iterations, kernels
            )),
        ),
    ],
    pixel_api: &[PixelFunction::new("convolve", Usage::Filter).warmed_by(&[
        uniform::<3, 1>,
        uniform::<1, 3>,
        uniform::<3, 3>,
        uniform::<64, 64>,
    ])],
    samples: &[
        SampleCall::new(
            "convolve",
            "-define convolve:scale=! -morphology Convolve \
             7x5:1,2,3,4,3,2,1,2,5,6,8,6,4,2,3,6,9,12,9,7,3,2,4,6,8,5,4,2,1,2,3,4,3,2,2",
            // Like the matrix in the options, this is not a column times a row.
            |shape, _| sample(shape, |u, v| 20.0 - u * u - v * v + u * v / 2.0),
        ),
        SampleCall::new(
            "convolve-box",
            "-define convolve:scale=! -morphology Convolve Rectangle:7x5",
            |shape, _| sample(shape, |_, _| 1.0),
        ),
    ],
    variants: &["-virtual-pixel black -morphology Convolve 4x2+3+0:1,nan,2,3,4,5,6,7"],
    ..Descriptor::USUAL
};

fn sample(shape: Shape, entry: fn(f64, f64) -> f64) -> Result<Work> {
    let matrix = Matrix::centred(7, 5, entry)?.normalised(&shape.format);
    Ok(Convolution::of(shape, Border::EDGE, &[matrix])?.into())
}

/// A convolution whose weights are all the same. On a GPU, a row, a column, a small square and a large one each have a
/// kernel of their own.
fn uniform<const WIDTH: usize, const HEIGHT: usize>(shape: Shape, border: Border) -> Result<Work> {
    let matrix = Matrix::new(WIDTH, HEIGHT, (0, 0), vec![1.0 / 9.0; WIDTH * HEIGHT])?;
    Ok(Convolution::of(shape, border, &[matrix])?.into())
}

pub fn morphology(
    request: &mut Request,
    method: u32,
    iterations: isize,
    kernels: Vec<KernelInfo>,
) -> Result<Owned> {
    let host = request.image.host;
    let correlate = method == CORRELATE_METHOD.on(host);
    decline_if(!correlate && method != abi::CONVOLVE_METHOD.on(host), Reason::MethodNotConvolution)?;
    // More iterations stop as soon as one changes nothing, which only the host's loop sees.
    decline_if(iterations != 1, Reason::ConvolveIterates)?;
    run(request, kernels, correlate)
}

pub fn convolve(request: &mut Request, kernels: Vec<KernelInfo>) -> Result<Owned> {
    run(request, kernels, false)
}

fn run(request: &mut Request, kernels: Vec<KernelInfo>, correlate: bool) -> Result<Owned> {
    let columns: Vec<bool> = kernels.iter().map(|kernel| kernel.matrix.width == 1).collect();
    if correlate {
        request.selects(format_args!("Correlate"));
    }
    if kernels.iter().any(|kernel| kernel.matrix.has_simple_ratios()) {
        request.selects(format_args!("with simple weights"));
    }
    if matches!(&kernels[..], [only] if only.kind == abi::GAUSSIAN_KERNEL.on(request.image.host)) {
        request.marks(Mark::InTwoPasses);
    }
    let convolution = plan(request, kernels, correlate)?;
    request.host_allocates(|host| host.passes(host.own, columns.len()))?;
    let result = request.new_image(convolution)?;
    settle_type(&request.image, &result, &columns)?;
    Ok(result)
}

/// What `MorphologyImage` does with these kernels, given the image's settings.
pub(super) fn plan(request: &Request, kernels: Vec<KernelInfo>, correlate: bool) -> Result<Convolution> {
    plan_on(&request.image, shape(request)?, kernels, correlate)
}

/// [`plan`] for pixels of another shape than the image's.
pub(super) fn plan_on(
    image: &Image,
    shape: Shape,
    mut kernels: Vec<KernelInfo>,
    correlate: bool,
) -> Result<Convolution> {
    let host = image.host;
    check_settings(image)?;
    if let Some(scale) = geometry(image, c"convolve:scale")? {
        kernels =
            kernels.iter().map(|kernel| kernel.scaled(host, &scale)).collect::<Result<Vec<_>>>()?.concat();
    }
    for kernel in &mut kernels {
        // The host takes these for symmetric, even when their width is even.
        if correlate
            && ![abi::GAUSSIAN_KERNEL, abi::BLUR_KERNEL].iter().any(|kind| kind.on(host) == kernel.kind)
        {
            kernel.matrix = kernel.matrix.clone().reflected();
        }
    }
    let (bias, border) = (bias(image)?, image.border(&shape.format)?);
    match &kernels[..] {
        [only] if only.kind == abi::GAUSSIAN_KERNEL.on(host) && only.matrix.width > 1 => {
            Convolution::gaussian(shape, border, &only.matrix, bias)
        }
        _ => {
            let passes = kernels.iter().map(|kernel| pass(&host.quirks, &kernel.matrix, bias));
            Convolution::new(shape, border, passes.collect::<Result<_>>()?)
        }
    }
}

/// The image's shape, with the channels that a convolution changes and those that it weights by alpha.
fn shape(request: &Request) -> Result<Shape> {
    let (image, mut shape) = (&request.image, request.shape()?);
    let format = &mut shape.format;
    if !request.quirks().channels_are_an_argument {
        if image.get(abi::ALPHA_TRAIT) & abi::BLEND_TRAIT.on(image.host) == 0 {
            format.weighted = 0;
        }
    } else if format.has_alpha() && request.is_synced() {
        (format.update, format.weighted) = (format.all_channels(), format.colour_channels());
    }
    Ok(shape)
}

fn bias(image: &Image) -> Result<f64> {
    let Some(text) = geometry(image, c"convolve:bias")? else {
        return Ok(if image.host.quirks.images_have_a_bias { image.get(abi::BIAS) } else { 0.0 });
    };
    let (value, rest) = image.host.number(&text);
    Ok(if rest.starts_with(b"%") { value * ((f64::from(image.host.range) + 1.0) / 100.0) } else { value })
}

/// The host scales some sums up to make up for entries that are NaN: by 9/8, for a 3×3 kernel with one. The release's
/// `Quirks` say which sums.
fn pass(quirks: &Quirks, matrix: &Matrix, bias: f64) -> Result<Pass> {
    let mut pass = Pass::from(matrix);
    let (column, gaps) = (matrix.width == 1, pass.count() < matrix.values.len());
    decline_if(column && gaps && quirks.column_stops_at_a_gap, Reason::KernelColumnHasNan)?;
    let factor = if pass.count() == 0 { 1.0 } else { matrix.values.len() as f64 / pass.count() as f64 };
    pass.bias = bias;
    let plain_makes_up = quirks.plain_sums_make_up_for_gaps || column && quirks.column_sums_make_up_for_gaps;
    pass.plain_factor = if plain_makes_up { factor } else { 1.0 };
    pass.weighted_factor = if plain_makes_up || quirks.weighted_sums_make_up_for_gaps { factor } else { 1.0 };
    if column && quirks.column_is_normalised {
        let sum: f64 = matrix.values.iter().rev().filter(|value| !value.is_nan()).sum();
        decline_if(sum.abs() < EPSILON, Reason::KernelSumZero)?;
        pass.plain_factor = 1.0 / sum * factor;
    }
    Ok(pass)
}
