//! The server's half of moving pixels: between the ring and its own copies of the images.

use crate::client::lost;
use crate::images::{Image, Images};
use crate::rings::PinnedRing;
use base::error::{Kind, Result, ensure};
use driver::Event;
use process::watchdog::{self, Watch};
use std::sync::Arc;
use wire::messages::{Reply, Request};
use wire::{Connection, Piece};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    /// The inputs come from the client.
    Up,
    Down,
}

struct Stream<'a> {
    direction: Direction,
    connection: &'a Connection,
    ring: &'a PinnedRing,
    slots: usize,
    images: &'a [Image],
    pieces: Vec<Piece>,
    watch: &'a Watch,
}

/// Moves every piece that goes one way. Both sides are done with the ring when this returns it.
pub(crate) fn stream(
    direction: Direction,
    connection: &Arc<Connection>,
    ring: PinnedRing,
    images: &Arc<Images>,
) -> Result<PinnedRing> {
    let (connection, all) = (connection.clone(), images.clone());
    let task = move |watch: &Watch| {
        let last = all.images.len() - 1;
        let going = if direction == Direction::Up { 0..last } else { last..last + 1 };
        let (images, pieces) = (&all.images[going.clone()], wire::pieces(&all.shapes[going]));
        let slots = ring.parts().0.slots_for(&all.shapes);
        match (Stream { direction, connection: &connection, ring: &ring, slots, images, pieces, watch }).run()
        {
            Err(error) if ring.parts().1.queue().finish().is_err() => {
                std::mem::forget((ring, all));
                Err(error.with_kind(Kind::Abandoned))
            }
            outcome => outcome.map(|()| ring),
        }
    };
    watchdog::supervise(task, |_| ())
}

impl Stream<'_> {
    fn run(&self) -> Result<()> {
        let (count, slots) = (self.pieces.len(), self.slots);
        // In an upload, we can move only the pieces that the client has put in. In a download, we may be a whole ring
        // ahead of it.
        let lead = if self.direction == Direction::Up { 0 } else { slots };
        let (mut ours, mut theirs) = (0, 0);
        while ours < count {
            // Waiting for the device once for several pieces is quicker, but the client must not run dry.
            let end = count.min(ours + slots.div_ceil(8));
            while theirs + lead <= ours || (theirs + lead < end && self.connection.has_news()) {
                theirs = self.hear(theirs)?;
            }
            let batch = ours..end.min(theirs + lead);
            let events = batch.clone().map(|piece| self.begin(piece)).collect::<Result<Vec<_>>>()?;
            events.iter().rev().flatten().try_for_each(Event::wait)?;
            ours = batch.end;
            self.connection.send(&Reply::Moved(ours)).map_err(lost)?;
            self.watch.beat()?;
        }
        while theirs < count {
            theirs = self.hear(theirs)?;
        }
        Ok(())
    }

    /// The client's next count of the pieces that it has moved.
    fn hear(&self, before: usize) -> Result<usize> {
        let request = self.connection.receive(16, &|| self.watch.beat()).map_err(lost)?;
        let moved = if let Request::Moved(moved) = request { moved } else { 0 };
        ensure(before < moved && moved <= self.pieces.len(), "the client spoke out of turn").map(|()| moved)
    }

    /// Starts to move a piece, and returns the event to wait for. With `None`, the piece has been moved already.
    fn begin(&self, piece: usize) -> Result<Option<Event>> {
        let (Piece { image, bytes }, (ring, pinned)) = (&self.pieces[piece], self.ring.parts());
        let (slot, queue, is_up) =
            (ring.slot(piece % self.slots), pinned.queue(), self.direction == Direction::Up);
        // SAFETY: a piece fits its slot and its image, and the queue has finished before either is freed.
        // A client that writes to the slot meanwhile spoils only its own pixels.
        unsafe {
            match &self.images[*image] {
                Image::Device(to) if is_up => {
                    queue.write(to.buffer(), bytes.start, slot, bytes.len()).map(Some)
                }
                Image::Device(from) => queue.read(from.buffer(), bytes.start, slot, bytes.len()).map(Some),
                Image::Memory(buffer) => {
                    let slot = std::slice::from_raw_parts_mut(slot, bytes.len());
                    if is_up {
                        buffer.pixels().write(bytes.start, slot)
                    } else {
                        buffer.pixels().read(bytes.start, slot)
                    }
                    Ok(None)
                }
            }
        }
    }
}
