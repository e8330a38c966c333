//! Counting an image's pixels into the tree.
//!
//! Over half the time goes into measuring the runs, which threads can share. Each then waits for its turn to add its own
//! to the tree, so that they arrive in the host's order.

use crate::lanes::{Lanes, with_lanes};
use crate::measuring::{BATCH, Measured, Measurer};
use crate::pixels::Pixels;
use crate::runs::Runs;
use crate::tree::{ROOT, Tree};
use base::error::{Reason, Result, decline_if};
use base::panics;
use process::threads;
use std::ops::Range;
use std::sync::{Condvar, Mutex, PoisonError};

/// The pixels that a thread measures before it adds them, unless a row has more. They take 128 bytes each.
const PIECE_PIXELS: usize = 6_000;

/// Longer rows are left to one thread.
const WIDEST: usize = 12_000;

/// With this many, one is always adding.
const MOST_THREADS: usize = 3;

/// The measured runs of some rows.
#[derive(Default)]
struct Piece {
    runs: Vec<Measured>,
    /// The runs of each row.
    rows: Vec<Range<usize>>,
}

/// What the threads take turns with.
struct Turns<'a> {
    tree: &'a mut Tree,
    /// The piece whose turn it is.
    next: usize,
    outcome: Result<()>,
}

impl Tree {
    /// Adds the next rows of an image.
    pub fn add(&mut self, pixels: &Pixels<'_>, threads: usize) -> Result<()> {
        let measurer = Measurer::new(self.scale, self.has_alpha);
        if threads > 1 && pixels.width <= WIDEST {
            self.add_in_turns(&measurer, pixels, threads.min(MOST_THREADS))?;
        } else {
            let mut runs = Runs::new(pixels.width);
            for y in 0..pixels.height {
                self.begin_row()?;
                with_lanes!(L => self.add_row::<L>(&measurer, runs.of_row::<L>(pixels, y)));
                self.end_row();
            }
        }
        decline_if(!self.nodes[ROOT].error.is_finite(), Reason::ImageNotFinite)
    }

    #[inline(always)]
    fn add_row<L: Lanes>(&mut self, measurer: &Measurer, (firsts, starts): (&[[f32; 4]], &[u32])) {
        let mut batch = [Measured::default(); BATCH];
        for (i, firsts) in firsts.chunks(BATCH).enumerate() {
            let batch = &mut batch[..firsts.len()];
            measurer.measure::<L>(firsts, &starts[i * BATCH..], self.depth(), batch);
            self.add_runs::<L>(batch);
        }
    }

    fn add_in_turns(&mut self, measurer: &Measurer, pixels: &Pixels<'_>, threads: usize) -> Result<()> {
        let pieces: Vec<_> = threads::runs(0..pixels.height, (PIECE_PIXELS / pixels.width).max(1)).collect();
        let (depth, spare) = (self.depth(), Mutex::new(Vec::<Piece>::new()));
        let (turns, has_turned) =
            (Mutex::new(Turns { tree: self, next: 0, outcome: Ok(()) }), Condvar::new());
        threads::share_out(0..pieces.len(), threads, |i| {
            let mut piece = base::lock(&spare).pop().unwrap_or_default();
            // Whatever happens, the next piece must get its turn.
            let measured = panics::catch(|| {
                with_lanes!(L => piece.measure::<L>(measurer, pixels, pieces[i].clone(), depth));
                Ok(())
            });
            let waited = has_turned.wait_while(base::lock(&turns), |turns| turns.next != i);
            let mut turn = waited.unwrap_or_else(PoisonError::into_inner);
            turn.outcome =
                turn.outcome.clone().and(measured).and_then(|()| panics::catch(|| piece.add_to(turn.tree)));
            turn.next += 1;
            drop(turn);
            has_turned.notify_all();
            base::lock(&spare).push(piece);
        });
        base::lock(&turns).outcome.clone()
    }
}

impl Piece {
    #[inline(always)]
    fn measure<L: Lanes>(
        &mut self,
        measurer: &Measurer,
        pixels: &Pixels<'_>,
        rows: Range<usize>,
        depth: usize,
    ) {
        let (mut runs, mut count) = (Runs::new(pixels.width), 0);
        self.rows.clear();
        self.runs.reserve_exact((rows.len() * pixels.width).saturating_sub(self.runs.len()));
        for y in rows {
            let (firsts, starts) = runs.of_row::<L>(pixels, y);
            let row = count..count + firsts.len();
            self.runs.resize(self.runs.len().max(row.end), Measured::default());
            for (i, (firsts, batch)) in
                firsts.chunks(BATCH).zip(self.runs[row.clone()].chunks_mut(BATCH)).enumerate()
            {
                measurer.measure::<L>(firsts, &starts[i * BATCH..], depth, batch);
            }
            count = row.end;
            self.rows.push(row);
        }
    }

    fn add_to(&self, tree: &mut Tree) -> Result<()> {
        for row in &self.rows {
            tree.begin_row()?;
            with_lanes!(L => tree.add_runs::<L>(&self.runs[row.clone()]));
            tree.end_row();
        }
        Ok(())
    }
}
