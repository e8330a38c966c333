//! Asking a server of any build for its status, or to end.

use crate::status::Figures;
use base::error::{Kind, Reason, Result};
use base::settings;
use std::path::Path;
use wire::{Connection, Greeting, Purpose};

pub struct Status {
    pub text: String,
    /// If it is not, our libraries do not use it.
    pub is_this_build: bool,
    pub build: String,
    /// Only a server of this build gives these.
    pub figures: Option<Figures>,
}

fn ask(socket: &Path, purpose: Purpose) -> Result<(Connection, Status)> {
    let connection = Connection::to_server(socket, settings::get().timeout)?;
    let _ = connection.send(&Greeting::new(purpose));
    let greeting: Greeting = connection.receive(1024, &|| Ok(()))?;
    let text = connection.receive(1 << 20, &|| Ok(())).ok().filter(|_| greeting.is_ours());
    let text = text.ok_or(Reason::ServerRefuses)?;
    Ok((
        connection,
        Status { text, is_this_build: greeting.is_this_build(), build: greeting.build, figures: None },
    ))
}

/// The error is `NoDevice` if this user has no server there.
pub fn status(socket: &Path) -> Result<Status> {
    let (connection, status) = ask(socket, Purpose::Status)?;
    let figures = status.is_this_build.then(|| connection.receive(1 << 20, &|| Ok(())).ok()).flatten();
    Ok(Status { figures, ..status })
}

/// Returns once the server has ended. The errors are those of [`status`].
pub fn stop(socket: &Path) -> Result<()> {
    match ask(socket, Purpose::Stop)?.0.receive_length(&|| Ok(())) {
        Err(error) if error.kind == Kind::Abandoned => Err(error),
        _ => Ok(()),
    }
}
