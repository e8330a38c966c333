//! The tree of colours. The root is the cube of all colours, and each child halves its parent along every component.
//!
//! Each node adds up how far its pixels lie from its centre, and those sums decide which nodes are merged. They are
//! rounded at every step, so the pixels must come in the host's order.

use crate::colour::{Colour, Rules, Scale, branch};
use crate::lanes::{Lanes, with_lanes};
use crate::pixels::Pixels;
use crate::runs::Runs;
use base::error::{Reason, Result, decline_if};
use std::ops::Range;

/// A byte has a bit for each level below the root.
pub(crate) const LEVELS: usize = 8;

/// A tree with more nodes than this loses a level before the next row.
const MOST_NODES: usize = 266_817;

/// The root's place among the nodes. Since it is nobody's child, this also stands for no child.
pub(crate) const ROOT: usize = 0;

#[derive(Clone, Default)]
#[repr(C, align(16))]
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

/// What a run of equal pixels adds to the tree.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Measured {
    /// For each level, four at a time.
    distances: [[f64; 4]; 2],
    total: Colour,
    path: u32,
    length: u32,
    /// The length again.
    weight: f64,
}

const BATCH: usize = 32;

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
    centres: Box<[[[f64; 4]; 2]; 256]>,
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
            centres: Box::new(std::array::from_fn(|byte| {
                [0, 4].map(|first| std::array::from_fn(|i| centre(byte, first + i)))
            })),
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
        let mut row = Runs::new(pixels.width);
        for y in 0..pixels.height {
            if self.size() > MOST_NODES {
                decline_if(self.limits.depth < 2, Reason::QuantizeUndefined)?;
                self.limits.depth -= 1;
                self.nodes.iter_mut().for_each(|node| node.is_deep = true);
                self.cut_to_depth();
                self.has_overflowed = true;
            }
            let depth = if self.is_at_full_depth { LEVELS } else { self.limits.depth };
            with_lanes!(L => self.add_row::<L>(pixels, y, &mut row, depth));
            if self.is_at_full_depth && self.colours > self.limits.colours {
                self.cut_to_depth();
                self.is_at_full_depth = false;
            }
        }
        decline_if(!self.nodes[ROOT].error.is_finite(), Reason::ImageNotFinite)
    }

    #[inline(always)]
    fn add_row<L: Lanes>(&mut self, pixels: &Pixels<'_>, y: usize, row: &mut Runs, depth: usize) {
        let (firsts, starts) = row.of_row::<L>(pixels, y);
        let mut batch = [Measured::default(); BATCH];
        for (i, firsts) in firsts.chunks(BATCH).enumerate() {
            let (batch, starts) = (&mut batch[..firsts.len()], &starts[i * BATCH..]);
            match (self.has_alpha, depth > 4) {
                (false, false) => self.measure::<L, 3, 1>(firsts, starts, batch),
                (false, true) => self.measure::<L, 3, 2>(firsts, starts, batch),
                (true, _) => self.measure::<L, 4, 2>(firsts, starts, batch),
            }
            let mut rest = &*batch;
            loop {
                let added = match depth {
                    5 => add_runs::<L>(&mut self.nodes, rest, 5),
                    6 => add_runs::<L>(&mut self.nodes, rest, 6),
                    8 => add_runs::<L>(&mut self.nodes, rest, 8),
                    _ => add_runs::<L>(&mut self.nodes, rest, depth.min(LEVELS)),
                };
                rest = &rest[added..];
                let Some(run) = rest.first() else { break };
                self.grow(run.path, depth);
            }
        }
    }

    /// Measures runs by so many components, at so many times four levels, which the lanes hold. Each loop is short enough
    /// for the processor to work on several runs at once.
    #[inline(always)]
    fn measure<L: Lanes, const COMPONENTS: usize, const HALVES: usize>(
        &self,
        firsts: &[[f32; 4]],
        starts: &[u32],
        batch: &mut [Measured],
    ) {
        let rules = Rules::<L>::new(self.scale, COMPONENTS == 4);
        let (opaque, mut colours) = (L::all(self.scale.opaque()), [([0.0; 4], 0); BATCH]);
        for (((run, colour), &pixel), ends) in
            batch.iter_mut().zip(&mut colours).zip(firsts).zip(starts.windows(2))
        {
            let pixel = if rules.has_alpha {
                rules.weighted(L::of_floats(pixel))
            } else {
                L::of_floats(pixel).with_last_of(opaque)
            };
            let ((samples, bytes), length) = (rules.clamped(pixel), ends[1] - ends[0]);
            (run.length, run.weight) = (length, length.into());
            (run.total, *colour) =
                ((L::all(run.weight) * rules.unit * samples).values(), (pixel.values(), bytes));
        }
        for (run, (colour, bytes)) in batch.iter_mut().zip(&colours) {
            run.path = rules.path(*bytes);
            for half in 0..HALVES {
                let mut squares = L::all(0.0);
                for (component, byte) in bytes.to_le_bytes().into_iter().enumerate().take(COMPONENTS) {
                    let offset = rules.unit
                        * (L::all(colour[component]) - L::of(self.centres[usize::from(byte)][half]));
                    squares = if component == 0 { offset * offset } else { squares + offset * offset };
                }
                run.distances[half] = squares.values();
            }
        }
        for run in batch {
            for distances in &mut run.distances[..HALVES] {
                *distances = (L::all(run.weight) * L::of(*distances).sqrt()).values();
            }
        }
    }

    /// Makes the nodes that a path lacks.
    #[inline(never)]
    fn grow(&mut self, path: u32, depth: usize) {
        let mut place = ROOT;
        for level in 0..depth {
            self.nodes[place].is_deep |= depth > self.limits.depth;
            if self.nodes[place].children[branch(path, level)] == ROOT as u32 {
                self.nodes[place].children[branch(path, level)] = self.free.pop().unwrap_or_else(|| {
                    self.nodes.push(Node::default());
                    self.nodes.len() as u32 - 1
                });
            }
            place = self.nodes[place].children[branch(path, level)] as usize;
        }
        self.colours += 1;
    }
}

/// Adds runs to the nodes on their paths, and says how many. It stops at one that lacks a node.
#[inline(always)]
fn add_runs<L: Lanes>(nodes: &mut [Node], runs: &[Measured], depth: usize) -> usize {
    let (mut root_error, mut added) = (nodes[ROOT].error, 0);
    'runs: for run in runs {
        let (mut places, mut place) = ([ROOT; LEVELS], ROOT);
        for (level, found) in places.iter_mut().enumerate().take(depth) {
            place = nodes[place].children[branch(run.path, level)] as usize;
            if place == ROOT {
                break 'runs;
            }
            *found = place;
        }
        for (&place, distance) in places.iter().zip(run.distances.as_flattened()).take(depth) {
            nodes[place].error += distance;
            // The root gets the whole of each sum so far, every time.
            root_error += nodes[place].error;
        }
        let leaf = &mut nodes[place];
        (leaf.count, leaf.total) =
            (leaf.count + u64::from(run.length), (L::of(leaf.total) + L::of(run.total)).values());
        added += 1;
    }
    nodes[ROOT].error = root_error;
    added
}
