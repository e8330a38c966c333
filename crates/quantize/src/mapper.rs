//! Giving each pixel an entry of the palette. An image is taken in areas, so that neither its indices nor its pixels need be
//! in memory all at once.

use crate::curve::{Square, TILE};
use crate::floyd_steinberg::FloydSteinberg;
use crate::lanes::{Lanes, with_lanes};
use crate::memo::Memo;
use crate::palette::Palette;
use crate::pixels::Pixels;
use crate::riemersma::{self, Riemersma};
use crate::runs::Runs;
use process::threads;
use std::sync::Mutex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    None,
    Riemersma,
    FloydSteinberg,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dither {
    pub method: Method,
    /// `dither:diffusion-amount`, which is usually 1.
    pub amount: f64,
    /// Whether it works as from 6.9.12-12 and 7.0.11-12 on. Riemersma's then has gentler weights, heeds the amount, and takes
    /// the smallest curve that will do.
    pub is_gentle: bool,
}

/// A rectangle of an image.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
    square: Option<Square>,
}

impl Area {
    /// Whole rows from the top down, with about so many pixels in each area.
    pub fn bands((width, height): (usize, usize), pixels: usize) -> Vec<Self> {
        let band = |rows: std::ops::Range<usize>| Self {
            x: 0,
            y: rows.start,
            width,
            height: rows.len(),
            square: None,
        };
        threads::runs(0..height, pixels.div_ceil(width).min(height).max(1)).map(band).collect()
    }

    pub fn pixels(&self) -> usize {
        self.width * self.height
    }
}

enum Diffusion {
    None,
    Riemersma(Box<Riemersma>),
    FloydSteinberg(FloydSteinberg),
}

/// It maps one image after another. Those share a memo, so that each depends on those before it.
pub struct Mapper<'a> {
    palette: &'a Palette,
    memo: Memo,
    diffusion: Diffusion,
}

impl<'a> Mapper<'a> {
    pub fn new(palette: &'a Palette) -> Self {
        Self { palette, memo: Memo::new(), diffusion: Diffusion::None }
    }

    /// Starts on an image. Its areas must then go to [`Self::map`] in this order. Each has at most about so many pixels.
    pub fn begin(&mut self, size: (usize, usize), dither: Dither, pixels: usize) -> Vec<Area> {
        let Dither { method, amount, is_gentle } = dither;
        self.diffusion = match method {
            Method::None => Diffusion::None,
            Method::FloydSteinberg => {
                Diffusion::FloydSteinberg(FloydSteinberg::new(size.0, amount, is_gentle))
            }
            Method::Riemersma => Diffusion::Riemersma(Riemersma::new(match is_gentle {
                true => riemersma::gentle_weights(amount),
                false => riemersma::steep_weights(self.palette.scale.range),
            })),
        };
        if method != Method::Riemersma {
            return Area::bands(size, pixels);
        }
        let (mut areas, side) = (Vec::new(), size.0.max(size.1) + usize::from(!is_gentle));
        let longest = if size.0 * size.1 <= pixels { usize::MAX } else { pixels.isqrt().max(TILE) };
        Square::whole(side.next_power_of_two()).parts(longest, size, &mut |square| {
            let Square { x, y, side, .. } = square;
            areas.push(Area {
                x,
                y,
                width: side.min(size.0 - x),
                height: side.min(size.1 - y),
                square: Some(square),
            });
        });
        areas
    }

    /// Chooses the indices of an area's pixels, row by row. Only without a dither can threads share that.
    pub fn map(
        &mut self,
        area: &Area,
        pixels: &Pixels<'_>,
        indices: &mut [u16],
        threads: impl FnOnce() -> usize,
    ) {
        let Self { palette, memo, diffusion } = self;
        match diffusion {
            Diffusion::None => map_plainly(palette, pixels, indices, threads()),
            Diffusion::FloydSteinberg(dither) => dither.map(palette, memo, pixels, indices),
            Diffusion::Riemersma(dither) => {
                dither.map(palette, memo, area.square.expect("`begin` gave this area"), pixels, indices)
            }
        }
    }
}

fn map_plainly(palette: &Palette, pixels: &Pixels<'_>, indices: &mut [u16], threads: usize) {
    const PIECE: usize = 1 << 14;
    /// Each thread has a row of floats, and together those have at most so many pixels.
    const ROWS_PIXELS: usize = 1 << 18;
    let threads = threads.min(ROWS_PIXELS / pixels.width);
    let (width, rows) = (pixels.width, PIECE.div_ceil(pixels.width));
    let pieces = Mutex::new(indices.chunks_mut(rows * width).enumerate());
    threads::share_out(0..pixels.height.div_ceil(rows), threads, |_| {
        let Some((piece, indices)) = base::lock(&pieces).next() else { return };
        let mut row = Runs::new(width);
        for (y, indices) in (piece * rows..).zip(indices.chunks_mut(width)) {
            with_lanes!(L => map_row::<L>(palette, pixels, y, &mut row, indices));
        }
    });
}

#[inline(always)]
fn map_row<L: Lanes>(palette: &Palette, pixels: &Pixels<'_>, y: usize, row: &mut Runs, indices: &mut [u16]) {
    let ((firsts, starts), rules, mut index) = (row.of_row::<L>(pixels, y), palette.rules::<L>(), 0);
    for (&pixel, ends) in firsts.iter().zip(starts.windows(2)) {
        index = palette.nearest(&rules, rules.weighted(L::of_floats(pixel))).unwrap_or(index);
        indices[ends[0] as usize] = index;
        if ends[1] - ends[0] > 1 {
            indices[ends[0] as usize..ends[1] as usize].fill(index);
        }
    }
}
