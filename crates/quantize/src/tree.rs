//! The tree of colours. The root is the cube of all colours, and each child halves its parent along every component.
//!
//! Each node adds up how far its pixels lie from its centre, and those sums decide which nodes are merged. They are
//! rounded at every step, so the pixels must come in the host's order.

use crate::colour::{Colour, Scale, branch};
use crate::lanes::Lanes;
use crate::measuring::{LEVELS, Measured};
use base::error::{Reason, Result, decline_if};
use std::ops::Range;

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
}

impl Tree {
    pub fn new(scale: Scale, limits: Limits) -> Self {
        Self {
            scale,
            limits: Limits { depth: limits.depth.clamp(2, LEVELS), ..limits },
            nodes: vec![Node::default()],
            free: Vec::new(),
            colours: 0,
            has_alpha: false,
            is_at_full_depth: true,
            has_overflowed: false,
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

    /// The levels to which runs are added now. That never goes up within an image.
    pub(crate) fn depth(&self) -> usize {
        if self.is_at_full_depth { LEVELS } else { self.limits.depth }
    }

    pub(crate) fn begin_row(&mut self) -> Result<()> {
        if self.size() > MOST_NODES {
            decline_if(self.limits.depth < 2, Reason::QuantizeUndefined)?;
            self.limits.depth -= 1;
            self.nodes.iter_mut().for_each(|node| node.is_deep = true);
            self.cut_to_depth();
            self.has_overflowed = true;
        }
        Ok(())
    }

    pub(crate) fn end_row(&mut self) {
        if self.is_at_full_depth && self.colours > self.limits.colours {
            self.cut_to_depth();
            self.is_at_full_depth = false;
        }
    }

    #[inline(always)]
    pub(crate) fn add_runs<L: Lanes>(&mut self, mut runs: &[Measured]) {
        let depth = self.depth();
        loop {
            // The usual depths get loops of their own.
            let added = match depth {
                5 => add_known::<L>(&mut self.nodes, runs, 5),
                6 => add_known::<L>(&mut self.nodes, runs, 6),
                8 => add_known::<L>(&mut self.nodes, runs, 8),
                _ => add_known::<L>(&mut self.nodes, runs, depth.min(LEVELS)),
            };
            runs = &runs[added..];
            let Some(run) = runs.first() else { break };
            self.grow(run.path, depth);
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
fn add_known<L: Lanes>(nodes: &mut [Node], runs: &[Measured], depth: usize) -> usize {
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
