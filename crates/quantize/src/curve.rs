//! The Hilbert curve along which Riemersma's dither goes. It covers a square whose side is a power of two, with the image in
//! its top left corner, and finishes each quarter before it begins the next.

/// The side of the smallest square that is followed by quarters. Within it a table gives the order.
pub(crate) const TILE: usize = 16;

/// A square of the curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Square {
    pub x: usize,
    pub y: usize,
    pub side: usize,
    /// Which of the [`COURSES`] the curve takes through it.
    course: usize,
}

/// For each course, its quarters in order: the column, the row and the course of each. The first goes down, right and up.
const COURSES: [[(usize, usize, usize); 4]; 4] = [
    [(0, 0, 1), (0, 1, 0), (1, 1, 0), (1, 0, 2)],
    [(0, 0, 0), (1, 0, 1), (1, 1, 1), (0, 1, 3)],
    [(1, 1, 3), (0, 1, 2), (0, 0, 2), (1, 0, 0)],
    [(1, 1, 2), (1, 0, 3), (0, 0, 3), (0, 1, 1)],
];

/// For each course through a tile, the place of each step, as its row times [`TILE`] plus its column.
static STEPS: [[u8; TILE * TILE]; 4] = {
    let (mut steps, mut i) = ([[0; TILE * TILE]; 4], 0);
    while i < 4 * TILE * TILE {
        let (first, step) = (i / (TILE * TILE), i % (TILE * TILE));
        let (mut course, mut side) = (first, TILE / 2);
        while side > 0 {
            let (x, y, next) = COURSES[course][step / (side * side) % 4];
            steps[first][step] += ((y * TILE + x) * side) as u8;
            (course, side) = (next, side / 2);
        }
        i += 1;
    }
    steps
};

impl Square {
    /// The whole curve with this side. A small one is given as the first part of a tile.
    pub fn whole(side: usize) -> Self {
        let course = (side.max(TILE).ilog2() - side.ilog2()) as usize % 2;
        Self { x: 0, y: 0, side: side.max(TILE), course }
    }

    /// Visits its parts of at most this side, in order. Those beyond a width and a height are left out.
    pub fn parts(self, side: usize, (width, height): (usize, usize), visit: &mut impl FnMut(Self)) {
        if self.x >= width || self.y >= height {
            return;
        }
        if self.side <= side {
            return visit(self);
        }
        let half = self.side / 2;
        for (x, y, course) in COURSES[self.course] {
            Self { x: self.x + x * half, y: self.y + y * half, side: half, course }.parts(
                side,
                (width, height),
                visit,
            );
        }
    }

    /// The order of a tile's pixels.
    pub fn steps(&self) -> &'static [u8; TILE * TILE] {
        &STEPS[self.course]
    }
}
