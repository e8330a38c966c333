//! The executor that has the server run the plans. `wire::messages` says how a call goes.
//!
//! [`Served`] is one call's connection. [`replies`] receives what the server says, and [`copying`] moves the pixels
//! through a ring of shared memory, which [`rings`] keeps for the next call.

mod copying;
mod replies;
mod rings;

use crate::interface::{Executor, Images, Monitor};
use crate::pixels::{HostPixels, Pixels};
use admission::DeviceEstimate;
use base::error::{Error, Kind, Reason, Result, ensure};
use base::{Source, settings};
use plans::{Options, Outline, Progress, Report, Sequence};
use replies::{is_paused, noting_silence, out_of_turn, receive};
use rings::Held;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};
use wire::messages::{Reply, Request, Task, Welcome, device_variables};
use wire::{Connection, Greeting, Purpose};

/// A caller that could do the work itself waits for the server about as long as that would take, but at
/// least this long.
const LEAST_PATIENCE: Duration = Duration::from_millis(250);

/// One call's connection.
pub(crate) struct Served {
    connection: Connection,
    welcome: Welcome,
    /// How long the call may wait in the server's queues, or `None` if it must run however long that takes.
    patience: Option<Duration>,
}

pub(crate) fn not_ready() -> Error {
    Reason::ServerNotReady.into()
}

impl Served {
    /// Connects to the server. `own_time` is the nanoseconds that this process would take without it, for a call that is to
    /// run only if it pays. The error is `NoDevice` if no server is there that suits this process.
    pub fn open(own_time: Option<f64>) -> Result<Self> {
        let settings = settings::get();
        let patience =
            own_time.map(|time| Duration::from_nanos(time as u64).max(LEAST_PATIENCE).min(settings.timeout));
        let mut connection =
            Connection::to_server(&wire::address::socket(), patience.unwrap_or(settings.timeout))?;
        if is_paused() {
            return Err(Reason::ServerRecentTimeout.into());
        }
        // A server that wants no more of us says why before it closes, so a failure shows in what is read.
        let open = Request::Open { device: settings.device.clone(), waits: patience.is_none() };
        let _ = connection.send(&Greeting::new(Purpose::Call)).and_then(|()| connection.send(&open));
        match noting_silence(&connection, connection.receive::<Greeting>(1024, &|| Ok(()))) {
            Ok(greeting) if greeting.is_this_build() => {}
            Err(error) if error.kind != Kind::Invalid => return Err(error),
            _ => return Err(Reason::ServerOfAnotherBuild.into()),
        }
        let welcome = loop {
            match receive(&connection, &|| Ok(()))?.0 {
                Reply::Waiting => {}
                Reply::Welcome(welcome) => break welcome,
                _ => return Err(out_of_turn()),
            }
        };
        connection.patience = settings.timeout;
        Ok(Self { connection, welcome, patience })
    }

    /// The server's device, once that has started.
    pub fn device(&self) -> Result<DeviceEstimate> {
        let known = self.welcome.device.as_ref().ok_or_else(not_ready)?.estimate;
        let forced_schedule = settings::get().schedule.or(self.welcome.schedule);
        Ok(DeviceEstimate { forced_schedule, ..known })
    }

    /// The slowdown of a program that the server has built.
    pub fn slowdown(&self, program: &Source) -> Option<f64> {
        let (programs, key) = (&self.welcome.device.as_ref()?.programs, program.key());
        programs.iter().find(|built| built.0 == key).map(|built| built.1)
    }

    /// Whether the server could replace a driver in this process: it has the devices that this process's
    /// variables ask for, and the memory for these plans.
    pub fn suits(&self, outlines: &[Outline]) -> bool {
        let agree = |(own, its): (&Option<_>, _)| own == its || (own.is_none() && !self.welcome.is_on_demand);
        let has_devices = device_variables().iter().zip(&self.welcome.variables).all(agree);
        has_devices
            && self
                .welcome
                .device
                .as_ref()
                .is_none_or(|device| Outline::image_bytes(outlines) <= device.most_bytes)
    }

    /// Asks the server to get ready for calls like this one. No reply follows, and a failure to send is ignored.
    pub fn prepare(&self, sequence: Sequence, options: Options) {
        let _ = self.send(&Request::Prepare(Task { sequence, options }));
    }

    fn send(&self, request: &Request) -> Result<()> {
        noting_silence(&self.connection, self.connection.send(request))
    }

    /// Passes progress on to the monitor, until the server has something else to say.
    fn watch(&self, mut progress: Progress, monitor: Monitor<'_>) -> Result<(Reply, Option<OwnedFd>)> {
        let ask = |progress| if monitor(progress) { Ok(()) } else { Err(Reason::Cancelled.into()) };
        loop {
            match receive(&self.connection, &|| ask(progress))? {
                (Reply::Progress(now), _) => progress = now,
                (Reply::Waiting, _) => {}
                (Reply::Moved(_), _) => continue,
                other => return Ok(other),
            }
            ask(progress)?;
        }
    }
}

fn in_memory(pixels: Pixels) -> Result<HostPixels> {
    match pixels {
        Pixels::Host(pixels) => Ok(pixels),
        Pixels::Device(_) => Err(Error::invalid("the server cannot reach an image on this process's device")),
    }
}

// SAFETY: the download writes every piece of the output, and the server never has the images.
unsafe impl Executor for Served {
    fn run(
        &self,
        sequence: &Sequence,
        (inputs, output): Images,
        options: Options,
        monitor: Monitor<'_>,
    ) -> Result<Report> {
        let (began, shapes) = (Instant::now(), [sequence.inputs(), vec![sequence.output()]].concat());
        let images = inputs.into_iter().chain([output]).map(in_memory).collect::<Result<Vec<_>>>()?;
        let is_as_planned = images.len() == shapes.len()
            && images.iter().zip(&shapes).all(|(image, shape)| image.shape().has_layout_of(shape));
        ensure(is_as_planned, "the images are not the ones planned")?;
        let (output, inputs) = images.split_last().expect("there is an output");

        let (held, task) = (Held::take(), Task { sequence: sequence.clone(), options });
        self.send(&Request::Run { task, ring: held.as_ref().map(|held| held.id), patience: self.patience })?;
        let start = Progress { link: 0, rows_done: 0, rows: sequence.links()[0].plan.output().height };
        let mut held = match self.watch(start, monitor)? {
            (Reply::Ring(id), Some(file)) => Held::new(id, &file)?,
            (Reply::Ring(id), None) => held.filter(|held| held.id == id).ok_or_else(out_of_turn)?,
            (Reply::NotReady, _) => return Err(not_ready()),
            _ => return Err(out_of_turn()),
        };
        let slots = held.ring.slots_for(&shapes);
        copying::upload(&self.connection, (&mut held, slots), inputs, output, options.threads)?;
        let (Reply::Computed, _) = self.watch(start, monitor)? else { return Err(out_of_turn()) };
        copying::download(&self.connection, (&mut held, slots), output, options.threads)?;
        let (Reply::Done(report), _) = self.watch(start, monitor)? else { return Err(out_of_turn()) };
        held.keep();
        Ok(Report { is_served: true, elapsed: began.elapsed(), ..report })
    }
}
