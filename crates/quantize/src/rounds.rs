//! The later rounds of a reduction, without a walk of the whole tree for each.
//!
//! Each of those merges only the nodes with the least error, so there can be thousands. A round's count of colours, and its
//! choice of the next threshold, still include the nodes that it merges along with their ancestors. This does the same.

use crate::tree::{ROOT, Tree};

/// A node, with the place that it hangs from.
#[derive(Clone, Copy)]
struct Link {
    error: f64,
    place: usize,
    parent: usize,
    branch: usize,
}

impl Tree {
    /// Every node below this one, children first.
    fn list_links(&self, parent: usize, links: &mut Vec<Link>) {
        for (branch, place) in self.children(parent) {
            self.list_links(place, links);
            links.push(Link { error: self.nodes[place].error, place, parent, branch });
        }
    }

    /// The nodes from this one down, and how many of them have a colour.
    fn weigh(&self, place: usize) -> (usize, usize) {
        let own = (1, usize::from(self.nodes[place].count > 0));
        self.children(place).map(|(_, child)| self.weigh(child)).fold(own, |a, b| (a.0 + b.0, a.1 + b.1))
    }

    fn is_left(&self, link: &Link) -> bool {
        self.nodes[link.parent].children[link.branch] as usize == link.place
    }

    /// Makes rounds from this threshold on, and gives the next one. It leaves those to a walk in which the root's error
    /// counts, or nodes might be spared.
    pub(crate) fn quick_rounds(&mut self, mut threshold: f64) -> f64 {
        let (mut links, mut due) = (Vec::new(), Vec::new());
        if self.colours > self.limits.colours {
            self.list_links(ROOT, &mut links);
        }
        // Equal ones stay in the order of a walk.
        links.sort_by(|a, b| a.error.total_cmp(&b.error));
        let (mut rest, mut coloured) = (&links[..], self.weigh(ROOT).1);
        while self.colours > self.limits.colours {
            let (least, later) =
                rest.split_at(rest.iter().take_while(|link| link.error <= threshold).count());
            let next = later.iter().find(|link| self.is_left(link)).map(|link| link.error);
            let Some(next) = next.filter(|&next| next < self.nodes[ROOT].error - 1.0) else { break };
            due.clear();
            due.extend(least.iter().filter(|link| self.is_left(link)));
            let doomed: usize = due.iter().map(|link: &Link| self.weigh(link.place).0).sum();
            if self.limits.spares_nodes && self.size() <= self.limits.colours + doomed {
                break;
            }
            self.colours = coloured - due.iter().filter(|link| self.nodes[link.place].count > 0).count();
            for link in &due {
                let gains_colour = self.nodes[link.parent].count == 0;
                self.colours += usize::from(gains_colour && self.nodes[link.parent].error > threshold);
                coloured = coloured + usize::from(gains_colour) - self.weigh(link.place).1;
                self.merge(link.parent, link.branch);
            }
            (rest, threshold) = (later, next);
        }
        threshold
    }
}
