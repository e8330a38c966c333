//! One connection, from its greeting to its end. `wire::messages` says how a call goes.

use crate::call::Call;
use crate::client::Client;
use crate::gate::{Pass, TICK};
use crate::preparing::Preparer;
use crate::state::{Counted, State};
use crate::station::Station;
use crate::status::Figures;
use base::error::{Error, Kind, Reason, Result};
use base::settings::{self, DeviceChoice};
use base::{log, panics};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use wire::messages::{Reply, Request, Task, Welcome, device_variables};
use wire::{Connection, Greeting, Purpose};

/// Longer messages wait for memory before they are read.
const SHORT_MESSAGE_BYTES: usize = 1 << 20;

struct Session<'a> {
    state: &'static State,
    preparer: &'a Preparer,
    connection: Arc<Connection>,
    choice: DeviceChoice,
}

/// Serves one connection until it ends. The server's own greeting has been sent already.
pub(crate) fn attend(state: &'static State, preparer: &Preparer, connection: Connection) -> Result<()> {
    let greeting: Greeting = connection.receive(1024, &|| Ok(()))?;
    match greeting.purpose {
        Purpose::Status if greeting.is_ours() => {
            let figures = Figures::of(state);
            connection.send(&figures.text())?;
            if greeting.is_this_build() { connection.send(&figures) } else { Ok(()) }
        }
        Purpose::Stop if greeting.is_ours() => {
            let answered = connection.send(&std::process::id().to_string());
            // The client learns that we have ended when the process's end closes this.
            std::mem::forget(connection);
            state.life.end();
            answered
        }
        Purpose::Call if greeting.is_this_build() => {
            let Request::Open { device, waits } = connection.receive(SHORT_MESSAGE_BYTES, &|| Ok(()))? else {
                return Ok(());
            };
            let session = Session { state, preparer, connection: Arc::new(connection), choice: device };
            session.run(waits).or_else(|error| session.connection.send(&Reply::Refused(error)))
        }
        _ => Ok(()),
    }
}

impl Session<'_> {
    fn run(&self, waits: bool) -> Result<()> {
        let counts = &self.state.counts;
        if waits && self.state.devices.stations(&self.choice)?.is_none() {
            self.await_start()?;
        }
        let stations = self.state.devices.stations(&self.choice)?.unwrap_or_default();
        let station = stations.into_iter().min_by_key(|station| station.clients.load(SeqCst));
        let _counted = (station.map(|station| Counted::new(&station.clients)), Counted::new(&counts.clients));
        counts.clients_ever.fetch_add(1, SeqCst);
        let (device, schedule) = (station.map(Station::for_clients), settings::get().schedule);
        let (variables, is_on_demand) = (device_variables(), self.state.is_on_demand);
        self.connection.send(&Reply::Welcome(Welcome { device, schedule, variables, is_on_demand }))?;
        loop {
            // A client that only asks, and then goes another way, does not keep the server alive.
            let (request, _busy) = (self.next_request()?, self.state.life.busy());
            match (request, station) {
                ((Request::Prepare(task), memory), _) => self.preparer.order(&self.choice, task, memory),
                ((Request::Run { task, ring, patience }, memory), Some(station)) => {
                    self.answer(station, (task, memory), ring, patience)?
                }
                _ => return Err(Error::invalid("the client spoke out of turn")),
            }
        }
    }

    fn await_start(&self) -> Result<()> {
        let (state, choice, (starting, started)) = (self.state, self.choice.clone(), mpsc::channel::<()>());
        let start = move || {
            let _held = (starting, state.life.busy());
            state.devices.start(&choice);
        };
        let spawned = std::thread::Builder::new().name("magick-accel".into()).spawn(start);
        spawned.map_err(|error| Reason::NoThread.with(&[&error]))?;
        while started.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
            Client::new(&self.connection, None).keep_waiting()?;
        }
        Ok(())
    }

    fn next_request(&self) -> Result<(Request, Option<Pass<'static>>)> {
        let (length, _) = self.connection.receive_length(&|| Ok(()))?;
        let wait = || self.state.messages.enter(length, &|| self.connection.send(&Reply::Waiting));
        let memory = (length > SHORT_MESSAGE_BYTES).then(wait).transpose()?;
        Ok((self.connection.receive_rest(length, &|| Ok(()))?, memory))
    }

    /// Runs one call, and sends its result or a refusal. Fails if the connection should end.
    fn answer(
        &self,
        station: &'static Station,
        (task, memory): (Task, Option<Pass<'static>>),
        ring: Option<u64>,
        patience: Option<Duration>,
    ) -> Result<()> {
        // The patience is what the client would take alone. If all clients gave up they would share the cores, so
        // with four clients each waits four times as long.
        let sharing = self.state.counts.clients.load(SeqCst) as u32;
        let patience = patience.map(|alone| alone.saturating_mul(sharing).min(settings::get().timeout));
        let outcome = panics::catch(|| match Call::new(station, &task)? {
            call if patience.is_some() && !call.is_ready() => Ok(None),
            call => call.serve(&self.connection, &Client::new(&self.connection, patience), ring).map(Some),
        });
        let Some(outcome) = outcome.transpose() else {
            self.preparer.order(&self.choice, task, memory);
            return self.connection.send(&Reply::NotReady);
        };
        if settings::get().log {
            let client = self.connection.client.map_or(0, |client| client.as_raw_nonzero().get());
            match &outcome {
                Ok(report) => log::line(format_args!("a call of process {client} ran {report}")),
                Err(error) => log::line(format_args!("a call of process {client} declined: {error}")),
            }
        }
        let health = station.count(outcome.as_ref().err());
        let Err(error) = outcome else { return Ok(()) };
        let counts = &self.state.counts;
        if error.kind == Kind::Cancelled { &counts.cancelled } else { &counts.declined }.fetch_add(1, SeqCst);
        // A client that has only been silent has not cancelled, and must still get its result from the host.
        let refusal = match error.kind {
            Kind::Cancelled => Reason::ServerGaveUp.into(),
            _ => error,
        };
        let sent = self.connection.send(&Reply::Refused(refusal));
        health.inspect_err(|fault| self.state.life.end_for(fault.clone())).and(sent)
    }
}
