//! `RotationalBlurImage`: the mean of the pixels along an arc about the image's centre.

use super::motion_blur::radians;
use super::plan::host_fetches;
use crate::band::Band;
use crate::cost::Cost;
use crate::image::{Border, Format, Shape};
use crate::operation::Operation;
use crate::program::Program;
use crate::raw;
use base::error::{Reason, Result, decline_if, ensure};
use base::limits::MAX_ARC_TAPS;
use base::release::Quirks;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// This is always exact, because the least error in a position could pick another pixel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RotationalBlur {
    shape: Shape,
    border: Border,
    /// The cosine and sine of each angle along the arc.
    #[serde(with = "raw")]
    turns: Vec<[f64; 2]>,
    /// See [`short_strides`].
    short_strides: Vec<[i32; 2]>,
}

impl RotationalBlur {
    /// `-rotational-blur`, over an arc of `angle` degrees. If alpha weights any colour, it weights all.
    pub fn new(shape: Shape, border: Border, angle: f64, quirks: &Quirks) -> Result<Self> {
        let (angle, [x, y]) = (radians(angle)?, centre(&shape));
        let length = 4.0 * angle * x.hypot(y).sqrt();
        let count = match quirks.arc_ignores_its_sign {
            true => (length.abs() as usize).saturating_add(2),
            false => (length + 2.0).abs() as usize,
        };
        decline_if(count < 2, Reason::SmallAngleUndefined)?;
        decline_if(count > MAX_ARC_TAPS, Reason::AngleTooLarge)?;
        let spacing = angle / (count - 1) as f64;
        let half = spacing * (count - 1) as f64 / 2.0;
        let turns =
            (0..count).map(|i| spacing * i as f64 - half).map(|turn| [turn.cos(), turn.sin()]).collect();
        Ok(Self { shape, border, turns, short_strides: short_strides(&shape, count) })
    }
}

fn centre(shape: &Shape) -> [f64; 2] {
    [shape.width, shape.height].map(|side| (side - 1) as f64 / 2.0)
}

/// A pixel uses every k-th angle, where k is the whole part of the corner's distance from the centre
/// over its own. Where that ratio is a whole number, the rounding of the C library's `hypot` can
/// leave it just short. These are those pixels, as twice their distances along each axis.
fn short_strides(shape: &Shape, count: usize) -> Vec<[i32; 2]> {
    let [width, height] = [shape.width - 1, shape.height - 1];
    let distance = |[x, y]: [usize; 2]| (x as f64 / 2.0).hypot(y as f64 / 2.0);
    let (corner, square, shorter) =
        (distance([width, height]), width * width + height * height, width.min(height));
    let mut short = Vec::new();
    for stride in (2..count).filter(|stride| square > 0 && square.is_multiple_of(stride * stride)) {
        let circle = square / (stride * stride);
        for a in (shorter % 2..=shorter.min(circle.isqrt())).step_by(2) {
            let b = (circle - a * a).isqrt();
            let pixel = if shorter == width { [a, b] } else { [b, a] };
            if a * a + b * b == circle && corner / distance(pixel) < stride as f64 {
                short.push(pixel.map(|twice| twice as i32));
            }
        }
    }
    short
}

pub(in crate::ops) fn program(format: &Format) -> Program {
    let texts = [kernel!("shared/vector.cl"), kernel!("convolution/rotational_blur.cl")];
    Program::new("rotational_blur", &texts, format)
}

impl Operation for RotationalBlur {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.shape]
    }

    fn output(&self) -> Shape {
        self.shape
    }

    fn validate(&self) -> Result<()> {
        self.border.validate()?;
        let is_an_angle = |[cos, sin]: &[f64; 2]| (cos * cos + sin * sin - 1.0).abs() < 1e-9;
        ensure((2..=MAX_ARC_TAPS).contains(&self.turns.len()), "the arc has too few angles, or too many")?;
        ensure(self.turns.iter().all(is_an_angle), "the arc has something that is not an angle")?;
        ensure(self.short_strides == short_strides(&self.shape, self.turns.len()), "the strides are wrong")
    }

    fn program(&self) -> Program {
        program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        let (shape, angles) = (&self.shape, self.turns.len());
        Cost::of(shape.pixels(), 40.0, 5.0, 0.02)
            + Cost::of(host_fetches(shape) * angles, 18.0, 0.0, 0.0)
            + Cost::of(shape.samples() * angles, 0.0, 0.8, 0.001)
    }

    fn host_serial_share(&self) -> f64 {
        0.2
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let Self { shape: Shape { format, .. }, border, turns, short_strides } = self;
        let counts = [turns.len() as i32, short_strides.len() as i32];
        let (turns, short_strides) = (band.table(turns), band.table(short_strides));
        band.launch(
            c"rotational_blur",
            band.each_pixel(),
            &[&band.sources[0], &band.target, &band.rows, format, border, &turns, &short_strides, &counts],
        )
    }

    /// At each angle, the row that a pixel reads only rises or only falls along each axis, even after rounding. So the
    /// band's four corners read the furthest rows.
    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        let [x, y] = centre(&self.shape);
        let (first, last) = (rows.start as isize, rows.end as isize - 1);
        let (mut top, mut bottom) = (first, last);
        for [cos, sin] in &self.turns {
            for (dx, row) in [(-x, first), (x, first), (-x, last), (x, last)] {
                let read = (y + dx * sin + (row as f64 - y) * cos + 0.5) as isize;
                (top, bottom) = (top.min(read), bottom.max(read));
            }
        }
        self.border.rows(rows, first.abs_diff(top), bottom.abs_diff(last), self.shape.height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::{Format, Sample};

    fn shape(width: usize, height: usize) -> Shape {
        Shape::new(width, height, Format::new(Sample::U8, 255, 1, false)).unwrap()
    }

    #[test]
    fn whole_number_strides_agree_with_hypot_at_every_pixel() {
        let mut exceptions = 0;
        for (width, height) in (1..50).flat_map(|width| (1..50).map(move |height| (width, height))) {
            let (short, [cx, cy]) = (short_strides(&shape(width, height), 99), centre(&shape(width, height)));
            for (x, y) in (0..width).flat_map(|x| (0..height).map(move |y| (x, y))) {
                let [a, b] = [(2 * x).abs_diff(width - 1), (2 * y).abs_diff(height - 1)];
                let square = (width - 1).pow(2) + (height - 1).pow(2);
                let Some(ratio) = square.checked_div(a * a + b * b) else { continue };
                let is_short = usize::from(short.contains(&[a as i32, b as i32]));
                let hosts = (cx.hypot(cy) / (x as f64 - cx).hypot(y as f64 - cy)) as usize;
                assert_eq!(ratio.isqrt() - is_short, hosts.max(1), "{x},{y} of {width}x{height}");
                exceptions += is_short;
            }
        }
        assert!(exceptions > 0);
    }

    /// The host never finishes with one angle, and fails with none.
    #[test]
    fn fewer_than_two_angles_or_an_absurd_number_decline() {
        let blur = |angle| RotationalBlur::new(shape(96, 64), Border::EDGE, angle, &Quirks::for_pixel_api());
        for angle in [-1.0, -3.8, -7.0, 1e9, 1e308, f64::INFINITY, f64::NAN] {
            assert!(blur(angle).is_err(), "{angle}");
        }
        assert_eq!([0.0, -8.0].map(|angle| blur(angle).unwrap().turns.len()), [2, 2]);
    }

    #[test]
    fn a_negative_angle_has_fewer_taps_unless_the_host_ignores_its_sign() {
        let taps = |(arc_ignores_its_sign, angle)| {
            let quirks = Quirks { arc_ignores_its_sign, ..Quirks::for_pixel_api() };
            RotationalBlur::new(shape(96, 64), Border::EDGE, angle, &quirks).unwrap().turns.len()
        };
        assert_eq!(
            [(false, 60.0), (false, -60.0), (true, 60.0), (true, -60.0), (true, -1.0)].map(taps),
            [33, 29, 33, 33, 2]
        );
    }

    #[test]
    fn a_small_angle_reads_only_nearby_rows() {
        let blur =
            RotationalBlur::new(shape(4000, 3000), Border::EDGE, 5.0, &Quirks::for_pixel_api()).unwrap();
        assert_eq!(blur.source_rows(0, 1400..1600), 1313..1687);
    }
}
