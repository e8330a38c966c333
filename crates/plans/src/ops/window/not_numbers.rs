//! Looking for samples that are not numbers, for a host whose result then depends on the order of its taps.

use crate::image::{Format, Sample, Shape};
use crate::plain::Plain;
use std::ops::Range;

/// Makes a byte for each row of an image of floats, which is 1 if the row has a NaN.
pub struct NanRows(pub Shape);

impl Plain for NanRows {
    fn shapes(&self) -> [Shape; 2] {
        [self.0, Shape { width: 1, format: Format::new(Sample::U8, 255, 1, false), ..self.0 }]
    }

    fn fill(&self, source: &[u8], rows: Range<usize>, target: &mut [u8]) {
        for (flag, row) in target.iter_mut().zip(source.chunks(self.0.row_bytes()).skip(rows.start)) {
            *flag =
                bytemuck::cast_slice(row).iter().fold(0, |any, sample: &f32| any | u8::from(sample.is_nan()));
        }
    }
}
