//! A call's own arguments, fitted to the test image wherever they are measured in the caller's pixels.

use super::test_image::{self, Look};
use crate::kind::is_simple_ratio;
use crate::magick::arrays::{DistortArguments, Rectangle};
use crate::magick::frames::FUZZ;
use crate::magick::{Image, Owned, abi};
use crate::registers::{Real, Registers};
use crate::signature::{Role, Signature};
use base::error::Result;
use std::cell::Cell;
use std::cmp::Ordering;

/// An offset is kept within this many pixels, so that a second image still meets the first.
const MARGIN: usize = 16;

/// Unless its ratio is simple, a result's side stays about between these multiples of the test image's.
const LEAST_RATIO: f64 = 0.125;
const MOST_RATIO: f64 = 2.0;

pub(super) struct Scaled {
    pub registers: Registers,
    /// The test images that take the place of the call's other images.
    _images: Vec<Owned>,
    /// The numbers that one of the words points to.
    _numbers: Vec<f64>,
    _area: Box<[isize; 4]>,
    /// Where the call leaves its number, if it has one.
    pub reading: Box<Cell<f64>>,
}

/// The length to which a test image's side of `test` pixels is resized, where the caller resizes `from` to `to`. A
/// caller's 4000 to 2400 turns 480 into 288.
pub(super) fn side(test: usize, from: usize, to: usize) -> usize {
    if is_simple_ratio(from, to) {
        return (test * to / from).max(1);
    }
    let side = (test as f64 * (to as f64 / from as f64).clamp(LEAST_RATIO, MOST_RATIO)).round() as usize;
    // The caller's ratio is not simple, so the test image's must not become one by rounding. That also rules out a
    // ratio of 1. The side moves on in the same direction until it is neither.
    let mut nearby =
        std::iter::successors(
            Some(side),
            |side| if to > from { Some(side + 1) } else { side.checked_sub(1) },
        );
    nearby.find(|&side| !is_simple_ratio(test, side)).unwrap_or(side).max(1)
}

/// The caller's offset, limited so that it suits a test image of this size.
pub(super) fn offset(own: isize, test: (usize, usize)) -> isize {
    let most = MARGIN.min(test.0.min(test.1) / 4) as isize;
    own.clamp(-most, most)
}

/// A distortion's arguments for the test image. Control points keep their places, and a size its ratio.
pub(super) fn distortion(
    DistortArguments { method, mut values }: DistortArguments,
    subject: &Image,
    test: (usize, usize),
) -> Vec<f64> {
    let (own, is) = (subject.size(), |code: abi::Code| method == code.on(subject.host));
    for (value, (test, own)) in values.iter_mut().zip([(test.0, own.0), (test.1, own.1)].into_iter().cycle())
    {
        if is(abi::RESIZE_DISTORTION) {
            *value = side(test, own, *value as usize) as f64;
        } else if is(abi::AFFINE_DISTORTION) || is(abi::PERSPECTIVE_DISTORTION) {
            *value *= test as f64 / own as f64;
        }
    }
    values
}

impl Scaled {
    /// # Safety
    /// The registers hold arguments of this signature, and what they point to is alive.
    pub unsafe fn new(
        mut registers: Registers,
        signature: &Signature,
        subject: &Image,
        test: (usize, usize),
    ) -> Result<Self> {
        let (own, mut images) = (subject.size(), Vec::new());
        let (Registers { words, reals }, mut numbers) = (&mut registers, Vec::new());
        let (mut area, reading) = (Box::new([0; 4]), Box::new(Cell::new(0.0)));
        let offsets = signature.places().filter(|place| matches!(place.0, Role::Offset));
        let offsets: Vec<_> = offsets.map(|place| words[place.1] as isize).chain([0, 0]).collect();
        for (role, i) in signature.places() {
            match role {
                Role::Width => words[i] = side(test.0, own.0, words[i]),
                Role::Height => words[i] = side(test.1, own.1, words[i]),
                Role::Offset => words[i] = offset(words[i] as isize, test) as usize,
                Role::PixelCount => {
                    reals[i] =
                        Real::of(reals[i].double() * ((test.0 * test.1) as f64 / (own.0 * own.1) as f64))
                }
                Role::Distortion => {
                    // SAFETY: as the caller promises.
                    let arguments =
                        unsafe { DistortArguments::read(words[i] as u32, words[i + 1], words[i + 2] as _)? };
                    numbers = distortion(arguments, subject, test);
                    words[i + 2] = numbers.as_ptr() as usize;
                }
                Role::Area => {
                    // SAFETY: as the caller promises.
                    let Rectangle(asked) = unsafe { Rectangle::read(words[i] as _)? };
                    let ratios = [test.0 as f64 / own.0 as f64, test.1 as f64 / own.1 as f64];
                    *area = std::array::from_fn(|i| (asked[i] as f64 * ratios[i % 2]).ceil() as isize);
                    words[i] = area.as_ptr() as usize;
                }
                Role::Image => {
                    // SAFETY: as the caller promises.
                    let other = unsafe { Image::new(words[i] as _)? };
                    // The second image ends before the test image's far edge, on it or beyond it, just as it does on
                    // the caller's image.
                    let side = |length: usize, own, other: usize, start: isize| {
                        let meeting = length.saturating_add_signed(-offset(start, test));
                        match other.saturating_add_signed(start).cmp(&own) {
                            Ordering::Less => (2 * length).div_ceil(3),
                            Ordering::Equal => meeting,
                            Ordering::Greater => meeting + MARGIN,
                        }
                    };
                    let (width, height) = other.size();
                    let size =
                        (side(test.0, own.0, width, offsets[0]), side(test.1, own.1, height, offsets[1]));
                    let substitute = test_image::like(&other, size, 2, Look::default())?;
                    words[i] = substitute.as_word();
                    images.push(substitute);
                }
                Role::Counterpart => {
                    // SAFETY: as the caller promises.
                    let other = unsafe { Image::new(words[i] as _)? };
                    let nudge = Some(subject.get(FUZZ).max(other.get(FUZZ)).max(1.0));
                    let substitute = test_image::like(&other, test, 1, Look { nudge, ..Look::default() })?;
                    words[i] = substitute.as_word();
                    images.push(substitute);
                }
                Role::Reading => words[i] = reading.as_ptr() as usize,
                _ => {}
            }
        }
        Ok(Self { registers, _images: images, _numbers: numbers, _area: area, reading })
    }
}

#[cfg(test)]
mod tests {
    use super::side;

    #[test]
    fn a_side_keeps_its_ratio_and_its_direction() {
        assert_eq!(
            [2400, 12_000, 4000, 3999, 4001, 10, 90_000].map(|to| side(480, 4000, to)),
            [288, 1440, 480, 479, 481, 59, 961]
        );
    }
}
