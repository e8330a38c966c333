//! The client's half of moving pixels: copying between its images and the ring, on several threads.

use super::replies::{noting_silence, out_of_turn, receive};
use super::rings::Held;
use crate::pixels::HostPixels;
use base::error::{Error, Result};
use base::{lock, panics};
use pages::HUGE_PAGE;
use process::threads;
use std::sync::{Condvar, Mutex, PoisonError};
use wire::messages::{Reply, Request};
use wire::{Connection, Piece};

/// How far both sides have come with the pieces that go one way.
struct Flow<'a> {
    connection: &'a Connection,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The number of pieces that the server has moved.
    theirs: usize,
    /// The number of pieces that we have told the server we have moved.
    ours: usize,
    is_moved: Vec<bool>,
    /// Whether a thread is waiting for the server's next message, on behalf of all.
    is_listening: bool,
    failure: Option<Error>,
}

impl Flow<'_> {
    /// Waits until the server has moved `count` pieces.
    fn await_theirs(&self, count: usize) -> Result<()> {
        loop {
            let is_waiting =
                |state: &mut State| state.is_listening && state.theirs < count && state.failure.is_none();
            let mut state = self
                .changed
                .wait_while(lock(&self.state), is_waiting)
                .unwrap_or_else(PoisonError::into_inner);
            if state.failure.is_some() || state.theirs >= count {
                return state.failure.clone().map_or(Ok(()), Err);
            }
            state.is_listening = true;
            drop(state);
            let (Reply::Moved(theirs), _) = receive(self.connection, &|| Ok(()))? else {
                return Err(out_of_turn());
            };
            let mut state = lock(&self.state);
            (state.theirs, state.is_listening) = (theirs, false);
            self.changed.notify_all();
        }
    }

    /// Notes that we have moved a piece, and tells the server once all before it are moved too.
    fn report(&self, piece: usize) -> Result<()> {
        let mut state = lock(&self.state);
        state.is_moved[piece] = true;
        if piece > state.ours {
            return Ok(());
        }
        state.ours += state.is_moved[piece..].iter().take_while(|&&is_moved| is_moved).count();
        noting_silence(self.connection, self.connection.send(&Request::Moved(state.ours)))
    }
}

/// Has `copy` move each piece, once the server has moved `needed(piece)` of them. With 6 slots, for example, piece 6
/// of an upload needs the slot of piece 0, so `needed(6)` is 1. Threads that have no piece left then call `chore`
/// with each number below `chores`.
fn move_pieces(
    (connection, held, slots): (&Connection, &mut Held, usize),
    pieces: &[Piece],
    thread_limit: Option<usize>,
    needed: impl Fn(usize) -> usize + Sync,
    copy: impl Fn(&Piece, &mut [u8]) + Sync,
    (chores, chore): (usize, impl Fn(usize) + Sync),
) -> Result<()> {
    let state = Mutex::new(State { is_moved: vec![false; pieces.len()], ..State::default() });
    let (flow, ring) = (Flow { connection, state, changed: Condvar::new() }, &held.ring);
    let move_piece = |i: usize| {
        if (held.touched..slots).contains(&i) {
            ring.populate(i);
        }
        flow.await_theirs(needed(i))?;
        // SAFETY: a piece fits a slot, and the server has just left this slot to this piece.
        copy(&pieces[i], unsafe {
            std::slice::from_raw_parts_mut(ring.slot(i % slots), pieces[i].bytes.len())
        });
        flow.report(i)
    };
    // A thread takes about as long to start as a piece does to copy.
    let threads =
        threads::for_copying_now(thread_limit).min((pieces.len() + 2 * chores).div_ceil(3)).min(slots);
    threads::share_out(0..pieces.len() + chores, threads, |i| {
        if i >= pieces.len() {
            chore(i - pieces.len());
        } else if let Err(error) = panics::catch(|| move_piece(i)) {
            lock(&flow.state).failure.get_or_insert(error);
            flow.changed.notify_all();
        }
    });
    held.touched = held.touched.max(pieces.len().min(slots));
    lock(&flow.state).failure.take().map_or(Ok(()), Err)
}

/// Sends the inputs. While the server then computes, this faults in the output.
pub(super) fn upload(
    connection: &Connection,
    (held, slots): (&mut Held, usize),
    inputs: &[HostPixels],
    output: &HostPixels,
    thread_limit: Option<usize>,
) -> Result<()> {
    let shapes: Vec<_> = inputs.iter().map(|input| *input.shape()).collect();
    output.prefer_huge_pages();
    let pages: Vec<_> = output.pieces(0..output.shape().bytes(), HUGE_PAGE).collect();
    move_pieces(
        (connection, held, slots),
        &wire::pieces(&shapes),
        thread_limit,
        |piece| (piece + 1).saturating_sub(slots),
        |piece, slot| inputs[piece.image].read(piece.bytes.start, slot),
        (pages.len(), |page| output.touch(&pages[page])),
    )
}

pub(super) fn download(
    connection: &Connection,
    (held, slots): (&mut Held, usize),
    output: &HostPixels,
    thread_limit: Option<usize>,
) -> Result<()> {
    let write = |piece: &Piece, slot: &mut [u8]| output.write(piece.bytes.start, slot);
    move_pieces(
        (connection, held, slots),
        &wire::pieces(&[*output.shape()]),
        thread_limit,
        |piece| piece + 1,
        write,
        (0, |_| ()),
    )
}
