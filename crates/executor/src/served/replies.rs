//! Receiving the server's replies, and leaving a server alone that has gone silent.

use base::error::{Error, Kind, Reason, Result};
use process::PerProcess;
use std::os::fd::OwnedFd;
use std::time::Instant;
use wire::messages::Reply;
use wire::{Connection, Tick};

/// A server that was silent is left alone for this many times as long as we waited for it.
const PAUSE_AFTER_SILENCE: u32 = 4;

/// When the server may be asked again.
static PAUSED_UNTIL: PerProcess<Option<Instant>> = PerProcess::new();

/// Whether the server was silent so recently that it should not be asked.
pub(super) fn is_paused() -> bool {
    PAUSED_UNTIL.lock().is_some_and(|until| Instant::now() < until)
}

pub(super) fn out_of_turn() -> Error {
    Reason::ServerOutOfTurn.into()
}

/// Turns `Abandoned` into an ordinary failure. The server never has the caller's memory, so the caller may always
/// free it.
fn for_the_caller(error: Error) -> Error {
    if error.kind == Kind::Abandoned { error.with_kind(Kind::DeviceFailed) } else { error }
}

/// Passes on the outcome of a send or a receive. If the server did not answer, it is not asked again for a while.
pub(super) fn noting_silence<T>(connection: &Connection, outcome: Result<T>) -> Result<T> {
    if outcome.as_ref().is_err_and(|error| error.kind == Kind::Abandoned) {
        *PAUSED_UNTIL.lock() = Some(Instant::now() + PAUSE_AFTER_SILENCE * connection.patience);
    }
    outcome.map_err(for_the_caller)
}

/// The next reply, and any descriptor that came with it. A refusal becomes an error.
pub(super) fn receive(connection: &Connection, tick: Tick<'_>) -> Result<(Reply, Option<OwnedFd>)> {
    let (length, file) = noting_silence(connection, connection.receive_length(tick))?;
    match noting_silence(connection, connection.receive_rest(length, tick))? {
        Reply::Refused(error) => Err(for_the_caller(error)),
        reply => Ok((reply, file)),
    }
}
