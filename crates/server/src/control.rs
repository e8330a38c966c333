//! Asking a server of any build for its status, or to end.

use base::error::{Kind, Reason, Result};
use base::settings;
use std::path::Path;
use wire::{Connection, Greeting, Purpose};

pub struct Status {
    pub text: String,
    /// If it is not, our libraries do not use it.
    pub is_this_build: bool,
}

fn ask(socket: &Path, purpose: Purpose) -> Result<(Connection, Status)> {
    let connection = Connection::to_server(socket, settings::get().timeout)?;
    let _ = connection.send(&Greeting::new(purpose));
    let greeting: Greeting = connection.receive(1024, &|| Ok(()))?;
    let text = connection.receive(1 << 20, &|| Ok(())).ok().filter(|_| greeting.is_ours());
    let text = text.ok_or(Reason::ServerRefuses)?;
    Ok((connection, Status { text, is_this_build: greeting.is_this_build() }))
}

/// The error is `NoDevice` if this user has no server there.
pub fn status(socket: &Path) -> Result<Status> {
    ask(socket, Purpose::Status).map(|answer| answer.1)
}

/// Returns once the server has ended. The errors are those of [`status`].
pub fn stop(socket: &Path) -> Result<()> {
    match ask(socket, Purpose::Stop)?.0.receive_length(&|| Ok(())) {
        Err(error) if error.kind == Kind::Abandoned => Err(error),
        _ => Ok(()),
    }
}
