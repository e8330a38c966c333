//! The entries that a tree gives, and the search among them.
//!
//! The host does not look for the nearest of all entries. It finds the deepest node on the colour's path, and tries all that
//! lies below that node's parent. Entries are numbered children first, so those are always a range.

use crate::colour::{Colour, Scale, each, zip};
use crate::tree::{LEVELS, Node, ROOT, Tree};
use base::error::{Reason, Result, decline_if};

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

impl Tree {
    /// `room` is the most entries that a colormap can have.
    pub fn into_palette(mut self, room: usize) -> Result<Palette> {
        let (mut entries, scale, has_alpha) = (Vec::new(), self.scale, self.has_alpha);
        self.number(ROOT, &mut entries);
        let allocated = self.colours.max(self.limits.colours);
        decline_if(allocated > room, Reason::QuantizePaletteTooLarge)?;
        decline_if(!(1..=allocated).contains(&entries.len()), Reason::QuantizeUndefined)?;
        let weighted: Vec<_> =
            entries.iter().map(|&entry| if has_alpha { scale.weighted(entry) } else { entry }).collect();
        let columns = std::array::from_fn(|component| {
            let of = |entry: &Colour| if component == 3 { scale.alpha(entry[3]) } else { entry[component] };
            weighted.iter().map(of).chain([0.0; 3]).collect()
        });
        Ok(Palette { scale, has_alpha, entries, weighted, columns, nodes: self.nodes })
    }

    fn number(&mut self, place: usize, entries: &mut Vec<Colour>) {
        let first = entries.len() as u32;
        self.children(place).for_each(|(_, child)| self.number(child, entries));
        if self.nodes[place].count > 0 {
            entries.push(self.mean(&self.nodes[place]));
        }
        self.nodes[place].entries = first..entries.len() as u32;
    }

    /// The mean of a node's pixels, no longer weighted by alpha.
    fn mean(&self, node: &Node) -> Colour {
        const LEAST_SHARE: f64 = 1e-12;
        let (scale, each_pixel) = (self.scale, 1.0 / node.count as f64);
        let last = if self.has_alpha {
            scale.stored(each_pixel * scale.range * node.total[3])
        } else {
            scale.opaque()
        };
        let factor = each_pixel * (1.0 / scale.share(scale.alpha(last)).max(LEAST_SHARE));
        let [red, green, blue, _] = node.total.map(|total| scale.stored(factor * scale.range * total));
        [red, green, blue, last]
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

    /// A pixel as it is compared with the entries.
    #[inline(always)]
    pub(crate) fn prepared(&self, pixel: Colour) -> Colour {
        if self.has_alpha { self.scale.weighted(pixel) } else { pixel }
    }

    /// The entry for a [`Self::prepared`] colour. The last of equally near ones wins. There is none for a colour that lies far
    /// beyond the range.
    #[inline(always)]
    pub(crate) fn nearest(&self, colour: Colour) -> Option<u16> {
        let scale = self.scale;
        let path = Scale::path(scale.bytes(scale.clamped(colour)), self.has_alpha);
        let (mut parent, mut place) = (ROOT, ROOT);
        for level in 0..LEVELS - 1 {
            match self.nodes[place].children[(path >> (28 - 4 * level) & 15) as usize] as usize {
                ROOT => break,
                child => (parent, place) = (place, child),
            }
        }
        let (first, end) =
            (self.nodes[parent].entries.start as usize, self.nodes[parent].entries.end as usize);

        // The host weights the colour by its alpha a second time.
        let (target, alpha) = (self.prepared(colour), scale.alpha(colour[3]));
        let (mut least, mut found) = ([4.0 * (scale.range + 1.0) * (scale.range + 1.0) + 1.0; 4], [-1i64; 4]);
        for start in (first..end).step_by(4) {
            let square = |component: usize, value: f64| {
                let entries: [f64; 4] =
                    *self.columns[component][start..].first_chunk().expect("it is padded");
                each(entries, |entry| (entry - value) * (entry - value))
            };
            let add = |a, b| zip(a, b, |a: f64, b: f64| a + b);
            let mut distances = add(add(square(0, target[0]), square(1, target[1])), square(2, target[2]));
            if self.has_alpha {
                distances = add(distances, square(3, alpha));
            }
            for lane in 0..4 {
                let index = (start + lane) as i64;
                let is_nearer = (distances[lane] <= least[lane]) & (index < end as i64);
                least[lane] = if is_nearer { distances[lane] } else { least[lane] };
                found[lane] = if is_nearer { index } else { found[lane] };
            }
        }
        let lesser = |a: f64, b: f64| if a < b { a } else { b };
        let lowest = lesser(lesser(least[0], least[1]), lesser(least[2], least[3]));
        let [a, b, c, d] = zip(least, found, |least, found| if least == lowest { found } else { -1 });
        u16::try_from(a.max(b).max(c.max(d))).ok()
    }
}
