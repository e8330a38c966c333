//! Whether a call runs, and which self-checks it needs.

use super::NAME;
use super::behaviours::Behaviours;
use super::call::{self, Call, Operations, is_gray_type};
use super::recipe;
use super::trials::Topic;
use crate::codecs::gate;
use crate::kind;
use crate::magick::{Access, Image, Options, abi};
use crate::names;
use crate::self_check::{self, Running};
use base::error::{Reason, Result, decline_if};
use executor::Pipeline;
use process::cache::{Memo, Table};
use quantize::{Method, Rounding};

/// The behaviours that each check has found.
static FOUND: Memo<u32> = Memo::new(Table::new("behaviours.table"));

/// The nanoseconds of a pixel: in the host, and here.
const PIXEL_TIME: (f64, f64) = (120.0, 30.0);

/// What it takes the host to fill its memo. A check takes that too if it has a dither, besides its own time.
const MEMO_TIME: f64 = 3e7;
const CHECK_TIME: f64 = 3e6;

/// The most bytes that our tree takes for each pixel, and in all. The host's takes more.
const TREE_BYTES: (usize, usize) = (1024, 64 << 20);

/// We take 22 bytes for each pixel of a row. Without a dither there is no memo of the host's to make up for that.
const WIDEST: usize = 1 << 18;

/// Fails unless the call should run on these images, and otherwise gives the host's behaviours.
pub(super) fn admit(
    images: &[Image],
    call: &Call,
    operations: Operations,
    pipeline: &mut Pipeline,
) -> Result<Behaviours> {
    names::check_wanted(NAME)?;
    let (first, host) = (&images[0], images[0].host);
    let pixels: usize = images.iter().map(|image| image.size().0 * image.size().1).sum();
    let options = call.options().unwrap_or_else(|| call.inner_options(first));
    let memo_time = |is_dithered: bool| if is_dithered { MEMO_TIME } else { 0.0 };
    let mut cost = gate::Call {
        code: &|| 0,
        host_time: memo_time(options.is_dithered) + PIXEL_TIME.0 * pixels as f64,
        time: PIXEL_TIME.1 * pixels as f64,
        shared_time: 0.0,
        check_time: CHECK_TIME,
        most_threads: 1,
        replacing_bytes: TREE_BYTES.1.min(pixels.saturating_mul(TREE_BYTES.0)),
    };
    cost.glance()?;
    // A compiler may fuse the host's sums in many ways, of which a test image would show few.
    decline_if(host.quirks.fuses_arithmetic, Reason::HostFuses)?;
    let all = || images.iter().chain(call.palette());
    for image in all() {
        decline_if(!std::ptr::eq(image.host, host), Reason::ImageOfAnotherHost)?;
        image.check_lending()?;
        decline_if(!options.is_dithered && image.size().0 > WIDEST, Reason::QuantizeTooWide)?;
        let mut spaces = options.space.into_iter().chain([image.get(abi::COLORSPACE)]);
        decline_if(spaces.any(|space| call::is_wide_gamut(image, space)), Reason::QuantizeWideGamut)?;
    }

    images.iter().try_for_each(check_room)?;

    let mut behaviours = Behaviours::default();
    for topic in topics(images, call, &options)? {
        cost.check_time = CHECK_TIME + memo_time(topic.has_dither());
        match behaviours_of(topic, first, &cost, pipeline, || topic.decide(first, behaviours, operations)) {
            Ok(found) => behaviours = behaviours.and(found),
            // A host that treats such images otherwise may still be known for the rest.
            Err(error) if topic == Topic::GrayOrPalette && error.reason() == Reason::SelfCheckMismatch => {
                if first.has_palette() || is_gray_type(first, first.identify_gray()) {
                    return Err(error);
                }
            }
            Err(error) => return Err(error),
        }
    }
    if call.options().is_some() && first.scale().rounding != Rounding::Whole {
        all().try_for_each(check_finite)?;
    }
    Ok(behaviours)
}

/// An image that gains a palette moves to a cache with one more sample for each pixel. Where the limits leave no room for
/// that, the host must fail with its own messages.
fn check_room(image: &Image) -> Result<()> {
    let (shape, room) = (image.stored_shape()?, image.host.room());
    let bytes = (shape.bytes() + shape.pixels() * shape.format.sample.bytes()) as u64;
    decline_if(!image.has_palette() && bytes >= room.memory.max(room.disk), Reason::HostMayExceedLimits)
}

fn check_finite(image: &Image) -> Result<()> {
    let check =
        |area| decline_if(!image.lend(area, Access::Read)?.pixels().are_finite(), Reason::ImageNotFinite);
    super::steps::bands(image).iter().try_for_each(check)
}

/// The checks that a call needs, in the order in which they build on each other.
fn topics(images: &[Image], call: &Call, options: &Options) -> Result<Vec<Topic>> {
    let (host, palette) = (images[0].host, call.palette());
    let own = match *call {
        Call::Quantize(_) => Topic::GrayOrPalette,
        Call::QuantizeList(_) => Topic::List,
        Call::Remap(..) => Topic::Remap { is_list: false },
        Call::RemapList(..) => Topic::Remap { is_list: true },
        Call::SetType(kind) => return Ok(vec![Topic::SetType(kind)]),
        Call::Posterize { .. } => return Ok(vec![Topic::Posterize { is_dithered: options.is_dithered }]),
        Call::Compress => return Ok(vec![Topic::Compress]),
    };
    let mut topics = vec![Topic::Tree, own];
    let is_usual = |space: u32| [abi::SRGB, abi::GRAY].iter().any(|usual| usual.on(host) == space);
    if !options.space.is_none_or(is_usual) || !images.iter().chain(palette).all(call::is_kind_of_rgb) {
        topics.push(Topic::OtherColourspace);
    }
    // How many colours a palette has is not known yet.
    let may_be_bilevel = match palette {
        Some(palette) => palette.is_gray() || recipe::is_bilevel(host, &Options { colours: 2, ..*options }),
        None => recipe::is_bilevel(host, options),
    };
    let has_alpha = images.iter().chain(palette).any(Image::has_alpha);
    if may_be_bilevel {
        topics.extend([Topic::GrayOrPalette, Topic::BlackAndWhite].into_iter().filter(|&topic| topic != own));
    }
    if options.method != Method::None {
        let amounts = images.iter().map(recipe::amount).collect::<Result<Vec<_>>>()?;
        topics.push(Topic::Dither {
            method: options.method,
            has_alpha,
            has_amount: amounts.iter().any(|&it| it != 1.0),
        });
    }
    Ok(topics)
}

/// Weighs the call against one check, and has `decide` make that unless its result is known.
fn behaviours_of(
    topic: Topic,
    subject: &Image,
    cost: &gate::Call<'_>,
    pipeline: &mut Pipeline,
    decide: impl Fn() -> Result<Result<Behaviours, String>>,
) -> Result<Behaviours> {
    let description = kind::in_host(&format!("{NAME} ({topic})"), subject.host);
    let key = kind::code(subject.host, std::slice::from_ref(&description));
    let find = || decide().map(|found| found.inspect(|behaviours| FOUND.set(key, &behaviours.0)));
    cost.admit(subject.host, description, pipeline, || find().map(Result::err))?;
    if let Some(known) = FOUND.get(key) {
        return Ok(Behaviours(known));
    }
    // The verdict has outlasted its behaviours in the cache.
    let _running = Running::begin();
    find().map_err(self_check::unmade)?.map_err(|difference| Reason::SelfCheckMismatch.with(&[&difference]))
}
