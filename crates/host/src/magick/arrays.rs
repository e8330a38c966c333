//! Copying the arrays that callers pass, once their lengths have been checked against the limits.

use super::image::Image;
use crate::registers::Registers;
use base::error::{Error, Reason, Result, decline_if};
use base::limits::MAX_DISTORT_ARGUMENTS;
use plans::ops::convolution::{Matrix, matrix};
use plans::ops::tone::function;

/// # Safety
/// `start` is null, or points to `count` values.
unsafe fn copy<T: Copy>(start: *const T, count: usize) -> Option<Vec<T>> {
    // SAFETY: as the caller promises.
    (!start.is_null() && start.is_aligned())
        .then(|| unsafe { std::slice::from_raw_parts(start, count) }.to_vec())
}

/// The parameters of `FunctionImage`, or `None` if the caller passed no array.
pub struct FunctionParameters(pub Option<Vec<f64>>);

impl FunctionParameters {
    /// # Safety
    /// `start` is null, or points to `count` doubles.
    pub unsafe fn read(count: usize, start: *const f64) -> Result<Self> {
        function::check_count(count)?;
        // SAFETY: as the caller promises.
        Ok(Self(if count == 0 { Some(Vec::new()) } else { unsafe { copy(start, count) } }))
    }
}

/// The kernel of ImageMagick 6's `ConvolveImage`.
pub struct SquareKernel(pub Matrix);

impl SquareKernel {
    /// # Safety
    /// `start` is null, or points to `order` squared doubles.
    pub unsafe fn read(order: usize, start: *const f64) -> Result<Self> {
        // SAFETY: as the caller promises.
        let values = unsafe { copy(start, matrix::entries(order, order)?) };
        let centre = (order - 1) / 2;
        Matrix::new(order, order, (centre, centre), values.ok_or(Error::invalid("kernel is null"))?).map(Self)
    }
}

/// The weights of a motion blur, and the `[x, y]` offset of each.
pub struct MotionTaps(pub Vec<f64>, pub Vec<[isize; 2]>);

impl MotionTaps {
    /// # Safety
    /// Each pointer is null, or points to `count` values.
    pub unsafe fn read(weights: *const f64, offsets: *const [isize; 2], count: usize) -> Result<Self> {
        matrix::entries(count, 1)?;
        // SAFETY: as the caller promises.
        let both = unsafe { copy(weights, count).zip(copy(offsets, count)) };
        let (weights, offsets) = both.ok_or(Error::invalid("kernel or offset is not an array"))?;
        Ok(Self(weights, offsets))
    }
}

/// The method of `DistortImage` in the host's numbering, and its arguments.
pub struct DistortArguments {
    pub method: u32,
    pub values: Vec<f64>,
}

impl DistortArguments {
    /// # Safety
    /// `start` is null, or points to `count` doubles.
    pub unsafe fn read(method: u32, count: usize, start: *const f64) -> Result<Self> {
        decline_if(count > MAX_DISTORT_ARGUMENTS, Reason::TooManyDistortArguments)?;
        // SAFETY: as the caller promises.
        let values = unsafe { copy(start, count) };
        Ok(Self { method, values: values.ok_or(Error::invalid("arguments is not an array"))? })
    }
}

/// The host's `AffineMatrix`, in the order of `-distort AffineProjection`.
pub struct AffineMatrix(pub Vec<f64>);

impl AffineMatrix {
    /// # Safety
    /// `start` is null, or points to an `AffineMatrix`.
    pub unsafe fn read(start: *const f64) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { copy(start, 6) }.map(Self).ok_or(Error::invalid("the matrix is null"))
    }
}

/// A host's `RectangleInfo`: a width, a height, and an offset along each.
pub struct Rectangle(pub [isize; 4]);

impl Rectangle {
    /// # Safety
    /// `start` is null, or points to a `RectangleInfo`.
    pub unsafe fn read(start: *const [isize; 4]) -> Result<Self> {
        // SAFETY: as the caller promises.
        unsafe { copy(start, 1) }.map(|one| Self(one[0])).ok_or(Error::invalid("the argument is null"))
    }
}

/// Whether merely copying an image of this size takes long enough to be worth a look. Icons, tiles and the frames of
/// most animations go to the host without a word.
pub(crate) fn has_many_pixels((width, height): (usize, usize)) -> bool {
    width.saturating_mul(height) >= 1 << 18
}

/// Whether an image has a quarter of what [`has_many_pixels`] asks for. That is enough where the host takes much longer
/// for a pixel than a copy does.
pub(crate) fn has_some_pixels(image: &Image) -> bool {
    let (width, height) = image.size();
    has_many_pixels((4 * width, height))
}

/// # Safety
/// The registers hold the arguments of `CropImage`.
pub(crate) unsafe fn crops_many_pixels(image: &Image, registers: &Registers) -> bool {
    let side = |asked: isize, whole: usize| if asked > 0 { whole.min(asked as usize) } else { whole };
    // SAFETY: as the caller promises.
    let (area, (columns, rows)) = (unsafe { Rectangle::read(registers.words[1] as _) }, image.size());
    area.is_ok_and(|Rectangle([width, height, ..])| {
        has_many_pixels((side(width, columns), side(height, rows)))
    })
}
