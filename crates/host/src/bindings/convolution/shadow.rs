//! `-shadow`: an image's silhouette and the blur of its alpha, in one trip.

use super::{blur, convolve};
use crate::bindings::kernel_passes;
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{Fusing, Loop};
use crate::magick::{Image, Owned, abi};
use crate::request::{Layout, Request};
use crate::signature::Exception;
use base::error::{Reason, Result, decline_if};
use plans::image::{Border, Format, Shape};
use plans::ops::convolution::Convolution;
use plans::ops::moving::Silhouette;
use plans::{Operation, Work};

/// In the log it is a blur, which is nearly all of its work.
pub static SHADOW: Descriptor = Descriptor {
    name: "blur",
    fusing: Fusing::Followed(Loop::Convolution),
    progress_tags: &[c"Shadow/Image", c"Morphology/Image"],
    hooks: &[Hook::shared(
        c"ShadowImage",
        signature!(|request, percent: f64, sigma: f64, x: isize, y: isize, _: Exception| shadow(
            request,
            percent,
            sigma,
            (x, y)
        )),
    )],
    samples: &[SampleCall::new("shadow", "-shadow 60x3+10+15", |input, _| {
        let Format { sample, range, colours, .. } = input.format;
        let format = Format::new(sample, range, colours.max(3) + 1, true);
        let silhouette = Silhouette { input, format, colour: Default::default(), percent: 60.0, margin: 6 };
        let blur = Convolution::blur(alpha_alone(silhouette.output()), Border::EDGE, 0.0, 3.0)?;
        Ok(Work::from(silhouette).then(blur))
    })],
    ..Descriptor::HOOKS_ONLY
};

fn alpha_alone(shape: Shape) -> Shape {
    Shape { format: Format { update: shape.format.alpha_channel(), weighted: 0, ..shape.format }, ..shape }
}

fn shadow(request: &mut Request, percent: f64, sigma: f64, (x, y): (isize, isize)) -> Result<Owned> {
    let (image, input) = (request.image.clone(), request.shape()?);
    // The host would lay only the selected channels on its margin.
    let is_masked =
        !request.quirks().channels_are_an_argument && input.format.update != input.format.all_channels();
    decline_if(is_masked, Reason::ShadowSomeChannels)?;
    let keeps_black = input.format.bgr && input.format.colours == 4;
    decline_if(keeps_black, Reason::ShadowKeepsBlack)?;
    let is_composed_otherwise = image.has_compose_settings();
    decline_if(is_composed_otherwise, Reason::ShadowComposeSet)?;
    request.check_unfetched(!input.format.bgr)?;
    let kernels = blur::blur_kernels(request, 0.0, sigma)?;
    kernel_passes::check_settings(&image)?;
    let probed = image.pixel_probe()?.shadow_by_host()?;
    let (format, margin) = (probed.shape(0)?.format, (2.0 * sigma + 0.5) as usize);
    let silhouette =
        Silhouette { input, format, colour: probed.first_pixel()?, percent, margin }.validated()?;
    let blur = convolve::plan_on(&probed, alpha_alone(silhouette.output()), kernels, false)?;
    request.selects(format_args!("as a shadow"));
    // A gray image is copied into sRGB. The copy gets its margin, and that is blurred.
    let (size, layout) = ((input.width + 2 * margin, input.height + 2 * margin), Layout::of(&probed));
    let coloured = Layout::in_colorspace(&image, probed.get(abi::COLORSPACE));
    request.host_allocates(|host| {
        let clone =
            if image.is_gray() { host.written_as(host.own.shared(), coloured) } else { host.own.shared() };
        let bordered = host.clone_like(clone, size, layout);
        host.free(clone);
        host.passes(bordered, 2)
    })?;
    let make = |image: &Image, size| probed.enlarged_in_place_of(image.detached(size)?);
    let result = request.new_image_by(Work::from(silhouette).then(blur), make)?;
    result.set(abi::TYPE, probed.get(abi::TYPE));

    let ([width, height, left, top], (columns, rows)) = (image.get(abi::PAGE), result.size());
    let (x, y) = (x.wrapping_sub_unsigned(margin), y.wrapping_sub_unsigned(margin));
    // A page grows with the margin only if it has both of its sides.
    let growth = if width != 0 && height != 0 { 2 * margin } else { 0 };
    let side =
        |page: isize, own: usize| if page == 0 { own as isize } else { page.wrapping_add_unsigned(growth) };
    let page = [(side(width, columns), x), (side(height, rows), y), (left, x), (top, y)];
    result.set(abi::PAGE, page.map(|(value, shift)| value.wrapping_add(shift)));
    // The host's clone of a gray image has pixels of its own by the time that it is given the method.
    if !image.is_gray() {
        image.inherit_virtual_pixel_method(abi::EDGE_PIXELS.on(result.host))?;
    }
    Ok(result)
}
