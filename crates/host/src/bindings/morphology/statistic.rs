//! `-statistic`, `-median`, `-mode` and `-noise`.

use crate::descriptor::{Descriptor, Hook, SampleCall};
use crate::fusing::{self, Fusing};
use crate::magick::Owned;
use crate::magick::abi::{self, ABSENT, Code};
use crate::request::Request;
use crate::signature::{Channels, Exception};
use base::error::{Error, Result};
use base::release::Quirks;
use plans::Work;
use plans::image::{Border, Shape};
use plans::ops::convolution::matrix;
use plans::ops::morphology::{Extreme, Extremes, Moment, Moments, Rank, Ranks, Window};

#[derive(Clone, Copy, Debug)]
enum Statistic {
    Extreme(Extreme),
    Moment(Moment),
    Rank(Rank),
}

/// The nanoseconds that the host takes to clear a list of samples. Each thread that it may use gets one, or five on 6.
const LIST_TIME: f64 = 3e6;

const MEAN: Statistic = Statistic::Moment(Moment::Mean);
const MEDIAN: Statistic = Statistic::Rank(Rank::Median);

const TYPES: [(Code, Statistic); 12] = [
    (Code::new("UndefinedStatistic", 0, ABSENT), MEDIAN),
    (Code::new("UndefinedStatistic", ABSENT, 0), MEAN),
    (Code::new("GradientStatistic", 1, 1), Statistic::Extreme(Extreme::Gradient)),
    (Code::new("MaximumStatistic", 2, 2), Statistic::Extreme(Extreme::Maximum)),
    (Code::new("MeanStatistic", 3, 3), MEAN),
    (Code::new("MedianStatistic", 4, 4), MEDIAN),
    (Code::new("MinimumStatistic", 5, 5), Statistic::Extreme(Extreme::Minimum)),
    (Code::new("ModeStatistic", 6, 6), Statistic::Rank(Rank::Mode)),
    (Code::new("NonpeakStatistic", 7, 7), Statistic::Rank(Rank::Nonpeak)),
    (Code::new("RootMeanSquareStatistic", 9, 8), Statistic::Moment(Moment::RootMeanSquare)),
    (Code::new("StandardDeviationStatistic", 8, 9), Statistic::Moment(Moment::StandardDeviation)),
    // Older releases of ImageMagick 7 lack its name.
    (Code::new("StandardDeviationStatistic + 1", ABSENT, 10), Statistic::Extreme(Extreme::Contrast)),
];

pub static STATISTIC: Descriptor = Descriptor {
    name: "statistic",
    fusing: Fusing::Harmless,
    progress_tags: &[c"Statistic/Image"],
    hooks: &[
        Hook::shared(
            c"StatisticImage",
            signature!(|request, code: u32, width: usize, height: usize, _: Exception| statistic(
                request,
                code,
                [width, height]
            )),
        ),
        Hook::six(
            c"StatisticImageChannel",
            signature!(|request, _: Channels, code: u32, width: usize, height: usize, _: Exception| {
                statistic(request, code, [width, height])
            }),
        ),
    ],
    samples: &[
        SampleCall::new("median-3", "-statistic Median 3x3", |shape, quirks| {
            sample(shape, quirks, MEDIAN, 3)
        }),
        SampleCall::new("median-5", "-statistic Median 5x5", |shape, quirks| {
            sample(shape, quirks, MEDIAN, 5)
        }),
        SampleCall::new("mean", "-statistic Mean 7x7", |shape, quirks| sample(shape, quirks, MEAN, 7)),
        SampleCall::new("gradient", "-statistic Gradient 3x3", |shape, quirks| {
            sample(shape, quirks, Statistic::Extreme(Extreme::Gradient), 3)
        }),
    ],
    variants: &[
        "-statistic Nonpeak 9x3",
        "-statistic Mode 2x3",
        "-virtual-pixel mirror -statistic Maximum 9x8",
    ],
    ..Descriptor::HOOKS_ONLY
};

fn sample(shape: Shape, quirks: Quirks, statistic: Statistic, side: usize) -> Result<Work> {
    plan(shape, quirks, statistic, Window::centred(side, side, Border::EDGE)?)
}

fn plan(shape: Shape, quirks: Quirks, statistic: Statistic, window: Window) -> Result<Work> {
    Ok(match statistic {
        Statistic::Extreme(extreme) => Extremes::new(shape, extreme, window.into(), 1, quirks)?.into(),
        Statistic::Moment(moment) => Moments::new(shape, moment, window, quirks)?.into(),
        Statistic::Rank(rank) => Ranks::new(shape, rank, window, quirks)?.into(),
    })
}

fn statistic(request: &mut Request, code: u32, sides: [usize; 2]) -> Result<Owned> {
    let (image, shape, quirks) = (request.image.clone(), request.shape_with_opacity()?, request.quirks());
    let known = TYPES.iter().find(|known| known.0.on(image.host) == code);
    let &(_, statistic) = known.ok_or(Error::invalid("type is not a StatisticType"))?;
    // A standard deviation is the root of a difference. Its two terms cancel in a flat area, and the root magnifies
    // what fusing leaves of them.
    let is_deviation = matches!(statistic, Statistic::Moment(Moment::StandardDeviation));
    fusing::decline_if_far_off(&quirks, is_deviation)?;
    let channels = shape.format.colour_channels() | shape.format.alpha_channel();
    request.check_unfetched(channels & !shape.format.update != 0)?;
    let unset =
        if quirks.statistics_take_keys { matrix::optimal_width(0.0, 0.5, 2, &shape.format)? } else { 1 };
    let [width, height] = sides.map(|side| if side == 0 { unset } else { side });
    let window = Window::centred(width, height, image.border(&shape.format)?)?;
    // Windows of different sizes have different kernels.
    request.selects(format_args!("{statistic:?} of up to {}", window.area().next_power_of_two()));
    let lists = image.host.thread_limit().unwrap_or(1) * if image.host.is7() { 1 } else { 5 };
    request.host_preparation = LIST_TIME * lists as f64;
    let result = request.new_image(plan(shape, quirks, statistic, window)?)?;
    result.set(abi::TYPE, image.type_after_writing()?);
    Ok(result)
}
