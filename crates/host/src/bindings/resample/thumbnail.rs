//! `-thumbnail`: up to three stages, in one trip. The host then strips the result, and adds its properties.

use super::{resize, sample};
use crate::bindings::copying::{move_pixels, whole_pixels};
use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{Fusing, Loop};
use crate::magick::{Image, Owned, abi};
use crate::request::Request;
use crate::signature::{Exception, Height, Width};
use base::error::{Error, Kind, Reason, Result, decline_if};
use base::settings;
use plans::Work;
use plans::image::Shape;
use plans::ops::moving::Remap;
use plans::ops::resample::resize::{Filter, Resize};

type Size = (usize, usize);

/// In the log it is a resize, as its stages are where the host makes them one by one.
pub static THUMBNAIL: Descriptor = Descriptor {
    name: "resize",
    fusing: Fusing::Followed(Loop::Resize),
    progress_tags: &[c"Resize/Image"],
    hooks: &[Hook::shared(
        c"ThumbnailImage",
        signature!(|request, width: Width, height: Height, _: Exception| thumbnail(
            request,
            (width.0, height.0)
        )),
    )],
    samples: &[SampleCall::new("thumbnail", "-thumbnail 15%", |shape, _| {
        let (width, height) = resize::times(&shape, 0.15);
        let sampled = Work::from(Remap::sample(shape, (4 * width, 4 * height), [Remap::MIDDLE; 2])?);
        let halved = Resize::to_size(sampled.output(), 2 * width, 2 * height, Some(Filter::Box))?;
        let work = sampled.then(halved);
        let last = Resize::to_size(work.output(), width, height, Some(Filter::LanczosSharp))?;
        Ok(work.then(last))
    })],
    ..Descriptor::HOOKS_ONLY
};

/// The size that the image is sampled to, if it is, and then the size, the filter and the blur of each resize.
struct Stages(Option<Size>, Vec<(Size, u32, f64)>);

fn stages(image: &Image, size @ (width, height): Size) -> Result<Stages> {
    let (quirks, filter, from) = (image.host.quirks, image.get(abi::FILTER), image.size());
    let times = |factor: usize| (factor * width, factor * height);
    if quirks.thumbnail_has_two_stages {
        let quotients = (width as f64 / from.0 as f64) * (height as f64 / from.1 as f64);
        let products = (width as f64 * (1.0 / from.0 as f64)) * (height as f64 * (1.0 / from.1 as f64));
        decline_if((quotients > 0.1) != (products > 0.1), Reason::ThumbnailRounding)?;
        let is_sampled = quotients <= 0.1 && 5 * width.min(height) >= 128;
        let blur = if quirks.exports_resize_filters { image.get(abi::BLUR) } else { 1.0 };
        return Ok(Stages(is_sampled.then(|| times(5)), vec![(size, filter, blur)]));
    }
    let ratio = |from: usize, to: usize| match quirks.thumbnail_divides {
        true => from / to,
        false => (from as f64 * (1.0 / to as f64)) as usize,
    };
    let ratio = ratio(from.0, width).min(ratio(from.1, height));
    let averaged = (ratio > 2).then(|| (times(2), Filter::Box as u32, 1.0));
    let last = (size, if filter == 0 { Filter::LanczosSharp as u32 } else { filter }, 1.0);
    Ok(Stages((ratio > 4).then(|| times(4)), averaged.into_iter().chain([last]).collect()))
}

fn thumbnail(request: &mut Request, size: Size) -> Result<Owned> {
    let (image, input) = (request.image.clone(), resize::shape(request)?);
    Shape::new(size.0, size.1, input.format)?;
    decline_if(request.quirks().thumbnail_is_unknown, Reason::ThumbnailOtherStages)?;
    decline_if(image.has_gain_map(), Reason::ThumbnailGainMap)?;
    // An older release still applies a filter that has been set.
    if image.size() == size && image.get(abi::FILTER) != 0 {
        return Err(Error::from(Reason::SizeUnchanged).with_kind(Kind::Unsupported));
    }
    decline_if(image.size() == size, Reason::SizeUnchanged)?;
    let Stages(sampled, resizes) = stages(&image, size)?;
    request.selects(format_args!(
        "{}",
        if sampled.is_some() { "as a sampled thumbnail" } else { "as a thumbnail" }
    ));

    // Sampling to an image's own size only clones it.
    let sampled = sampled.filter(|&size| size != image.size());
    let mut shape = sampled.map_or(input, |(width, height)| Shape { width, height, ..input });
    let mut sampling = sampled.map(|size| sample::plan(&image, input, size)).transpose()?;
    let mut enlargement = sampling.take_if(|it| it.only_repeats());
    let (mut work, mut all_passes) = (None, Vec::new());
    for &(size, filter, blur) in &resizes {
        let (sizes, curve) = resize::filtered(request, shape, size, filter, blur)?;
        let passes = resize::passes(request, sizes, &*curve)?;
        decline_if(image.has_palette() && !passes.blends(), Reason::ThumbnailKeepsPalette)?;
        work = Some(Work::after(work, Resize::draft_after(enlargement.take(), passes, curve)));
        all_passes.push(passes);
        shape = sizes.output;
    }
    let mut work = work.expect("there is always a last stage");
    let mut sizes: Vec<Size> = resizes.iter().map(|stage| stage.0).collect();
    let wanted = request.forecast(|host| {
        let first = sampled.map_or(host.own.shared(), |size| host.sized(host.own, size));
        all_passes.iter().fold(first, |source, passes| {
            let result = host.resize(source, passes);
            host.free(source);
            result
        })
    })?;
    let mut source = None;
    if let Some(size) = sampled {
        if sampling.is_some() && size.0 * size.1 <= input.pixels() && settings::get().schedule.is_none() {
            // Sampling here leaves less to send to a GPU.
            request.decide(&work, false)?;
            source = Some(move_pixels(
                request,
                sample::plan(&image, whole_pixels(&image)?, size)?,
                Image::attached,
            )?);
        } else {
            work = Work::after(sampling.map(Work::from), work);
            sizes.insert(0, size);
        }
    }
    // Each stage scales the image's offsets afresh. The host looks at the blob and the list for its properties.
    let make = |source: &Image, _| {
        let result =
            sizes[1..].iter().try_fold(source.attached(sizes[0])?, |last, &size| last.attached(size))?;
        result.into_direct()
    };
    request.expects(wanted);
    let resized =
        request.on(source.as_deref().unwrap_or(&image), |request| request.new_image_by(work, make))?;
    resized.set(abi::TYPE, image.get(abi::TYPE));
    // Some releases write to the thumbnail. Ours shares its pixels with `resized` then, and so moves.
    request.placed(wanted.filter(|_| !request.is_check()), || finished(&image, &resized))
}

/// Has the host make a thumbnail of an image that has its size already.
fn finished(original: &Image, resized: &Image) -> Result<Owned> {
    let has_blur = original.host.quirks.exports_resize_filters;
    let set_filter = |image: &Image, filter, blur: &dyn Fn() -> f64| {
        image.set(abi::FILTER, filter);
        if has_blur {
            image.set(abi::BLUR, blur());
        }
    };
    // With a filter or a blur, an older release would resize it again.
    set_filter(resized, 0, &|| 1.0);
    let result = resized.thumbnail_by_host()?;
    set_filter(&result, original.get(abi::FILTER), &|| original.get(abi::BLUR));
    Ok(result)
}
