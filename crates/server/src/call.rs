//! One sequence of plans on one device: waiting for room, taking the inputs, computing, and answering.

use crate::client::{Client, lost};
use crate::images::Images;
use crate::lanes::Demand;
use crate::readiness::Needs;
use crate::station::Station;
use crate::streaming::{Direction, stream};
use admission::Speed;
use base::error::{Kind, Result};
use base::settings;
use driver::DeviceKind;
use executor::{Executor, InProcess, Monitor};
use plans::{Options, Outline, Progress, Report, Sequence};
use process::watchdog;
use std::os::fd::AsFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use wire::Connection;
use wire::messages::{Reply, Task};

/// How long a dry run goes on once its last plan has made some rows.
const DRY_RUN_TIME: Duration = Duration::from_millis(300);

pub(crate) struct Call<'a> {
    station: &'static Station,
    sequence: &'a Sequence,
    options: Options,
    /// What each plan needs to have been compiled.
    needs: Vec<Needs>,
}

impl<'a> Call<'a> {
    pub fn new(station: &'static Station, Task { sequence, options: asked }: &'a Task) -> Result<Self> {
        let own = settings::get();
        let options = Options {
            threads: asked.threads.map(|threads| threads.max(1)),
            schedule: asked.schedule.or(own.schedule),
            memory: asked.memory.into_iter().chain(own.memory).min(),
            clears_buffers: true,
            ..*asked
        };
        let needs = sequence.plans().map(|plan| Needs::of(plan, station.device(), &options));
        Ok(Self { station, sequence, options, needs: needs.collect::<Result<_>>()? })
    }

    pub fn needs(&self) -> &[Needs] {
        &self.needs
    }

    pub fn is_ready(&self) -> bool {
        self.needs.iter().all(|needs| self.station.readiness.has(needs))
    }

    /// Runs the plans on images with any contents, so that their programs are compiled and their speed is measured. A
    /// long run is cut short, since no client can cancel it, and other plans wait behind it.
    pub fn dry_run(&self) -> Result<()> {
        let (nobody, demand) = (Client::default(), self.demand());
        self.build(&nobody)?;
        let _memory = self.station.lanes.memory(demand, &|| Ok(()))?;
        let images = Arc::new(Images::new(&self.station.context, self.sequence, &self.options)?);
        let (last, under_way) = (self.needs.len() - 1, OnceLock::new());
        let monitor = |now: Progress| {
            now.link < last
                || now.rows_done == 0
                || under_way.get_or_init(Instant::now).elapsed() < DRY_RUN_TIME
        };
        match self.compute(&images, demand, &nobody, &monitor) {
            Err(error) if error.kind != Kind::Cancelled => return Err(error),
            _ => self.note_ready(),
        }
        Ok(())
    }

    /// Does all of a call, up to the last reply. `ring` is the one that the client says it has.
    pub fn serve(&self, connection: &Arc<Connection>, client: &Client, ring: Option<u64>) -> Result<Report> {
        let (Station { context, lanes, rings, .. }, demand) = (self.station, self.demand());
        self.build(client)?;
        let _memory = lanes.memory(demand, &|| client.keep_waiting())?;
        let images = Arc::new(Images::new(context, self.sequence, &self.options)?);
        let (ring, file) = rings.take(context, ring, connection.client)?;
        connection.send_with(&Reply::Ring(ring.id), file.as_ref().map(AsFd::as_fd)).map_err(lost)?;
        drop(file);
        let ring = stream(Direction::Up, connection, ring, &images)?;
        let report =
            self.compute(&images, demand, client, &|now| client.tell(&Reply::Progress(now)).is_ok())?;
        client.tell(&Reply::Computed)?;
        let ring = stream(Direction::Down, connection, ring, &images)?;
        let _evicted = rings.keep(ring, connection.client);
        self.station.calls.fetch_add(1, SeqCst);
        connection.send(&Reply::Done(report.clone())).map_err(lost).map(|()| report)
    }

    fn note_ready(&self) {
        self.needs.iter().for_each(|needs| self.station.readiness.note(needs));
    }

    fn demand(&self) -> Demand {
        let (device, outlines) = (self.station.device(), self.sequence.outlines());
        let workers = self.options.threads.unwrap_or(usize::MAX).min(device.compute_units) as f64;
        let time = |(Outline { cost, .. }, needs): (&Outline, &Needs)| {
            let reference = if device.kind == DeviceKind::Cpu { cost.cpu / workers } else { cost.gpu };
            reference * Speed::of(&executor::estimate(device), &needs.program).expected()
        };
        let will_compile = device.compiles_at_launch() && !self.is_ready();
        let time =
            if will_compile { f64::INFINITY } else { outlines.iter().zip(&self.needs).map(time).sum() };
        Demand { bytes: Outline::image_bytes(&outlines), time }
    }

    /// Builds the programs that are missing. This comes before the call takes memory or a turn, so that no other call
    /// waits for the compiler.
    fn build(&self, client: &Client) -> Result<()> {
        for needs in self.needs.iter().filter(|needs| !self.station.readiness.has(needs)) {
            let Some(&(kernel, _)) = needs.launches.first() else { continue };
            let (context, program) = (self.station.context.clone(), needs.program.clone());
            let build = move |_: &_| context.programs.kernel(&program, kernel).map(drop);
            let built = watchdog::supervise(build, |_| _ = client.tell(&Reply::Waiting));
            if built.as_ref().is_err_and(|error| error.kind == Kind::Abandoned) {
                self.station.device().compiler().give_up(&needs.program);
            }
            built?;
        }
        Ok(())
    }

    fn compute(
        &self,
        images: &Arc<Images>,
        demand: Demand,
        client: &Client,
        monitor: Monitor<'_>,
    ) -> Result<Report> {
        let _turn = self.station.lanes.turn(demand, &|| client.keep_waiting())?;
        let executor = InProcess(self.station.context.clone());
        // SAFETY: nothing else uses the images meanwhile, and they leak below if need be.
        let outcome = executor.run(self.sequence, unsafe { images.pixels() }, self.options, monitor);
        match &outcome {
            Ok(_) => self.note_ready(),
            Err(error) if error.kind == Kind::Abandoned => std::mem::forget(images.clone()),
            Err(_) => {}
        }
        outcome
    }
}
