//! Copying whole pixels to new places: `SampleImage`, `RollImage`, the mirrors and the quarter turns.

use crate::band::Band;
use crate::cost::Cost;
use crate::image::{EPSILON, Shape};
use crate::operation::Operation;
use crate::plain::{Plain, Stored};
use crate::program::Program;
use base::error::{Reason, Result, decline_if, ensure};
use base::read_soon;
use bytemuck::Pod;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::OnceLock;

/// A transposition takes so many rows of its source at once, and about so many bytes of each.
const TILE_LINES: usize = 64;
const TILE_LINE_BYTES: usize = 448;

/// Rows whose bytes are a multiple of this would evict each other from the cache.
const CLASHING_BYTES: usize = 512;

/// One of the eight ways of laying an image down. Its rows and columns are reversed first, and then exchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub reverses_x: bool,
    pub reverses_y: bool,
    pub transposes: bool,
}

impl Turn {
    pub const NONE: Self = Self::new(false, false, false);
    pub const FLOP: Self = Self::new(true, false, false);
    pub const FLIP: Self = Self::new(false, true, false);
    pub const HALF: Self = Self::new(true, true, false);
    pub const TRANSPOSE: Self = Self::new(false, false, true);
    pub const TRANSVERSE: Self = Self::new(true, true, true);
    pub const CLOCKWISE: Self = Self::new(false, true, true);
    pub const ANTICLOCKWISE: Self = Self::new(true, false, true);

    const fn new(reverses_x: bool, reverses_y: bool, transposes: bool) -> Self {
        Self { reverses_x, reverses_y, transposes }
    }

    /// So many clockwise quarter turns.
    pub fn quarters(count: usize) -> Self {
        [Self::NONE, Self::CLOCKWISE, Self::HALF, Self::ANTICLOCKWISE][count % 4]
    }

    /// What makes an image with this EXIF orientation upright.
    pub fn upright(orientation: u32) -> Self {
        match orientation {
            2 => Self::FLOP,
            3 => Self::HALF,
            4 => Self::FLIP,
            5 => Self::TRANSPOSE,
            6 => Self::CLOCKWISE,
            7 => Self::TRANSVERSE,
            8 => Self::ANTICLOCKWISE,
            _ => Self::NONE,
        }
    }
}

/// Takes pixels at even distances, and lays them down with a [`Turn`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remap {
    input: Shape,
    /// The numbers of columns and of rows to take.
    counts: [usize; 2],
    /// Where a column or a row is taken within the span that it stands for, from 0 up to 1. When 10 columns become 2,
    /// an offset of 0.5 takes columns 2 and 7.
    offsets: [f64; 2],
    turn: Turn,
    /// The columns that wrap around from the right to the left, and the rows that do from the bottom to the top.
    rolled: [usize; 2],
    /// The source's position for each column of the result, and for each row.
    #[serde(skip)]
    places: OnceLock<[Vec<u32>; 2]>,
}

impl Remap {
    /// The offset of `SampleImage`, unless `sample:offset` is set. Its epsilon settles the ties.
    pub const MIDDLE: f64 = 0.5 - EPSILON;

    pub fn turn(input: Shape, turn: Turn) -> Self {
        let counts = [input.width, input.height];
        Self { input, counts, offsets: [0.5; 2], turn, rolled: [0; 2], places: OnceLock::new() }
    }

    /// Moves the image right and down. What leaves on one side comes back on the other.
    pub fn roll(input: Shape, x: isize, y: isize) -> Self {
        let rolled =
            [(x, input.width), (y, input.height)].map(|(by, side)| by.rem_euclid(side as isize) as usize);
        Self { rolled, ..Self::turn(input, Turn::NONE) }
    }

    pub fn sample(input: Shape, (width, height): (usize, usize), offsets: [f64; 2]) -> Result<Self> {
        Self { counts: [width, height], offsets, ..Self::turn(input, Turn::NONE) }.validated()
    }

    /// Whether it takes every pixel once or more, and in order, as when sampling enlarges an image.
    pub fn only_repeats(&self) -> bool {
        let skips_none =
            |places: &Vec<u32>| places.is_sorted_by(|&place, &next| (place..=place + 1).contains(&next));
        let enlarges = self.counts[0] >= self.input.width && self.counts[1] >= self.input.height;
        self.turn == Turn::NONE && enlarges && self.places().iter().all(skips_none)
    }

    /// For a transposition: the source's columns that make these rows, and the plan for an image of just those.
    pub(crate) fn of_columns(&self, rows: Range<usize>) -> Option<(Range<usize>, Self)> {
        let (width, part) = (self.input.width, Shape { width: rows.len(), ..self.input });
        self.turn.transposes.then(|| {
            let columns = if self.turn.reverses_x { width - rows.end..width - rows.start } else { rows };
            (columns, Self::turn(part, self.turn))
        })
    }

    /// The `i`th position that is taken along an axis, before it is truncated.
    fn position(&self, axis: usize, i: usize) -> f64 {
        let length = [self.input.width, self.input.height][axis];
        (i as f64 + self.offsets[axis]) * length as f64 / self.counts[axis] as f64
    }

    pub(in crate::ops) fn places(&self) -> &[Vec<u32>; 2] {
        self.places.get_or_init(|| {
            let along = |axis: usize, is_reversed: bool| {
                let taken = (0..self.counts[axis]).map(|i| self.position(axis, i) as u32);
                let mut places: Vec<_> = if is_reversed { taken.rev().collect() } else { taken.collect() };
                places.rotate_right(self.rolled[axis]);
                places
            };
            let (x, y) = (along(0, self.turn.reverses_x), along(1, self.turn.reverses_y));
            if self.turn.transposes { [y, x] } else { [x, y] }
        })
    }
}

impl Operation for Remap {
    fn inputs(&self) -> Vec<Shape> {
        vec![self.input]
    }

    fn output(&self) -> Shape {
        let [width, height] = self.counts;
        let (width, height) = if self.turn.transposes { (height, width) } else { (width, height) };
        Shape { width, height, ..self.input }
    }

    fn validate(&self) -> Result<()> {
        self.output().validate()?;
        let is_inside = |(axis, length): (usize, usize)| {
            self.position(axis, 0) > -1.0 && self.position(axis, self.counts[axis] - 1) < length as f64
        };
        let lengths = [self.input.width, self.input.height];
        let takes_all = (self.counts, self.offsets) == (lengths, [0.5; 2]);
        ensure(takes_all || !self.turn.transposes, "a transposition must take every pixel")?;
        let only_rolls =
            takes_all && self.turn == Turn::NONE && (0..2).all(|axis| self.rolled[axis] < lengths[axis]);
        ensure(
            only_rolls || self.rolled == [0; 2],
            "a roll must do nothing else, and be shorter than the image",
        )?;
        decline_if(!lengths.into_iter().enumerate().all(is_inside), Reason::OffsetOutsideImage)
    }

    fn program(&self) -> Program {
        super::program(&self.input.format)
    }

    fn cost(&self) -> Cost {
        let (output, format) = (self.output(), &self.input.format);
        let keeps_rows = !self.turn.transposes && self.counts[0] == self.input.width;
        // ImageMagick 6 copies whole pixels, and 7 looks up each sample's traits.
        let host = match (format.bgr, keeps_rows) {
            (true, true) => 1.5,
            (true, false) => 10.0,
            (false, _) => 4.0 * format.channels as f64 + if self.turn.transposes { 12.0 } else { 3.0 },
        };
        let cpu = (0.4 + 0.13 * format.pixel_bytes() as f64) * super::black_plane_slowdown(format);
        Cost::of(output.pixels(), host, cpu, 0.03)
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let [columns, rows] = self.places().each_ref().map(|places| band.table(places));
        let layout = [self.input.format.channels as i32, self.turn.transposes.into()];
        let grid = super::each_sample(band, &self.input.format);
        band.launch(c"remap", grid, &[&band.sources[0], &band.target, &band.rows, &layout, &columns, &rows]);
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        if self.turn.transposes || (rows.start + 1..rows.end).contains(&self.seam()) {
            return 0..self.input.height;
        }
        let [first, last] = [rows.start, rows.end - 1].map(|row| self.places()[1][row] as usize);
        first.min(last)..first.max(last) + 1
    }

    fn seam(&self) -> usize {
        self.rolled[1]
    }

    fn tolerates_fast(&self) -> bool {
        true
    }

    fn plain(&self) -> Option<&dyn Plain> {
        Some(self)
    }
}

impl Plain for Remap {
    fn fill(&self, first: usize, source: &[u8], rows: Range<usize>, target: &mut [u8]) {
        for_format!(self.input.format, copy_pixels(self, (first, source), rows, target))
    }
}

fn copy_pixels<T: Stored, const CHANNELS: usize>(
    plan: &Remap,
    (first_row, source): (usize, &[u8]),
    rows: Range<usize>,
    target: &mut [u8],
) {
    let source: &[[T; CHANNELS]] = bytemuck::cast_slice(source);
    let target: &mut [[T; CHANNELS]] = bytemuck::cast_slice_mut(target);
    let ([columns, all_rows], width) = (plan.places(), plan.input.width);
    let (rows, line) = (&all_rows[rows], |y: u32| &source[(y as usize - first_row) * width..][..width]);
    if plan.turn.transposes {
        return transpose(source, columns, rows, target);
    }
    let is_whole = columns.len() == width && plan.offsets[0] == 0.5;
    for (i, &y) in rows.iter().enumerate() {
        // An enlargement takes a line several times.
        if i > 0 && rows[i - 1] == y {
            target.copy_within((i - 1) * columns.len()..i * columns.len(), i * columns.len());
            continue;
        }
        let (row, line) = (&mut target[i * columns.len()..][..columns.len()], line(y));
        match (is_whole, plan.turn.reverses_x) {
            (true, false) => {
                let (wrapped, rest) = row.split_at_mut(plan.rolled[0]);
                wrapped.copy_from_slice(&line[rest.len()..]);
                rest.copy_from_slice(&line[..rest.len()]);
            }
            (true, true) => row.iter_mut().zip(line.iter().rev()).for_each(|(to, from)| *to = *from),
            (false, _) => row.iter_mut().zip(columns).for_each(|(pixel, &x)| *pixel = line[x as usize]),
        }
    }
}

/// Makes a row of `target` from each of the source's `columns`, which are neighbours. `lines` are all of the source's rows,
/// in order or in reverse.
fn transpose<P: Pod>(source: &[P], lines: &[u32], columns: &[u32], target: &mut [P]) {
    let (width, length) = (source.len() / lines.len(), TILE_LINE_BYTES / size_of::<P>());
    let clash = (width * size_of::<P>()).is_multiple_of(CLASHING_BYTES);
    let mut copy = Vec::new();
    for (columns, target) in columns.chunks(length).zip(target.chunks_mut(length * lines.len())) {
        let first = columns[0].min(columns[columns.len() - 1]) as usize;
        let part = |y: u32| &source[y as usize * width + first..][..columns.len()];
        let lines_per_row = TILE_LINES.div_ceil(columns.len());
        for (start, own) in (0..).step_by(TILE_LINES).zip(lines.chunks(TILE_LINES)) {
            // The tile's first line, and the distance to the next, which may be negative.
            let (mut tile, mut corner) = (source, own[0] as usize * width + first);
            let mut step = if lines[0] < lines[lines.len() - 1] { width } else { width.wrapping_neg() };
            if clash {
                copy.clear();
                own.iter().for_each(|&y| copy.extend_from_slice(part(y)));
                (tile, corner, step) = (&copy, 0, columns.len());
            }
            // The processor cannot foresee such short runs, so both ends of the next tile are fetched bit by bit.
            let mut next = lines[start + own.len()..].iter().take(TILE_LINES);
            for (row, &x) in target.chunks_exact_mut(lines.len()).zip(columns) {
                let (pixels, later) = row[start..].split_at_mut(own.len());
                next.by_ref().take(lines_per_row).for_each(|&y| read_soon(part(y)));
                read_soon(&later[..later.len().min(TILE_LINES)]);
                let mut place = corner + x as usize - first;
                for pixel in pixels {
                    (*pixel, place) = (tile[place], place.wrapping_add(step));
                }
            }
        }
    }
}
