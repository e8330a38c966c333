//! Merging the tree's nodes into their parents. Children always go first and in order, since the sums are rounded.

use crate::tree::{Node, ROOT, Tree};
use base::error::{Reason, Result, decline_if};

/// One walk of a reduction.
struct Round {
    /// Nodes whose error is at most this are merged.
    threshold: f64,
    /// The least error of those that stay.
    least: f64,
}

impl Tree {
    /// The branches that a node has, with the children there. Without alpha the host sees only the first 8 branches,
    /// even if an earlier image has used the others.
    pub(crate) fn children(&self, place: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
        let all = self.nodes[place].children.into_iter().map(|child| child as usize).enumerate();
        all.take(if self.has_alpha { 16 } else { 8 }).filter(|&(_, child)| child != ROOT)
    }

    /// Merges the child on a branch, and all below it.
    pub(crate) fn merge(&mut self, parent: usize, branch: usize) {
        let place = self.nodes[parent].children[branch] as usize;
        self.children(place).for_each(|(branch, _)| self.merge(place, branch));
        if self.limits.spares_nodes && self.size() <= self.limits.colours {
            return;
        }
        let Node { total, count, .. } = std::mem::take(&mut self.nodes[place]);
        let parent = &mut self.nodes[parent];
        (parent.total, parent.count) =
            (std::array::from_fn(|i| parent.total[i] + total[i]), parent.count + count);
        parent.children[branch] = ROOT as u32;
        self.free.push(place as u32);
    }

    /// Merges every node that lies below the tree's depth.
    pub(crate) fn cut_to_depth(&mut self) {
        self.cut_below(ROOT, self.limits.depth);
    }

    /// Keeps so many levels below a node, and says whether deeper ones have been spared.
    fn cut_below(&mut self, place: usize, levels: usize) -> bool {
        if !self.nodes[place].is_deep {
            return false;
        }
        // Branches that are not seen now may be seen in a later image.
        let mut is_deep = !self.has_alpha && self.nodes[place].children[8..] != [ROOT as u32; 8];
        for (branch, child) in self.children(place) {
            is_deep |= match levels {
                0 => {
                    self.merge(place, branch);
                    self.nodes[place].children[branch] != ROOT as u32
                }
                _ => self.cut_below(child, levels - 1),
            };
        }
        self.nodes[place].is_deep = is_deep;
        is_deep
    }

    fn list_errors(&self, place: usize, errors: &mut Vec<f64>) {
        errors.push(self.nodes[place].error);
        self.children(place).for_each(|(_, child)| self.list_errors(child, errors));
    }

    /// Merges the nodes with the least errors, until there are few enough colours.
    pub fn reduce(&mut self) -> Result<()> {
        self.reduce_with(Self::quick_rounds)
    }

    /// After the first round, `shortcut` may make some more. It takes the threshold of the next, and gives that of the one
    /// after its own.
    pub(crate) fn reduce_with(&mut self, shortcut: fn(&mut Self, f64) -> f64) -> Result<()> {
        if self.colours <= self.limits.colours {
            return Ok(());
        }
        let mut errors = Vec::with_capacity(self.size());
        self.list_errors(ROOT, &mut errors);
        // The host sorts an array with a place for every node, including those that it cannot see.
        decline_if(errors.len() != self.size(), Reason::QuantizeUndefined)?;
        // The first round leaves a tenth more nodes than colours are wanted.
        let mut threshold = match errors.len().checked_sub(110 * (self.limits.colours + 1) / 100) {
            Some(rank @ 1..) => *errors.select_nth_unstable_by(rank, f64::total_cmp).1,
            _ => 0.0,
        };
        let mut shortcut = Some(shortcut);
        while self.colours > self.limits.colours {
            let (size, root_error) = (self.size(), self.nodes[ROOT].error);
            let mut round = Round { threshold, least: root_error - 1.0 };
            self.colours = 0;
            // The root has the greatest error. If it does not stay, all else has been merged into it.
            self.stays(ROOT, &mut round);
            let is_stuck =
                size == self.size() && round.least == threshold && self.colours > self.limits.colours;
            decline_if(is_stuck, Reason::QuantizeUndefined)?;
            threshold = shortcut.take().map_or(round.least, |shortcut| shortcut(self, round.least));
        }
        Ok(())
    }

    /// Reduces what lies below a node, and says whether the node itself should stay.
    fn stays(&mut self, place: usize, round: &mut Round) -> bool {
        for (branch, child) in self.children(place) {
            if !self.stays(child, round) {
                self.merge(place, branch);
            }
        }
        let node = &self.nodes[place];
        let stays = node.error > round.threshold;
        if stays {
            self.colours += usize::from(node.count > 0);
            round.least = round.least.min(node.error);
        }
        stays
    }
}
