//! The other end of a connection, as a waiting call sees it.

use base::error::{Error, Reason, Result};
use std::sync::Arc;
use std::time::{Duration, Instant};
use wire::Connection;
use wire::messages::Reply;

/// The default has no connection. It is for a dry run, which no client waits for.
#[derive(Default)]
pub(crate) struct Client {
    connection: Option<Arc<Connection>>,
    /// When the client would rather do the work itself than go on queueing.
    impatient_at: Option<Instant>,
}

/// Turns an error of the connection into a cancellation. A client that is gone or silent must not be taken for a
/// fault of the device.
pub(crate) fn lost(_: Error) -> Error {
    Reason::Cancelled.into()
}

impl Client {
    pub fn new(connection: &Arc<Connection>, patience: Option<Duration>) -> Self {
        let impatient_at = patience.and_then(|patience| Instant::now().checked_add(patience));
        Self { connection: Some(connection.clone()), impatient_at }
    }

    /// Sends a reply, or fails if the client has cancelled. A waiting client sends nothing, so any news from it means
    /// that it has.
    pub fn tell(&self, reply: &Reply) -> Result<()> {
        match &self.connection {
            Some(connection) if connection.has_news() => Err(Reason::Cancelled.into()),
            Some(connection) => connection.send(reply).map_err(lost),
            None => Ok(()),
        }
    }

    pub fn keep_waiting(&self) -> Result<()> {
        if self.impatient_at.is_some_and(|then| Instant::now() >= then) {
            return Err(Reason::ServerBusy.into());
        }
        self.tell(&Reply::Waiting)
    }
}
