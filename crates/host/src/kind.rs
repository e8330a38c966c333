//! Which calls share a self-check.

use crate::magick::abi;
use crate::magick::{Host, Image};
use base::error::Result;
use base::release::Version;
use executor::{CHECK_SIZE, CallKind};
use plans::Work;
use plans::image::Sample;
use process::loader;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The nanoseconds that the host's side of a self-check may take. A costlier call gets a smaller image.
pub(crate) const CHECK_HOST_TIME: f64 = 3e8;

/// What else a check takes: making the image, our own side, and the comparison.
const CHECK_OVERHEAD: f64 = 1e7;

/// What a call's arguments and defines add to its kind. `self_check/branches.rs` sorts them into classes.
#[derive(Default)]
pub(crate) struct Branches {
    /// The class of each, such as "negative 1..100" for -60.
    pub classes: Vec<String>,
    /// A hash of their very values, as the test image gets them.
    pub values: u64,
}

/// The size of the test image. The built-in device has no driver that could go wrong only in long loops, so half of each
/// side will do there. But fused arithmetic shows in so few samples that it needs them all.
pub(crate) fn check_size(host: &Host, is_builtin: bool) -> (usize, usize) {
    if is_builtin && !host.quirks.fuses_arithmetic {
        (CHECK_SIZE.0 / 2, CHECK_SIZE.1 / 2)
    } else {
        CHECK_SIZE
    }
}

/// Whether one side of a resize has a ratio such as 1/2, 3/5 or 3. Those put many sums on rounding ties,
/// where the least difference in arithmetic shows.
pub(crate) fn is_simple_ratio(from: usize, to: usize) -> bool {
    to <= 4 * from && [5, 6, 8].iter().any(|times| (to * times).is_multiple_of(from))
}

/// The settings that tell kinds of call apart, in words: the channels that change, their weighting by alpha, and the
/// virtual pixel method. It is empty if all have their usual values.
pub(crate) fn settings_of(image: &Image, work: &Work) -> String {
    let (format, method) = (work.output().format, image.virtual_pixel_method());
    let is_usual =
        [format.all_channels(), format.colour_channels() | format.alpha_channel()].contains(&format.update);
    let channels = (!is_usual).then(|| format!(" of channels {:#b}", format.update));
    let weighted = (format.has_alpha() && format.weighted == 0).then(|| " unweighted".to_owned());
    let border = (method != 0).then(|| format!(" with virtual pixel method {method}"));
    [channels, weighted, border].into_iter().flatten().collect()
}

/// An image's format in words, such as "sRGB with alpha".
pub(crate) fn format_of(image: &Image) -> String {
    let colorspace = image.host.option_name(abi::COLORSPACE_OPTIONS, image.get(abi::COLORSPACE));
    let alpha = if image.has_alpha() { " with alpha" } else { "" };
    format!("{}{colorspace}{alpha}", if image.has_palette() { "a palette in " } else { "" })
}

/// A kind in words, such as "blur on sRGB in ImageMagick 6.9.11-60 Q16".
pub(crate) fn description(formula: &str, image: &Image) -> String {
    in_host(&format!("{formula} on {}", format_of(image)), image.host)
}

/// The same for a call whose kind does not depend on the image.
pub(crate) fn in_host(formula: &str, host: &Host) -> String {
    let Version(major, minor, micro, patch) = host.version;
    let (depth, hdri) = (host.range.count_ones(), if host.sample == Sample::F32 { "-HDRI" } else { "" });
    format!("{formula} in ImageMagick {major}.{minor}.{micro}-{patch} Q{depth}{hdri}")
}

/// A hash of the host's code, of our own, and of the classes of a call's arguments.
pub(crate) fn code(host: &Host, classes: &[String]) -> u64 {
    xxh3_64_with_seed(
        classes.join("\n").as_bytes(),
        host.fingerprint() ^ loader::own_fingerprint().rotate_left(1),
    )
}

/// The kind of a call on `image`. `formula` is the operation's name, and the choices that select its formula.
pub(crate) fn kind<'a>(
    formula: &str,
    image: &Image,
    work: &Work,
    code: &'a dyn Fn() -> u64,
) -> Result<CallKind<'a>> {
    let host = image.host;
    let host_time: f64 = work.outlines().iter().map(|outline| outline.cost.host).sum();
    let price = |is_builtin| {
        let (width, height) = check_size(host, is_builtin);
        let share_of = |pixels: usize| (width * height) as f64 / pixels as f64;
        let theirs = host_time * share_of(work.input().pixels());
        CHECK_OVERHEAD * share_of(CHECK_SIZE.0 * CHECK_SIZE.1) + theirs.min(CHECK_HOST_TIME)
    };
    Ok(CallKind {
        description: description(formula, image),
        code,
        price: price(false),
        builtin_price: price(true),
    })
}
