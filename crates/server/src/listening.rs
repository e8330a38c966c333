//! The server's main thread, which takes connections until it is time to end.

use crate::life::Life;
use crate::preparing::Preparer;
use crate::session;
use crate::socket::SocketFile;
use crate::state::{Config, Counted, State};
use base::error::{Error, Reason};
use base::limits::MAX_CONNECTIONS;
use base::{panics, settings};
use driver::env;
use rustix::event::{PollFd, PollFlags, Timespec};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};
use wire::messages::Reply;
use wire::{Connection, Greeting, Purpose};

/// A client is given up on after this much silence, or after the driver's timeout if that is longer.
const LEAST_PATIENCE: Duration = Duration::from_secs(15);

/// The calls in progress have this long to finish when the server ends.
const GRACE: Duration = Duration::from_secs(2);

/// Serves until it is time to end. Threads may still be inside the driver then, so the caller should end
/// the process without running its exit handlers. `file` is the socket's file, or `None` if systemd owns it.
pub fn serve(listener: UnixListener, file: Option<SocketFile>, config: &Config) -> Result<(), String> {
    env::check_enabled().map_err(|error| error.to_string())?;
    let set_up = || {
        listener.set_nonblocking(true)?;
        let state: &State = Box::leak(Box::new(State::new(Life::new()?, config)));
        std::io::Result::Ok((state, &*Box::leak(Box::new(Preparer::start(state)?))))
    };
    let (state, preparer) = set_up().map_err(|error| format!("the server cannot start: {error}"))?;
    let nap = config.idle.map_or(Duration::MAX, |idle| idle / 4).min(Duration::from_secs(1));
    let is_needed = || config.idle.zip(state.life.idle_for()).is_none_or(|(most, idle)| idle < most);
    // Nobody can reach a server whose socket has been removed.
    while is_needed() && file.as_ref().is_none_or(SocketFile::is_in_place) {
        let mut sources = [
            PollFd::new(&listener, PollFlags::IN),
            PollFd::from_borrowed_fd(state.life.ending(), PollFlags::IN),
        ];
        let _ = rustix::event::poll(&mut sources, Timespec::try_from(nap).ok().as_ref());
        match sources.map(|source| !source.revents().is_empty()) {
            [_, true] => break,
            [true, _] => match listener.accept() {
                Ok((socket, _)) => _ = admit(state, preparer, socket),
                // Descriptors or memory have run out, which time may cure.
                Err(_) => std::thread::sleep(Duration::from_millis(5)),
            },
            _ => {}
        }
    }
    drop((file, listener));
    let ending = Instant::now();
    while state.counts.clients.load(SeqCst) > 0 && state.life.fault().is_none() && ending.elapsed() < GRACE {
        std::thread::sleep(Duration::from_millis(5));
    }
    state
        .life
        .fault()
        .map_or(Ok(()), |fault| Err(format!("the server ends, since its driver has failed: {fault}")))
}

/// Gives a connection a thread, or tells the client why not. A new socket's buffer has room for those messages, so
/// this never waits.
fn admit(state: &'static State, preparer: &'static Preparer, socket: UnixStream) -> Result<(), Error> {
    let (connection, is_own) =
        Connection::from_client(socket.into(), settings::get().timeout.max(LEAST_PATIENCE))?;
    connection.send(&Greeting::new(Purpose::Call))?;
    if !is_own {
        return connection.send(&Reply::Refused(Reason::ServerOfAnotherUser.into()));
    }
    if state.counts.connections.load(SeqCst) >= MAX_CONNECTIONS {
        return connection.send(&Reply::Refused(Reason::ServerConnectionsFull.into()));
    }
    let counted = Counted::new(&state.counts.connections);
    let _ = std::thread::Builder::new().name("magick-accel".into()).spawn(move || {
        let _ = panics::catch(|| session::attend(state, preparer, connection));
        drop(counted);
    });
    Ok(())
}
