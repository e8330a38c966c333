//! The lengths of a Huffman code, as zlib chooses them. Many codes are equally short, so every tie must fall its way: by
//! the height of the subtrees, and then by their order in a binary heap.

/// The symbols of the largest alphabet.
const MOST: usize = 286;

/// A subtree: from the top, 16 bits of weight, 6 of height and 10 of its root's number.
#[derive(Clone, Copy)]
struct Tree(u32);

impl Tree {
    fn new(weight: u32, height: u32, root: usize) -> Self {
        Self(weight << 16 | height << 10 | root as u32)
    }

    fn root(self) -> usize {
        self.0 as usize % 1024
    }

    fn is_at_most(self, other: Self) -> bool {
        self.0 <= other.0 | 1023
    }

    fn joined(self, other: Self, root: usize) -> Self {
        let height = |tree: Self| tree.0 >> 10 & 63;
        Self::new((self.0 >> 16) + (other.0 >> 16), height(self).max(height(other)) + 1, root)
    }
}

/// Its top is at index 1.
struct Heap {
    trees: [Tree; 512],
    count: usize,
}

impl Heap {
    fn push(&mut self, tree: Tree) {
        self.count += 1;
        self.trees[self.count] = tree;
    }

    /// Puts `tree` at `slot`, or as far below it as it belongs.
    fn sink(&mut self, tree: Tree, mut slot: usize) {
        while 2 * slot <= self.count {
            let (left, right) = (self.trees[2 * slot % 512], self.trees[(2 * slot + 1) % 512]);
            let is_right = (2 * slot < self.count) & right.is_at_most(left);
            let child = std::hint::select_unpredictable(is_right, right, left);
            if tree.is_at_most(child) {
                break;
            }
            self.trees[slot % 512] = child;
            slot = 2 * slot + usize::from(is_right);
        }
        self.trees[slot % 512] = tree;
    }
}

/// The length of each symbol's code, or 0 for none. The counts must add up to less than 2¹⁶ − 2.
pub fn lengths<const N: usize>(counts: &[u32; N], limit: usize) -> [u8; N] {
    let mut heap = Heap { trees: [Tree(0); 512], count: 0 };
    for (symbol, &count) in counts.iter().enumerate().filter(|it| *it.1 > 0) {
        heap.push(Tree::new(count, 0, symbol));
    }
    // A code has at least two symbols.
    if heap.count == 0 {
        heap.push(Tree::new(1, 0, 0));
    }
    if heap.count == 1 {
        let only = heap.trees[1].root();
        heap.push(Tree::new(1, 0, if only < 2 { only + 1 } else { 0 }));
    }
    for slot in (1..=heap.count / 2).rev() {
        heap.sink(heap.trees[slot], slot);
    }
    // The two children of node `N + i`.
    let mut children = [[0u16; 2]; MOST];
    let children = &mut children[..heap.count - 1];
    for (i, pair) in children.iter_mut().enumerate() {
        let lightest = heap.trees[1];
        heap.count -= 1;
        heap.sink(heap.trees[heap.count + 1], 1);
        let second = heap.trees[1];
        *pair = [lightest.root() as u16, second.root() as u16];
        heap.sink(lightest.joined(second, N + i), 1);
    }

    let (mut depths, mut too_deep) = ([0u8; 2 * MOST], 0usize);
    for (i, pair) in children.iter().enumerate().rev() {
        let depth = depths[N + i] + 1;
        too_deep += usize::from(usize::from(depth) > limit);
        pair.iter().for_each(|&child| depths[usize::from(child)] = depth.min(limit as u8));
    }
    let mut lengths = std::array::from_fn(|symbol| depths[symbol]);
    if too_deep > 0 {
        let leaves = children.as_flattened().iter().map(|&it| usize::from(it)).filter(|&it| it < N);
        rebalance(&mut lengths, leaves, too_deep, limit);
    }
    lengths
}

/// Makes a valid code again after `pairs` of nodes have been pulled up to the limit. For each pair, the deepest leaf above
/// the limit moves down a level and takes one from the limit as its sibling. The lengths are then dealt out anew to the
/// `leaves`, which come lightest first.
fn rebalance(lengths: &mut [u8], leaves: impl Iterator<Item = usize>, pairs: usize, limit: usize) {
    let mut of_length = [0; 16];
    lengths.iter().for_each(|&length| of_length[usize::from(length)] += 1);
    for _ in 0..pairs {
        let deepest = (1..limit).rfind(|&length| of_length[length] > 0).unwrap_or(0);
        of_length[deepest] -= 1;
        of_length[deepest + 1] += 2;
        of_length[limit] -= 1;
    }
    let dealt = (1..=limit).rev().flat_map(|length| std::iter::repeat_n(length as u8, of_length[length]));
    leaves.zip(dealt).for_each(|(leaf, length)| lengths[leaf] = length);
}
