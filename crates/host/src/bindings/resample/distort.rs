//! `-distort` and `-transform`. Rotate and deskew end here too.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::magick::abi::{self, ABSENT, Code, INTERPOLATE, POINT_FILTER};
use crate::magick::arrays::{AffineMatrix, DistortArguments};
use crate::magick::{Image, Owned};
use crate::request::{Forecast, Held, Layout, Request};
use crate::signature::{Exception, Height, Width};
use base::error::{Reason, Result, decline_if};
use base::release::Quirks;
use plans::Work;
use plans::image::{Alpha, Border, Shape};
use plans::ops::moving::Rechannel;
use plans::ops::resample::distort::{
    Distort, ELLIPSE_WEIGHTS, Interpolation, Map, Method, Sampler, Viewport,
};

const DISTORT_OPTIONS: Code = Code::new("MagickDistortOptions", 20, 22);
const PROJECTION: Code = Code::new("PerspectiveProjectionDistortion", 5, 5);

const METHODS: [(Code, Method); 7] = [
    (abi::AFFINE_DISTORTION, Method::Affine),
    (Code::new("AffineProjectionDistortion", 2, 2), Method::AffineProjection),
    (Code::new("ScaleRotateTranslateDistortion", 3, 3), Method::ScaleRotateTranslate),
    (abi::PERSPECTIVE_DISTORTION, Method::Perspective),
    (PROJECTION, Method::PerspectiveProjection),
    (Code::new("BarrelDistortion", 14, 14), Method::Barrel),
    (Code::new("BarrelInverseDistortion", 15, 15), Method::BarrelInverse),
];

const INTERPOLATIONS: [(Code, Interpolation); 11] = [
    (Code::new("UndefinedInterpolatePixel", 0, 0), Interpolation::Bilinear),
    (abi::AVERAGE_INTERPOLATION, Interpolation::Average),
    (Code::new("Average9InterpolatePixel", 9, 2), Interpolation::Average9),
    (Code::new("Average16InterpolatePixel", 10, 3), Interpolation::Average16),
    (Code::new("BicubicInterpolatePixel", 2, ABSENT), Interpolation::Catrom),
    (Code::new("BilinearInterpolatePixel", 3, 5), Interpolation::Bilinear),
    (Code::new("BlendInterpolatePixel", 11, 6), Interpolation::Blend),
    (Code::new("CatromInterpolatePixel", 13, 7), Interpolation::Catrom),
    (Code::new("IntegerInterpolatePixel", 5, 8), Interpolation::Integer),
    // Its name has "Neighbor" in ImageMagick 6.
    (Code::new("MeshInterpolatePixel + 1", 7, 10), Interpolation::Nearest),
    (Code::new("SplineInterpolatePixel", 8, 11), Interpolation::Spline),
];

pub static DISTORT: Descriptor = Descriptor {
    name: "distort",
    progress_tags: &[c"Distort/Image"],
    hooks: &[
        Hook::shared(
            c"DistortImage",
            signature!(|request, arguments: DistortArguments, best_fit: bool, _: Exception| distort(
                request, arguments, best_fit
            )),
        ),
        Hook::shared(
            c"AffineTransformImage",
            signature!(|request, matrix: AffineMatrix, _: Exception| as_it_is(
                request,
                Method::AffineProjection,
                &matrix.0,
                true
            )),
        ),
        Hook::shared(
            c"DistortResizeImage",
            signature!(|request, width: Width, height: Height, _: Exception| resize(
                request,
                (width.0, height.0)
            )),
        ),
    ],
    samples: &[
        SampleCall::new(
            "distort",
            "-distort PerspectiveProjection 1.02,0.03,-4,0.01,1.04,-3,0.00001,0.00002",
            |shape, quirks| {
                let arguments = [1.02, 0.03, -4.0, 0.01, 1.04, -3.0, 0.00001, 0.00002];
                sample(shape, &quirks, Method::PerspectiveProjection, &arguments, false)
            },
        ),
        SampleCall::new("distort-barrel", "-distort Barrel 0,-0.00002,0", |shape, quirks| {
            sample(shape, &quirks, Method::Barrel, &[0.0, -0.00002, 0.0], false)
        }),
    ],
    variants: &["-filter Point -interpolate Catrom -virtual-pixel Mirror -distort SRT 1.2,2"],
    ..Descriptor::HOOKS_ONLY
};

/// A distortion without a host. Its weights are a cone, which costs what the host's default filter does.
pub(super) fn sample(
    shape: Shape,
    quirks: &Quirks,
    method: Method,
    arguments: &[f64],
    best_fit: bool,
) -> Result<Work> {
    let map = Map::new(method, arguments, &shape, (0.0, 0.0), quirks)?;
    let weights = (0..ELLIPSE_WEIGHTS).map(|i| 1.0 - (i as f64 / ELLIPSE_WEIGHTS as f64).sqrt()).collect();
    let sampler = Sampler {
        weights,
        support: 2.0,
        interpolation: Interpolation::Bilinear,
        drops_negative: false,
        averages_start_opaque: false,
    };
    Ok(Distort::new(shape, Border::EDGE, map, map.viewport(&shape, (0.0, 0.0), best_fit)?, sampler)?.into())
}

fn distort(
    request: &mut Request,
    DistortArguments { method, values }: DistortArguments,
    best_fit: bool,
) -> Result<Owned> {
    let host = request.image.host;
    if let (true, &[width, height]) = (method == abi::RESIZE_DISTORTION.on(host), &values[..]) {
        return resize(request, (width as usize, height as usize));
    }
    let unknown = || Reason::DistortionLacksKernel.with(&[&host.option_name(DISTORT_OPTIONS, method)]);
    let &(_, method) = METHODS.iter().find(|known| known.0.on(host) == method).ok_or_else(unknown)?;
    as_it_is(request, method, &values, best_fit)
}

/// Distorts the image with the virtual pixels that it has.
fn as_it_is(request: &mut Request, method: Method, arguments: &[f64], best_fit: bool) -> Result<Owned> {
    let source = request.image.pixel_probe()?;
    let placed = Placed::new(request, method, arguments, best_fit)?;
    Distortion::new(request, &source, placed)?.run(request)
}

/// `DistortResizeImage`, which keeps what lies outside the image out of the result by making that transparent.
fn resize(request: &mut Request, size @ (width, height): (usize, usize)) -> Result<Owned> {
    let (image, shape) = (request.image.clone(), request.shape()?);
    let (right, bottom) = (shape.width as isize, shape.height as isize);
    let is_plain = [[0; 4], [right, bottom, 0, 0]].contains(&image.get(abi::PAGE))
        && image.get(abi::TILE_OFFSET) == [0; 4]
        && [c"distort:viewport", c"distort:scale"].iter().all(|name| image.artifact(name).is_none());
    decline_if(shape.format.has_alpha() || !is_plain, Reason::DistortResizes)?;
    let points = [[0; 4], [shape.width, 0, width, 0], [0, shape.height, 0, height]].concat();
    let points: Vec<f64> = points.into_iter().map(|number| number as f64).collect();
    let Placed(map, view) = Placed::new(request, Method::Affine, &points, true)?;
    let source = image.pixel_probe()?;
    source.set_virtual_pixel_method(abi::TRANSPARENT_PIXELS);
    request.selects(format_args!("Resize"));
    let distortion =
        Distortion::new(request, &source, Placed(map, Viewport { size, corner: (0, 0), ..view }))?;
    let probed = image.pixel_probe()?.distorted_by_host(abi::RESIZE_DISTORTION, &[1.0, 1.0])?;
    // The host distorts onto a larger canvas, drops the alpha of that, and crops it.
    request.host_allocates(|host| {
        let canvas = distortion.replay(host, view.size);
        let canvas = host.towards(canvas, Layout::of(&probed));
        host.sized(canvas, size)
    })?;
    let mut work = distortion.work;
    let (made, format) = (work.output(), probed.shape(0)?.format);
    // ImageMagick 6 only stops using its opacity.
    if let Some(without_alpha) =
        Rechannel::to(made, format)?.filter(|_| format.channels < made.format.channels)
    {
        work = work.then(without_alpha);
    }
    let result =
        request.new_image_by(work, |image, size| probed.enlarged_in_place_of(image.detached(size)?))?;
    result.set(abi::PAGE, [0; 4]);
    image.inherit_virtual_pixel_method(abi::TRANSPARENT_PIXELS.on(result.host)).map(|()| result)
}

/// A map, and the part of the plane that the result shows.
pub(super) struct Placed(Map, Viewport);

impl Placed {
    pub fn new(request: &Request, method: Method, arguments: &[f64], best_fit: bool) -> Result<Self> {
        let (image, shape) = (&request.image, request.shape()?);
        let [_, _, x, y] = image.get(abi::PAGE).map(|number| number as f64);
        let map = Map::new(method, arguments, &shape, (x, y), &request.quirks())?;
        let mut view = map.viewport(&shape, (x, y), best_fit)?;
        if let Some(text) = image.artifact(c"distort:viewport") {
            let area = image.host.parse_area(&text, (view.size, view.corner));
            (view.size, view.corner) = area.ok_or(Reason::ViewportMalformed)?;
        }
        if let Some(text) = image.artifact(c"distort:scale") {
            view = view.magnified(image.host.number(&text).0.abs())?;
        }
        Ok(Self(map, view))
    }
}

/// A call of `DistortImage` that is ready to run.
pub(super) struct Distortion {
    pub work: Work,
    /// What the host's distortion makes of a probe of the source.
    probed: Owned,
    corner: (isize, isize),
    /// The layout of the copy that the host distorts, if it has to give the image alpha or colour first.
    copy: Option<Layout>,
}

impl Distortion {
    /// `source` is a probe of what the host would distort: the request's image, or that with more channels.
    pub fn new(request: &mut Request, source: &Image, Placed(map, view): Placed) -> Result<Self> {
        let (image, input, quirks) = (request.image.clone(), request.shape()?, request.quirks());
        let prints = [c"verbose", c"filter:verbose", c"resample:verbose"]
            .iter()
            .any(|name| image.artifact(name).is_some());
        decline_if(prints, Reason::HostPrintsDistortion)?;
        image.check_alpha()?;
        let probed = probe_beyond_the_horizon(source)?;
        let (own, shape) = (source.shape(0)?.format, Shape { format: probed.shape(0)?.format, ..input });
        let mut border = source.border(&own)?;
        if own.alpha == Alpha::Unused && shape.format.has_alpha() {
            let is_opaque = |pixel: [f32; 6]| pixel[own.channels - 1] == 0.0;
            let are_opaque = is_opaque(border.fill) && image.every_pixel(&input, is_opaque)?;
            decline_if(!are_opaque, Reason::UnusedOpacity)?;
        }
        border.fill = Rechannel::pixel(&own, &shape.format, border.fill);

        let sampler = sampler(source)?;
        let filter = image.host.option_name(abi::FILTER_OPTIONS, image.get(abi::FILTER));
        request.selects(format_args!("{} by {filter} and {:?}", map.name(), sampler.interpolation));
        let mut plan = Distort::new(shape, border, map, view, sampler)?;
        plan.matte = probed.first_pixel()?;
        if plan.shows_horizon() {
            decline_if(quirks.horizon_needs_alpha && !own.has_alpha(), Reason::HorizonWithoutAlpha)?;
            // The host mixes with the colour before it has been rounded.
            let is_whole = shape.format.colours < 4 && plan.matte.iter().all(|sample| sample.fract() == 0.0);
            decline_if(!is_whole, Reason::HorizonColourUnknown)?;
        }
        if plan.needs_average() {
            plan.average = Rechannel::pixel(&input.format, &shape.format, image.average_by_host()?);
        }
        let work = match Rechannel::to(input, shape.format)? {
            Some(widening) => Work::from(widening).then(plan),
            None => plan.into(),
        };
        let is_copied = Layout::of(source) != Layout::of(&image) || source.has_alpha() != image.has_alpha();
        Ok(Self { work, probed, corner: view.corner, copy: is_copied.then(|| Layout::of(source)) })
    }

    /// The host's allocations for a result of this size.
    fn replay(&self, host: &mut Forecast, size: (usize, usize)) -> Held {
        let source = self.copy.map_or(host.own.shared(), |layout| host.towards(host.own.shared(), layout));
        let result = host.clone_like(source, size, Layout::of(&self.probed));
        host.free(source);
        result
    }

    pub fn run(self, request: &mut Request) -> Result<Owned> {
        let Shape { width, height, .. } = self.work.output();
        request.host_allocates(|host| self.replay(host, (width, height)))?;
        let Self { work, probed, corner, .. } = self;
        let result =
            request.new_image_by(work, |image, size| probed.enlarged_in_place_of(image.detached(size)?))?;
        decline_if(request.events() > 0, Reason::DistortUndefined)?;
        let [width, height, ..] = result.get(abi::PAGE);
        result.set(abi::PAGE, [width, height, corner.0, corner.1]);
        Ok(result)
    }
}

fn sampler(source: &Image) -> Result<Sampler> {
    let known = INTERPOLATIONS.iter().find(|known| source.is(INTERPOLATE, known.0));
    let &(_, interpolation) = known.ok_or(Reason::InterpolationLacksKernel)?;
    let (weights, support) =
        if source.is(abi::FILTER, POINT_FILTER) { Default::default() } else { source.ellipse_weights()? };
    Ok(Sampler {
        weights,
        support,
        interpolation,
        drops_negative: source.host.quirks.ellipse_drops_negative_radii,
        averages_start_opaque: source.averages_start_opaque()?,
    })
}

/// Has the host distort a probe with a view that lies wholly beyond the horizon. The result has every side effect of a
/// distortion, and its one pixel is the matte colour.
fn probe_beyond_the_horizon(source: &Image) -> Result<Owned> {
    let copy = source.detached((0, 0))?;
    let settings = [(c"distort:viewport", c"1x1+100+0"), (c"distort:scale", c"1")];
    let own = settings.map(|(name, value)| {
        let own = copy.take_artifact(name);
        copy.set_artifact(name, value);
        (name, own)
    });
    // This spares the host making its weights.
    copy.set(abi::FILTER, POINT_FILTER.on(source.host));
    let probed = copy.distorted_by_host(PROJECTION, &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 10.0, 0.0])?;
    probed.set(abi::FILTER, source.get(abi::FILTER));
    for (name, value) in own {
        probed.take_artifact(name);
        value.inspect(|value| probed.set_artifact(name, value));
    }
    Ok(probed)
}
