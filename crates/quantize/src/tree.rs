//! The tree of colours. The root is the cube of all colours, and each child halves its parent along every component.
//!
//! Each node adds up how far its pixels lie from its centre, and those sums decide which nodes are merged. They are
//! rounded at every step, so the pixels must come in the host's order.

use crate::colour::{Colour, Scale, add_weighted, zip};
use crate::pixels::Pixels;
use base::Vectors;
use base::error::{Reason, Result, decline_if};
use std::ops::Range;

/// A byte has a bit for each level below the root.
pub(crate) const LEVELS: usize = 8;

/// A tree with more nodes than this loses a level before the next row.
const MOST_NODES: usize = 266_817;

/// The root's place among the nodes. Since it is nobody's child, this also stands for no child.
pub(crate) const ROOT: usize = 0;

#[derive(Clone, Default)]
pub(crate) struct Node {
    pub children: [u32; 16],
    /// The sum of the pixels that end here, each as shares of the range, and their number.
    pub total: Colour,
    pub count: u64,
    /// The sum of the distances from its centre, of all pixels that end here or below.
    pub error: f64,
    /// Whether it may have descendants below the tree's depth.
    pub is_deep: bool,
    /// The entries of the palette that come from it and its descendants.
    pub entries: Range<u32>,
}

/// What a tree may grow to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub colours: usize,
    /// The levels that it keeps once it has more colours than that. Until then it has all 8.
    pub depth: usize,
    /// Whether merging stops when only as many nodes are left as colours are allowed.
    pub spares_nodes: bool,
}

pub struct Tree {
    pub(crate) scale: Scale,
    pub(crate) limits: Limits,
    pub(crate) nodes: Vec<Node>,
    /// The places of nodes that have been merged into their parents.
    pub(crate) free: Vec<u32>,
    /// The leaves that have been made. Only a reduction takes the merged ones off.
    pub(crate) colours: usize,
    /// Whether the last component counts. That is as in the latest image, for the whole tree.
    pub(crate) has_alpha: bool,
    /// Whether the image so far has been counted with all 8 levels.
    is_at_full_depth: bool,
    has_overflowed: bool,
    /// For each byte, the centre of its cube along one component, at each level.
    centres: Box<[[f64; LEVELS]; 256]>,
}

impl Tree {
    pub fn new(scale: Scale, limits: Limits) -> Self {
        let centre = |byte: usize, level: usize| {
            let side = (scale.range + 1.0) / f64::from(2 << level);
            ((byte >> (LEVELS - 1 - level)) as f64 + 0.5) * side - 0.5
        };
        Self {
            scale,
            limits: Limits { depth: limits.depth.clamp(2, LEVELS), ..limits },
            nodes: vec![Node::default()],
            free: Vec::new(),
            colours: 0,
            has_alpha: false,
            is_at_full_depth: true,
            has_overflowed: false,
            centres: Box::new(std::array::from_fn(|byte| std::array::from_fn(|level| centre(byte, level)))),
        }
    }

    /// Starts on an image, whose rows then go to [`Self::add`] from the top down.
    pub fn begin(&mut self, has_alpha: bool) {
        (self.has_alpha, self.is_at_full_depth) = (has_alpha, true);
    }

    pub fn colours(&self) -> usize {
        self.colours
    }

    /// Whether it has had to give up a level to stay small.
    pub fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    pub(crate) fn size(&self) -> usize {
        self.nodes.len() - self.free.len()
    }

    pub fn add(&mut self, pixels: &Pixels<'_>) -> Result<()> {
        let (mut row, vectors) = (vec![[0.0; 4]; pixels.width], Vectors::best());
        for y in 0..pixels.height {
            if self.size() > MOST_NODES {
                decline_if(self.limits.depth < 2, Reason::QuantizeUndefined)?;
                self.limits.depth -= 1;
                self.nodes.iter_mut().for_each(|node| node.is_deep = true);
                self.cut_to_depth();
                self.has_overflowed = true;
            }
            let depth = if self.is_at_full_depth { LEVELS } else { self.limits.depth };
            macro_rules! add_row {
                ($levels:literal) => {
                    vectors.run(
                        #[inline(always)]
                        || {
                            pixels.runs(
                                y,
                                &mut row,
                                #[inline(always)]
                                |pixel, run| self.add_run::<$levels>(pixel, run.len(), depth),
                            )
                        },
                    )
                };
            }
            match depth {
                ..=4 => add_row!(4),
                5..=6 => add_row!(6),
                _ => add_row!(8),
            }
            if self.is_at_full_depth && self.colours > self.limits.colours {
                self.cut_to_depth();
                self.is_at_full_depth = false;
            }
        }
        decline_if(!self.nodes[ROOT].error.is_finite(), Reason::ImageNotFinite)
    }

    /// Adds equal pixels to the nodes on their path. The distances of `N` levels, which are at least `depth`, are
    /// worked out side by side.
    #[inline(always)]
    fn add_run<const N: usize>(&mut self, pixel: Colour, count: usize, depth: usize) {
        let (scale, weight) = (self.scale, count as i64 as f64);
        let pixel = match self.has_alpha {
            true => scale.weighted(pixel),
            false => zip(
                pixel,
                [false, false, false, true],
                |value, is_last| if is_last { scale.opaque() } else { value },
            ),
        };
        let samples = scale.clamped(pixel);
        let bytes = scale.bytes(samples);
        let mut squares = [0.0; N];
        for component in 0..4 {
            if component < 3 || self.has_alpha {
                let centres = &self.centres[usize::from(bytes[component] as u8)];
                for level in 0..N {
                    let offset = scale.share(pixel[component] - centres[level]);
                    squares[level] =
                        if component == 0 { offset * offset } else { squares[level] + offset * offset };
                }
            }
        }
        let mut distances = [0.0; N];
        for level in 0..N {
            distances[level] = weight * f64::sqrt(squares[level]);
        }

        let path = Scale::path(bytes, self.has_alpha);
        let (mut place, mut root_error) = (ROOT, self.nodes[ROOT].error);
        for (level, distance) in distances.into_iter().enumerate() {
            if level < depth {
                let branch = (path >> (28 - 4 * level) & 15) as usize;
                place = match self.nodes[place].children[branch] as usize {
                    ROOT => self.grow(path, level, depth),
                    child => child,
                };
                self.nodes[place].error += distance;
                // The root gets the whole of each sum so far, every time.
                root_error += self.nodes[place].error;
            }
        }
        self.nodes[ROOT].error = root_error;
        let leaf = &mut self.nodes[place];
        leaf.count += count as u64;
        leaf.total = add_weighted(leaf.total, weight * scale.share(1.0), samples);
    }

    /// Makes the node of a path that has `level` others above it, not counting the root. The path ends at `depth`.
    #[cold]
    fn grow(&mut self, path: u32, level: usize, depth: usize) -> usize {
        let child = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(Node::default());
            self.nodes.len() as u32 - 1
        });
        let mut place = ROOT;
        for above in 0..=level {
            let node = &mut self.nodes[place];
            node.is_deep |= level >= self.limits.depth;
            let link = &mut node.children[(path >> (28 - 4 * above) & 15) as usize];
            if above == level {
                *link = child;
            }
            place = *link as usize;
        }
        self.colours += usize::from(level + 1 == depth);
        place
    }
}
