//! The entries that a tree gives, and the search among them.
//!
//! The host does not look for the nearest of all entries. It finds the deepest node on the colour's path, and tries all that
//! lies below that node's parent. Entries are numbered children first, so those are always a range.

use crate::colour::{Colour, Rules, Scale, branch};
use crate::lanes::{Lanes, Plain};
use crate::measuring::LEVELS;
use crate::tree::{Node, ROOT, Tree};
use base::error::{Reason, Result, decline_if};
use std::ops::Range;

pub struct Palette {
    pub(crate) scale: Scale,
    pub(crate) has_alpha: bool,
    entries: Vec<Colour>,
    /// Each entry as a dither compares it with a pixel: weighted by its alpha, if that counts.
    pub(crate) weighted: Vec<Colour>,
    /// The weighted entries with an array for each component, and alpha for opacity. Three more numbers pad each.
    columns: [Vec<f64>; 4],
    nodes: Vec<Node>,
}

/// How the host stores entries.
#[derive(Clone, Copy, PartialEq)]
pub struct Colormap {
    /// The most that it can have.
    pub room: usize,
    /// How many of red, green and blue it leaves as doubles, rather than rounding them to samples.
    pub doubles: usize,
}

impl Tree {
    pub fn into_palette(mut self, Colormap { room, doubles }: Colormap) -> Result<Palette> {
        let (mut entries, scale, has_alpha) = (Vec::new(), self.scale, self.has_alpha);
        self.number(ROOT, doubles, &mut entries);
        let allocated = self.colours.max(self.limits.colours);
        decline_if(allocated > room, Reason::QuantizePaletteTooLarge)?;
        decline_if(!(1..=allocated).contains(&entries.len()), Reason::QuantizeUndefined)?;
        let rules = Rules::new(scale, has_alpha);
        let weighted: Vec<_> =
            entries.iter().map(|&entry| rules.weighted(Plain::of(entry)).values()).collect();
        let columns = std::array::from_fn(|component| {
            let of = |entry: &Colour| if component == 3 { scale.alpha(entry[3]) } else { entry[component] };
            weighted.iter().map(of).chain([0.0; 3]).collect()
        });
        Ok(Palette { scale, has_alpha, entries, weighted, columns, nodes: self.nodes })
    }

    fn number(&mut self, place: usize, doubles: usize, entries: &mut Vec<Colour>) {
        let first = entries.len() as u32;
        self.children(place).for_each(|(_, child)| self.number(child, doubles, entries));
        if self.nodes[place].count > 0 {
            entries.push(self.mean(&self.nodes[place], doubles));
        }
        self.nodes[place].entries = first..entries.len() as u32;
    }

    /// The mean of a node's pixels, no longer weighted by alpha.
    fn mean(&self, node: &Node, doubles: usize) -> Colour {
        const LEAST_SHARE: f64 = 1e-12;
        let (scale, each_pixel) = (self.scale, 1.0 / node.count as f64);
        let last = if self.has_alpha {
            scale.stored(each_pixel * scale.range * node.total[3])
        } else {
            scale.opaque()
        };
        let factor = each_pixel * (1.0 / scale.share(scale.alpha(last)).max(LEAST_SHARE));
        let mut mean = node.total.map(|total| factor * scale.range * total);
        mean[doubles..].iter_mut().for_each(|value| *value = scale.stored(*value));
        [mean[0], mean[1], mean[2], last]
    }
}

impl Palette {
    pub fn entries(&self) -> &[Colour] {
        &self.entries
    }

    /// Whether alpha has counted in the choice of the entries.
    pub fn has_alpha(&self) -> bool {
        self.has_alpha
    }

    #[inline(always)]
    pub(crate) fn rules<L: Lanes>(&self) -> Rules<L> {
        Rules::new(self.scale, self.has_alpha)
    }

    /// The entries that the host tries for a colour with these bytes.
    #[inline(always)]
    fn candidates<L: Lanes>(&self, rules: &Rules<L>, bytes: u32) -> Range<usize> {
        let (path, mut parent, mut place) = (rules.path(bytes), ROOT, ROOT);
        for level in 0..LEVELS - 1 {
            match self.nodes[place].children[branch(path, level)] as usize {
                ROOT => break,
                child => (parent, place) = (place, child),
            }
        }
        self.nodes[parent].entries.start as usize..self.nodes[parent].entries.end as usize
    }

    /// The entry for a weighted colour. The last of equally near ones wins. There is none for a colour that lies far beyond
    /// the range. The lanes hold four entries.
    #[inline(always)]
    pub(crate) fn nearest<L: Lanes>(&self, rules: &Rules<L>, colour: L) -> Option<u16> {
        let Range { start: first, end } = self.candidates(rules, rules.clamped(colour).1);
        // The host weights the colour by its alpha a second time.
        let target = rules.weighted(colour);
        let components = [target.lane::<0>(), target.lane::<1>(), target.lane::<2>(), rules.alpha(colour)];
        let (mut least, mut found) =
            (L::all(4.0 * (self.scale.range + 1.0) * (self.scale.range + 1.0) + 1.0), L::all(-1.0));
        let (mut indices, last) =
            (L::all(first as i32 as f64) + L::of([0.0, 1.0, 2.0, 3.0]), L::all((end as i32 - 1).into()));
        for start in (first..end).step_by(4) {
            let mut squares = indices.if_at_most(last, L::all(0.0), L::all(f64::INFINITY));
            for (column, &component) in
                self.columns.iter().zip(&components).take(if rules.has_alpha { 4 } else { 3 })
            {
                let offset = L::of(*column[start..].first_chunk().expect("it is padded")) - component;
                squares = squares + offset * offset;
            }
            (found, least) = (squares.if_at_most(least, indices, found), squares.at_most(least));
            indices = indices + L::all(4.0);
        }
        let lowest = least
            .lane::<0>()
            .at_most(least.lane::<1>())
            .at_most(least.lane::<2>().at_most(least.lane::<3>()));
        let found = least.if_at_most(lowest, found, L::all(-1.0));
        let latest = found
            .lane::<0>()
            .at_least(found.lane::<1>())
            .at_least(found.lane::<2>().at_least(found.lane::<3>()));
        u16::try_from(latest.values()[0] as i32).ok()
    }
}
