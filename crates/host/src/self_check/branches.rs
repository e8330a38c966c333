//! Sorting a call's arguments into classes. A pass of the self-check counts only for calls with the same classes.
//!
//! A host that is right for `-rotational-blur 10` may be wrong for `-60`. We cannot see where its code branches, so calls
//! share a check only if their arguments are alike in every way that a formula commonly asks about. The same goes for
//! each `-define` that is set.

use super::arguments::{distortion, offset, side};
use crate::host_call::HostCall;
use crate::kind::Branches;
use crate::magick::arrays::{AffineMatrix, DistortArguments, FunctionParameters, Rectangle, SquareKernel};
use crate::magick::{Colour, Host, Image, KernelInfo, abi};
use crate::signature::{Role, Signature};
use base::error::Result;
use executor::CHECK_SIZE;
use plans::ops::convolution::Matrix;
use std::cmp::Ordering;
use std::ffi::CStr;
use std::fmt::Debug;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Defines with these beginnings are for decoders and encoders, or are a note that an operation has left.
const NOT_FOR_OPERATIONS: [&str; 12] = [
    "jpeg:",
    "png:",
    "webp:",
    "tiff:",
    "gif:",
    "heic:",
    "jxl:",
    "bmp:",
    "pdf:",
    "psd:",
    "dng:",
    "deskew:angle",
];

/// Collects the [`Branches`] of a call, one argument at a time.
struct Classifier {
    branches: Branches,
    /// The host's greatest sample.
    range: f64,
}

/// The class of a number: its sign, and where it lies among one, a hundred percent, a full turn and the samples' range.
fn class(value: f64, range: f64) -> String {
    let (mut marks, size) = ([0.0, 1.0, 100.0, 360.0, range, f64::INFINITY], value.abs());
    marks.sort_by(f64::total_cmp);
    let sign = if value < 0.0 { "negative " } else { "" };
    match marks.iter().position(|&mark| size <= mark) {
        None => "NaN".into(),
        Some(i) if size == marks[i] => format!("{sign}{size}"),
        // A radius with a fraction can give a kernel of even width.
        Some(i) if marks[i] == 100.0 && size.fract() != 0.0 => format!("{sign}1..100 with a fraction"),
        Some(i) => format!("{sign}{}..{}", marks[i - 1], marks[i]),
    }
}

fn class_of_count(count: usize) -> &'static str {
    ["0", "1", "even", "odd"][if count < 2 { count } else { 2 + count % 2 }]
}

fn comparison(ordering: Ordering) -> &'static str {
    ["less", "equal", "more"][(ordering as isize + 1) as usize]
}

/// How far apart the numbers at every fourth place are, which for control points is their extent along one axis.
fn spread(values: &[f64], first: usize) -> f64 {
    let along = || values.iter().skip(first).step_by(4).copied();
    along().fold(f64::MIN, f64::max) - along().fold(f64::MAX, f64::min)
}

/// Sorts the arguments and defines of a call on `subject` into classes.
///
/// # Safety
/// The call has this signature, and what its arguments point to is alive.
pub(crate) unsafe fn classify(call: &HostCall, signature: &Signature, subject: &Image) -> Result<Branches> {
    let (host, (width, height), registers) = (subject.host, subject.size(), &call.registers);
    let mut all = Classifier { branches: Branches::default(), range: host.range.into() };
    let (mut offsets, mut other) = (Vec::new(), None);
    for (role, i) in signature.places() {
        let word = registers.words[i];
        // SAFETY: as the caller promises, each argument is what its role says.
        unsafe {
            match role {
                Role::Plain | Role::Exception | Role::Counterpart | Role::Reading => {}
                Role::Number => all.numbers(&[registers.reals[i].double()]),
                Role::Whole => all.numbers(&[word as isize as f64]),
                Role::Count => all.note(class_of_count(word), word),
                Role::Choice => all.note(&format!("#{}", word as u32), ()),
                Role::Width => all.note(comparison(word.cmp(&width)), side(CHECK_SIZE.0, width, word)),
                Role::Height => all.note(comparison(word.cmp(&height)), side(CHECK_SIZE.1, height, word)),
                Role::Offset => offsets.push(word as isize),
                Role::Image => other = Some(Image::new(word as _)?.size()),
                Role::PixelCount => all.numbers(&[registers.reals[i].double() / (width * height) as f64]),
                Role::Text => all.text(host, CStr::from_ptr(word as _)),
                Role::Colour => all.colour(Colour::of_pixel_info(word as _)?),
                Role::Packet => all.colour(Colour::of_packet(host, &word.to_ne_bytes())),
                Role::FloatPacket => all.colour(Colour::of_packet(host, &registers.four_floats())),
                Role::Kernels => {
                    KernelInfo::read(word as _)?.iter().for_each(|it| all.kernel(it.kind, &it.matrix))
                }
                Role::Square => all.kernel(0, &SquareKernel::read(word, registers.words[i + 1] as _)?.0),
                Role::Matrix => all.numbers(&AffineMatrix::read(word as _)?.0),
                Role::Parameters => {
                    let parameters = FunctionParameters::read(word, registers.words[i + 1] as _)?;
                    all.numbers(&parameters.0.unwrap_or_default())
                }
                Role::Distortion => {
                    let [count, start] = [registers.words[i + 1], registers.words[i + 2]];
                    all.distortion(DistortArguments::read(word as u32, count, start as _)?, subject)
                }
                Role::Area => {
                    let Rectangle([across, down, x, y]) = Rectangle::read(word as _)?;
                    all.note(&format!("{:?}", [across.signum(), down.signum()]), ());
                    (offsets, other) = (vec![x, y], Some((across as usize, down as usize)));
                }
            }
        }
    }
    for (axis, &start) in offsets.iter().enumerate() {
        all.note(comparison(start.cmp(&0)), offset(start, CHECK_SIZE));
        if let Some(other) = other {
            let end = [other.0, other.1][axis].saturating_add_signed(start);
            all.note(comparison(end.cmp(&[width, height][axis])), ());
        }
    }
    // ImageMagick 6 has fields for what 7 takes as defines.
    if host.quirks.images_have_a_bias {
        for (name, field, unset) in [("bias", abi::BIAS, 0.0), ("blur", abi::BLUR, 1.0)] {
            if subject.get(field) != unset {
                all.note(name, ());
                all.numbers(&[subject.get(field)]);
            }
        }
    }
    all.defines(subject)?;
    Ok(all.branches)
}

impl Classifier {
    fn note(&mut self, class: &str, value: impl Debug) {
        self.branches.classes.push(class.into());
        self.branches.values =
            xxh3_64_with_seed(format!("{class}{value:?}").as_bytes(), self.branches.values);
    }

    fn numbers(&mut self, values: &[f64]) {
        values.iter().for_each(|&value| self.note(&class(value, self.range), value));
    }

    fn colour(&mut self, Colour(samples): Colour) {
        let is_within = samples.iter().all(|sample| (0.0..=self.range).contains(sample));
        let shade = if samples[0] == samples[1] && samples[1] == samples[2] { "gray" } else { "a colour" };
        self.note(if is_within { shade } else { "a colour beyond the range" }, samples);
        self.numbers(&samples[4..]);
    }

    /// Text is numbers such as `110,130` or `2x1%`, or else a word.
    fn text(&mut self, host: &Host, text: &CStr) {
        let bytes = text.to_bytes();
        if bytes.iter().any(u8::is_ascii_digit) && host.is_geometry(text) {
            let geometry = host.parse_geometry(text);
            geometry.values.iter().for_each(|value| self.numbers(&[value.unwrap_or(f64::NAN)]));
            self.note(if geometry.percent { "%" } else { "" }, text);
        } else if bytes.len() <= 24 {
            self.note(&text.to_string_lossy().to_lowercase(), ());
        } else {
            self.note("a text", text);
        }
    }

    fn kernel(&mut self, kind: u32, Matrix { width, height, origin, values }: &Matrix) {
        let (sides, present) =
            ([*width, *height].map(class_of_count), || values.iter().filter(|it| !it.is_nan()));
        let facts = [
            (*origin != ((width - 1) / 2, (height - 1) / 2), ", off centre"),
            (present().count() < values.len(), ", with gaps"),
            (present().any(|&value| value < 0.0), ", with negative entries"),
            (present().any(|&value| value == 0.0), ", with zeros"),
        ];
        let facts: String = facts.iter().filter(|fact| fact.0).map(|fact| fact.1).collect();
        // Rounding hides the last bits of a kernel that has been normalised.
        let sum = class((present().sum::<f64>() * 1e6).round() / 1e6, self.range);
        let hash = xxh3_64(bytemuck::cast_slice(values));
        self.note(
            &format!("kernel #{kind} of {} by {}{facts}, summing to {sum}", sides[0], sides[1]),
            (origin, hash),
        );
    }

    fn distortion(&mut self, arguments: DistortArguments, subject: &Image) {
        let (method, (width, height)) = (arguments.method, subject.size());
        let is = |code: abi::Code| method == code.on(subject.host);
        let classes: Vec<String> = match &arguments.values[..] {
            &[across, down] if is(abi::RESIZE_DISTORTION) => {
                [across / width as f64, down / height as f64].map(|ratio| class(ratio, self.range)).into()
            }
            points if is(abi::AFFINE_DISTORTION) || is(abi::PERSPECTIVE_DISTORTION) => {
                let growth =
                    [0, 1].map(|axis| comparison(spread(points, axis + 2).total_cmp(&spread(points, axis))));
                let is_negative = points.iter().any(|&value| value < 0.0);
                vec![format!("{} points, {growth:?}, {is_negative}", (points.len() / 4).min(5))]
            }
            values => values.iter().take(10).map(|&value| class(value, self.range)).collect(),
        };
        self.note(
            &format!("#{method} of {}", classes.join(" and ")),
            distortion(arguments, subject, CHECK_SIZE),
        );
    }

    fn defines(&mut self, subject: &Image) -> Result<()> {
        for name in subject.artifact_names()? {
            let shown = name.to_string_lossy().to_lowercase();
            // The commands copy each of their settings here too. Those have no colon, and reach an operation as fields.
            let is_define = shown.contains(':') || shown == "attenuate";
            if is_define && !NOT_FOR_OPERATIONS.iter().any(|start| shown.starts_with(start)) {
                self.note(&shown, ());
                self.text(subject.host, &subject.artifact(&name).unwrap_or_default());
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::class;
    use std::collections::BTreeSet;

    #[test]
    fn numbers_on_either_side_of_a_likely_branch_have_classes_of_their_own() {
        let sizes = [0.5, 1.0, 2.0, 2.5, 100.0, 120.0, 360.0, 400.0, 65535.0, 70000.0, f64::INFINITY];
        let all: Vec<f64> = sizes.iter().flat_map(|&size| [size, -size]).chain([0.0, f64::NAN]).collect();
        assert_eq!(all.iter().map(|&value| class(value, 65535.0)).collect::<BTreeSet<_>>().len(), all.len());
        assert_eq!(
            [10.0, 60.0, -60.0].map(|angle| class(angle, 255.0)),
            ["1..100", "1..100", "negative 1..100"]
        );
    }
}
