//! `-morphology` with the methods that erode and dilate. Convolve and Correlate are in `convolution/convolve.rs`.

use crate::bindings::kernel_passes;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{self, Fusing};
use crate::magick::abi::{self, Code};
use crate::magick::{KernelInfo, Owned};
use crate::registers::Registers;
use crate::request::{Input, Request};
use crate::signature::{Channels, Exception};
use base::error::{Error, Reason, Result, decline_if};
use base::limits::MAX_SEQUENCE_PLANS;
use base::release::Quirks;
use plans::image::{Border, Sample, Shape};
use plans::ops::convolution::Matrix;
use plans::ops::morphology::{Difference, Extreme, Extremes, Neighbourhood, Window};
use plans::{Origin, Work};

const MORPHOLOGY_OPTIONS: Code = Code::new("MagickMorphologyOptions", 48, 52);

/// An erosion or a dilation, and whether its kernel is turned half a turn first.
type Stage = (Extreme, bool);

const ERODE: Stage = (Extreme::Erode, false);
const DILATE: Stage = (Extreme::Dilate, false);
const OPEN: &[Stage] = &[ERODE, DILATE];
const CLOSE: &[Stage] = &[(Extreme::Dilate, true), (Extreme::Erode, true)];

/// The image whose difference from the result of a method's stages is the final result. TopHat, for example, is the
/// difference between an opening and the original.
#[derive(Clone, Copy, PartialEq)]
enum Subtrahend {
    Nothing,
    Original,
    ErodedOriginal,
}

const METHODS: [(Code, &[Stage], Subtrahend); 10] = [
    (abi::ERODE_METHOD, &[ERODE], Subtrahend::Nothing),
    (abi::DILATE_METHOD, &[DILATE], Subtrahend::Nothing),
    (Code::new("OpenMorphology", 8, 8), OPEN, Subtrahend::Nothing),
    (Code::new("CloseMorphology", 9, 9), CLOSE, Subtrahend::Nothing),
    (Code::new("SmoothMorphology", 12, 12), &[OPEN[0], OPEN[1], CLOSE[0], CLOSE[1]], Subtrahend::Nothing),
    (Code::new("EdgeInMorphology", 13, 13), &[ERODE], Subtrahend::Original),
    (Code::new("EdgeOutMorphology", 14, 14), &[DILATE], Subtrahend::Original),
    (Code::new("EdgeMorphology", 15, 15), &[DILATE], Subtrahend::ErodedOriginal),
    (Code::new("TopHatMorphology", 16, 16), OPEN, Subtrahend::Original),
    (Code::new("BottomHatMorphology", 17, 17), CLOSE, Subtrahend::Original),
];

/// The host takes these kernels for symmetric, and does not turn them.
const SYMMETRIC: [Code; 14] = [
    abi::GAUSSIAN_KERNEL,
    abi::BLUR_KERNEL,
    Code::new("DoGKernel", 3, 3),
    Code::new("LoGKernel", 4, 4),
    Code::new("LaplacianKernel", 7, 8),
    Code::new("DiamondKernel", 14, 15),
    Code::new("SquareKernel", 15, 16),
    Code::new("DiskKernel", 18, 19),
    Code::new("PlusKernel", 19, 20),
    Code::new("CrossKernel", 20, 21),
    Code::new("PeaksKernel", 22, 23),
    Code::new("ChebyshevKernel", 32, 33),
    Code::new("ManhattanKernel", 33, 34),
    Code::new("EuclideanKernel", 35, 36),
];

/// Whether the argument in this word is a method after Correlate. Both series number them alike.
fn is_ours<const WORD: usize>(call: &Registers) -> bool {
    call.words[WORD] as u32 > 2
}

pub static MORPHOLOGY: Descriptor = Descriptor {
    name: "morphology",
    fusing: Fusing::Harmless,
    progress_tags: &[c"Morphology/Image"],
    hooks: &[
        Hook::shared(
            c"MorphologyImage",
            signature!(|request, method: u32, iterations: isize, kernels: Vec<KernelInfo>, _: Exception| {
                morphology(request, method, iterations, kernels)
            }),
        )
        .when(is_ours::<1>),
        Hook::six(
            c"MorphologyImageChannel",
            signature!(|request,
                        _: Channels,
                        method: u32,
                        iterations: isize,
                        kernels: Vec<KernelInfo>,
                        _: Exception| {
                morphology(request, method, iterations, kernels)
            }),
        )
        .when(is_ours::<2>),
    ],
    samples: &[
        SampleCall::new("dilate", "-morphology Dilate Disk:2.3", |shape, quirks| {
            sample(shape, quirks, Extreme::Dilate, 2.3)
        }),
        SampleCall::new("erode", "-morphology Erode Square:1", |shape, quirks| {
            sample(shape, quirks, Extreme::Erode, 1.5)
        }),
        SampleCall::new("top-hat", "-morphology TopHat Disk:4.3", |shape, quirks| {
            let opened = sample(shape, quirks, Extreme::Erode, 4.3)?.then(sample(
                shape,
                quirks,
                Extreme::Dilate,
                4.3,
            )?);
            Ok(opened.then_on(&[Origin::Made(1), Origin::Given(0)], Difference { shape, quirks }))
        }),
    ],
    variants: &["-virtual-pixel black -morphology Edge:3 3x2+0+1:1,nan,1,0,1,1"],
    ..Descriptor::HOOKS_ONLY
};

fn sample(shape: Shape, quirks: Quirks, extreme: Extreme, radius: f64) -> Result<Work> {
    let side = 2 * radius as usize + 1;
    let disc = Matrix::centred(side, side, |u, v| f64::from(u * u + v * v <= radius * radius))?;
    Ok(Extremes::new(shape, extreme, neighbourhood(disc, extreme, Border::EDGE, &quirks)?, 1, quirks)?.into())
}

/// The pixels that an erosion or a dilation with this kernel looks at. Like a convolution, a dilation reflects it.
fn neighbourhood(matrix: Matrix, extreme: Extreme, border: Border, quirks: &Quirks) -> Result<Neighbourhood> {
    let is_dilation = extreme == Extreme::Dilate;
    let Matrix { width, height, origin: (left, top), values } =
        if is_dilation { matrix.reflected() } else { matrix };
    let least = if is_dilation && quirks.dilation_leaves_out_halves { 0.5f64.next_up() } else { 0.5 };
    Neighbourhood::new(Window { width, height, left, top, border }, |x, y| values[y * width + x] >= least)
}

fn morphology(
    request: &mut Request,
    method: u32,
    iterations: isize,
    kernels: Vec<KernelInfo>,
) -> Result<Owned> {
    let (image, host, shape) = (request.image.clone(), request.image.host, request.shape()?);
    let quirks = image.quirks_for_morphology()?;
    let name = host.option_name(MORPHOLOGY_OPTIONS, method);
    let known = METHODS.iter().find(|known| known.0.on(host) == method);
    let &(_, stages, subtrahend) = known.ok_or_else(|| Reason::MethodLacksKernel.with(&[&name]))?;
    decline_if(iterations == 0, Reason::NoIterations)?;
    let iterations = usize::try_from(iterations).unwrap_or(shape.width.max(shape.height));
    kernel_passes::check_settings(&image)?;
    // The host warns about these if they are malformed, although they play no part.
    [c"convolve:scale", c"convolve:bias"]
        .iter()
        .try_for_each(|name| kernel_passes::geometry(&image, name).map(drop))?;
    if subtrahend != Subtrahend::Nothing {
        decline_if(image.has_compose_settings(), Reason::ComposeSettingSet)?;
        // The difference is a plain subtraction in ImageMagick 6, and a sum of products in 7.
        fusing::decline_if_far_off(&quirks, !quirks.composite_uses_opacity)?;
        decline_if(image.is_gray() && quirks.composite_colours_a_gray_canvas, Reason::GrayCanvasBecomesSrgb)?;
        image.check_alpha()?;
    }
    let plans = stages.len()
        + usize::from(subtrahend != Subtrahend::Nothing)
        + usize::from(subtrahend == Subtrahend::ErodedOriginal);
    decline_if(kernels.len() * plans > MAX_SEQUENCE_PLANS, Reason::KernelListTooLong)?;
    request.selects(format_args!("{name}{}", if iterations > 1 { " repeated" } else { "" }));

    let (border, mut work) = (image.border(&shape.format)?, None);
    for kernel in &kernels {
        let pass = |(extreme, is_turned): Stage| {
            let turns = is_turned && SYMMETRIC.iter().all(|kind| kind.on(host) != kernel.kind);
            let matrix = if turns { kernel.matrix.clone().reflected() } else { kernel.matrix.clone() };
            Extremes::new(
                shape,
                extreme,
                neighbourhood(matrix, extreme, border, &quirks)?,
                iterations,
                quirks,
            )
        };
        let mut so_far =
            stages[1..].iter().try_fold(Work::after(work, pass(stages[0])?), |work, &stage| {
                pass(stage).map(|pass| work.then(pass))
            })?;
        let mut pair = [so_far.result(), Origin::Given(0)];
        if subtrahend == Subtrahend::ErodedOriginal {
            so_far = so_far.then_on(&[Origin::Given(0)], pass(ERODE)?);
            pair = [so_far.result(), pair[0]];
        }
        if subtrahend != Subtrahend::Nothing {
            so_far = so_far.then_on(&pair, Difference { shape: request.shape_with_opacity()?, quirks });
        }
        work = Some(so_far);
    }
    let work = work.ok_or(Error::invalid("there is no kernel"))?;
    if quirks.nan_restarts_an_erosion && shape.format.sample == Sample::F32 {
        request.decide(&work, false)?;
        let has_nan = request.extent(Input::whole(&request.image.clone(), shape), 0)?.undefined != 0;
        decline_if(has_nan, Reason::NanForgetsTaps)?;
    }
    // An Edge dilates into one copy, and erodes into the other.
    let passes = kernels.len()
        * stages.len()
        * iterations
        * if subtrahend == Subtrahend::ErodedOriginal { 2 } else { 1 };
    let after = |passes| request.forecast(|host| host.passes(host.own, passes));
    let count_matters = !request.is_check() && after(1)? != after(2)?;
    decline_if(
        subtrahend == Subtrahend::ErodedOriginal && passes > 2 && count_matters,
        Reason::NearHostLimits,
    )?;
    request.host_allocates(|host| host.passes(host.own, passes))?;
    let result = request.new_image(work)?;
    // If the iterations stopped early, we cannot tell in which of its two copies the host would have ended.
    decline_if(request.has_settled() && count_matters, Reason::NearHostLimits)?;
    kernel_passes::settle_type(
        &image,
        &result,
        &vec![false; (kernels.len() * stages.len() * iterations).min(3)],
    )?;
    if subtrahend != Subtrahend::Nothing {
        result.touch()?;
    }
    Ok(result)
}
