//! Finding where a frame differs from what was shown before it.
//!
//! The host closes in on that area from each side in turn, column by column. Going by rows finds the same.

use super::Area;
use crate::image::{Alpha, Sample};
use crate::ops::composite::Resemblance;
use crate::packing::Packing;
use crate::plain::Stored;
use std::ops::Range;

/// The pixels to look for.
#[derive(Clone, Copy)]
pub enum Change<'a> {
    /// Those that do not look alike.
    Any(&'a Resemblance<'a>),
    /// Those of them that are visible in the new frame.
    Drawn(&'a Resemblance<'a>),
    /// Those that were visible, and are no longer.
    Vanished,
    /// The same, by the host's other test. That rounds half the range as it would a sample, and reads ImageMagick 6's
    /// opacity even where it is not in use.
    VanishedAsStored,
}

/// How a frame is shown. Clearing part of it takes no copy: those pixels are just read as transparent.
#[derive(Clone, Copy)]
pub struct Shown {
    pub packing: Packing,
    pub cleared: Area,
}

/// A search for one kind of change, which is given each pair of rows in turn. Both frames have the same colours.
pub struct Comparison<'a> {
    pub before: Shown,
    pub after: Packing,
    pub change: Change<'a>,
    /// The columns to look at.
    pub columns: Range<usize>,
    /// The least area that holds every change so far.
    pub found: Area,
}

impl Comparison<'_> {
    pub fn add_row(&mut self, y: usize, before: &[u8], after: &[u8]) {
        let Shown { packing, cleared } = self.before;
        let is_cleared = !cleared.is_nothing() && cleared.rows().contains(&y);
        let cleared = if is_cleared { cleared.columns() } else { 0..0 };
        // In a row of the area so far, only the columns beside that area can add to it.
        let (all, known) = (self.columns.clone(), self.found.columns());
        let is_within = !self.found.is_nothing() && self.found.rows().contains(&y);
        let parts = if is_within { [all.start..known.start, known.end..all.end] } else { [all, 0..0] };
        for part in parts.into_iter().filter(|part| !part.is_empty()) {
            if let Some(columns) =
                for_colours!(packing.format, changes_in(self, part, cleared.clone(), before, after))
            {
                self.found = self.found.grown_to(Area::of(columns, y..y + 1));
            }
        }
    }
}

/// Where one row has changed, as for [`span`].
fn changes_in<T: Stored, const COLOURS: usize>(
    search: &Comparison<'_>,
    columns: Range<usize>,
    cleared: Range<usize>,
    before: &[u8],
    after: &[u8],
) -> Option<Range<usize>> {
    let (old, new) = (search.before.packing, search.after);
    let is_as_stored = matches!(search.change, Change::VanishedAsStored);
    let counts = |alpha| alpha != Alpha::None && (alpha != Alpha::Unused || is_as_stored);
    // Clearing a frame without alpha first makes it opaque.
    let had_alpha =
        if search.before.cleared.is_nothing() { counts(old.format.alpha) } else { old.format.has_alpha() };
    let has_alpha = counts(new.format.alpha);
    let is_stored_alike = (old.pitch, had_alpha) == (new.pitch, has_alpha);
    if is_stored_alike
        && cleared.is_empty()
        && before[old.bytes_of(&columns)] == after[new.bytes_of(&columns)]
    {
        return None;
    }
    let (before, after): (&[T], &[T]) = (bytemuck::cast_slice(before), bytemuck::cast_slice(after));
    let half = f64::from(old.format.range) / 2.0;
    let half = if is_as_stored && old.format.sample != Sample::F32 { half.floor() } else { half };
    // Beyond half, ImageMagick 6's opacity hides a pixel, and so does 7's alpha once it is negated.
    let sign = if old.has_opacity() { 1.0 } else { -1.0 };
    let (is_hidden, is_visible) =
        (|last: f64| sign * last > sign * half, |last: f64| sign * last <= sign * half);
    let (resemblance, only_visible) = match search.change {
        Change::Any(resemblance) => (resemblance, false),
        Change::Drawn(resemblance) => (resemblance, true),
        Change::Vanished | Change::VanishedAsStored => {
            if cleared.start <= columns.start && columns.end <= cleared.end {
                return None;
            }
            let pixels = after[columns.start * new.pitch..columns.end * new.pitch].chunks_exact(new.pitch);
            if !has_alpha || !pixels.fold(false, |any, pixel| any | is_hidden(pixel[COLOURS].into())) {
                return None;
            }
            // Whether a pixel is hidden may be hard to predict, so this takes no branch on it.
            return span(search, columns, |x| {
                !cleared.contains(&x)
                    && is_hidden(after[x * new.pitch + COLOURS].into())
                        & (!had_alpha || is_visible(before[x * old.pitch + COLOURS].into()))
            });
        }
    };
    span(
        search,
        columns,
        #[inline(always)]
        |x| {
            let mut was = old.pixel::<T, COLOURS>(&before[x * old.pitch..], had_alpha);
            let is = new.pixel::<T, COLOURS>(&after[x * new.pitch..], has_alpha);
            if cleared.contains(&x) {
                was[COLOURS] = old.transparent() as f32;
            }
            !((only_visible && is_hidden(is[COLOURS].into())) || resemblance.holds::<COLOURS>(&was, &is))
        },
    )
}

/// The columns from a row's first change to its last, or as far as the area already found, if that reaches further.
#[inline(always)]
fn span(
    search: &Comparison<'_>,
    columns: Range<usize>,
    has_changed: impl Fn(usize) -> bool,
) -> Option<Range<usize>> {
    let Range { start: mut first, mut end } = columns;
    while first < end && !has_changed(first) {
        first += 1;
    }
    let known = if search.found.is_nothing() { 0 } else { search.found.columns().end };
    while end > known.max(first + 1) && !has_changed(end - 1) {
        end -= 1;
    }
    (first < end).then_some(first..end)
}
