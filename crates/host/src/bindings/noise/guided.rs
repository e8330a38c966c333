//! `-selective-blur`, `-bilateral-blur` and `-paint`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::magick::{Owned, abi};
use crate::request::{Input, Layout, Request};
use crate::signature::{Channels, Exception};
use base::error::{Reason, Result, decline_if};
use base::release::{Quirks, Version};
use plans::Work;
use plans::image::{Border, Shape};
use plans::ops::colour::intensity::Intensity;
use plans::ops::convolution::matrix::optimal_width;
use plans::ops::morphology::Window;
use plans::ops::noise::guided::{GrayCopy, GraySource, Guided, Setting};

pub static SELECTIVE_BLUR: Descriptor = Descriptor {
    name: "selective-blur",
    progress_tags: &[c"SelectiveBlur/Image"],
    hooks: &[
        Hook::shared(
            c"SelectiveBlurImage",
            signature!(|request, radius: f64, sigma: f64, threshold: f64, _: Exception| selective_blur(
                request, radius, sigma, threshold
            )),
        ),
        Hook::six(
            c"SelectiveBlurImageChannel",
            signature!(|request, _: Channels, radius: f64, sigma: f64, threshold: f64, _: Exception| {
                selective_blur(request, radius, sigma, threshold)
            }),
        ),
    ],
    samples: &[SampleCall::new("selective-blur", "-selective-blur 0x1+10%", |shape, quirks| {
        let copy = GrayCopy { source: GraySource::Luma, intensity: Intensity::default(), fill: 0.0 };
        Ok(Guided::selective_blur(
            usual(shape, 9, quirks)?,
            [1.0, 0.1 * f64::from(shape.format.range), 0.0],
            copy,
        )?
        .into())
    })],
    ..Descriptor::HOOKS_ONLY
};

pub static BILATERAL_BLUR: Descriptor = Descriptor {
    name: "bilateral-blur",
    since: Version(7, 0, 10, 62),
    progress_tags: &[c"Blur/Image"],
    hooks: &[Hook::seven(
        c"BilateralBlurImage",
        signature!(|request,
                    width: usize,
                    height: usize,
                    of_brightness: f64,
                    of_distance: f64,
                    _: Exception| {
            bilateral_blur(request, [width, height], [of_brightness, of_distance])
        }),
    )],
    samples: &[SampleCall::new("bilateral-blur", "-bilateral-blur 5x5+20+2", |shape, quirks| {
        Ok(Guided::bilateral_blur(usual(shape, 5, quirks)?, [20.0, 2.0])?.into())
    })],
    ..Descriptor::HOOKS_ONLY
};

pub static OIL_PAINT: Descriptor = Descriptor {
    name: "oil-paint",
    progress_tags: &[c"OilPaint/Image"],
    hooks: &[Hook::each(
        c"OilPaintImage",
        signature!(|request, radius: f64, _: Exception| oil_paint(request, radius, 0.5)),
        signature!(|request, radius: f64, sigma: f64, _: Exception| oil_paint(request, radius, sigma)),
    )],
    samples: &[SampleCall::new("oil-paint", "-paint 2", |shape, quirks| {
        Ok(Guided::oil_paint(usual(shape, 5, quirks)?)?.into())
    })],
    ..Descriptor::HOOKS_ONLY
};

fn usual(shape: Shape, side: usize, quirks: Quirks) -> Result<Setting> {
    Ok(Setting {
        shape,
        window: Window::centred(side, side, Border::EDGE)?,
        intensity: Intensity::default(),
        quirks,
    })
}

fn setting(request: &mut Request, [width, height]: [usize; 2]) -> Result<Setting> {
    let (shape, intensity) = (request.shape()?, request.image.own_intensity()?);
    let window = Window::centred(width, height, request.image.border(&shape.format)?)?;
    request.selects(format_args!("by {:?}", intensity.method));
    Ok(Setting { shape, window, intensity, quirks: request.quirks() })
}

fn selective_blur(request: &mut Request, radius: f64, sigma: f64, threshold: f64) -> Result<Owned> {
    let (image, shape @ Shape { format, .. }) = (request.image.clone(), request.shape()?);
    let is_past_its_kernel =
        request.selects_opacity() || (format.bgr && format.colours == 4 && format.update & 8 != 0);
    decline_if(is_past_its_kernel, Reason::ReadsPastWeights)?;
    request.check_unfetched(format.bgr && format.colours == 4)?;
    let setting = setting(request, [optimal_width(radius, sigma, 1, &format)?; 2])?;

    // The host compares with a gray copy. We make that of sRGB on the way, and leave other colourspaces to the host.
    let gray = image.pixel_probe()?.gray_by_host()?;
    let gray_shape = Shape { format: gray.shape(0)?.format, ..shape };
    let source = match (image.is(abi::COLORSPACE, abi::GRAY), image.is(abi::COLORSPACE, abi::SRGB)) {
        (true, _) => GraySource::Own,
        (_, true) => GraySource::Luma,
        _ => GraySource::Given(gray_shape),
    };
    let fill = gray.intensity_of(gray.border(&gray_shape.format)?.fill.into_iter().map(f64::from));
    let bias = if request.quirks().images_have_a_bias { image.get(abi::BIAS) } else { 0.0 };
    let copy = GrayCopy { source, intensity: gray.own_intensity()?, fill };
    let work = Work::from(Guided::selective_blur(setting, [sigma, threshold, bias], copy)?);
    request.decide(&work, false)?;
    request.host_allocates(|host| {
        let (result, copy) = (host.copy(host.own), host.written(host.own.shared()));
        host.towards(copy, Layout::of(&gray));
        result
    })?;
    let given = matches!(source, GraySource::Given(_)).then(|| image.gray_by_host()).transpose()?;
    let result =
        request.new_image_with(work, given.as_deref().map(|given| Input::whole(given, gray_shape)))?;
    result.set(abi::TYPE, image.get(abi::TYPE));
    Ok(result)
}

fn bilateral_blur(request: &mut Request, sides: [usize; 2], sigmas: [f64; 2]) -> Result<Owned> {
    let sides = sides.map(|side| side.max(1));
    let is_even = sides.iter().any(|side| side.is_multiple_of(2));
    decline_if(is_even && request.quirks().bilateral_is_mirrored, Reason::ReadsPastEvenWindow)?;
    let plan = Guided::bilateral_blur(setting(request, sides)?, sigmas)?;
    let result = request.new_image(plan)?;
    decline_if(request.events() > 0, Reason::WhiteBesideBlack)?;
    result.set(abi::TYPE, request.image.get(abi::TYPE));
    Ok(result)
}

fn oil_paint(request: &mut Request, radius: f64, sigma: f64) -> Result<Owned> {
    let side = optimal_width(radius, sigma, 2, &request.shape()?.format)?;
    let mut setting = setting(request, [side; 2])?;
    // This function has no channel argument in any release.
    if request.quirks().channels_are_an_argument {
        setting.shape.format.update = setting.shape.format.all_channels();
    }
    let result = request.new_image(Guided::oil_paint(setting)?)?;
    result.set(abi::TYPE, request.image.type_after_writing()?);
    Ok(result)
}
