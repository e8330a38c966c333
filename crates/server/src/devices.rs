//! The server's devices, which start when a call first needs them.

use crate::station::Station;
use base::error::{Error, Reason, Result};
use base::settings::{self, DeviceChoice};
use driver::{Device, env, icd};
use std::sync::{Arc, OnceLock};

pub(crate) struct Devices {
    budget: Option<usize>,
    /// The devices that the server's own settings allow, once the driver has been loaded.
    found: OnceLock<Result<Vec<Found>>>,
}

struct Found {
    device: Arc<Device>,
    station: OnceLock<Result<&'static Station>>,
}

fn none_fits(choice: &DeviceChoice) -> Error {
    Error::from(match choice.names_opencl() {
        true => Reason::ServerLacksDevice,
        false => Reason::ServerLacksGpu,
    })
}

impl Devices {
    pub fn new(budget: Option<usize>) -> Self {
        Self { budget, found: OnceLock::new() }
    }

    /// The devices that a client with this choice may be given: the best one, and those of its class. This is
    /// `None` until the driver has been loaded.
    fn candidates(&self, choice: &DeviceChoice) -> Option<Result<Vec<&Found>>> {
        // A client that names no device gets the one that the server's settings name, or else a GPU.
        let choice = if *choice == DeviceChoice::Best { &settings::get().device } else { choice };
        if *choice == DeviceChoice::Builtin || (*choice == DeviceChoice::Best && !icd::may_offer_a_gpu()) {
            return Some(Err(none_fits(choice)));
        }
        Some(self.found.get()?.as_ref().map_err(Error::clone).and_then(|found| {
            let fitting = || found.iter().filter(|found| found.device.matches(choice));
            let best = fitting().map(|found| found.device.class()).max();
            let best = best.ok_or(none_fits(choice))?;
            Ok(fitting().filter(|found| found.device.class() == best).collect())
        }))
    }

    /// The stations for a choice, the largest first, or `None` if they have not all been started.
    pub fn stations(&self, choice: &DeviceChoice) -> Result<Option<Vec<&'static Station>>> {
        let Some(candidates) = self.candidates(choice).transpose()? else { return Ok(None) };
        let started: Option<Vec<_>> = candidates.iter().map(|found| found.station.get()).collect();
        let Some(started) = started else { return Ok(None) };
        let mut stations: Vec<_> = started.iter().copied().flatten().copied().collect();
        stations.sort_by_key(|station| std::cmp::Reverse(station.device().rank()));
        if stations.is_empty() { started[0].clone().map(|_| None) } else { Ok(Some(stations)) }
    }

    /// Starts the stations for a choice. [`Self::stations`] then has them, or the reason why not.
    pub fn start(&self, choice: &DeviceChoice) {
        self.found.get_or_init(|| {
            let own = &settings::get().device;
            let allowed = env::devices()?
                .into_iter()
                .filter(|device| *own == DeviceChoice::Best || device.matches(own));
            Ok(allowed.map(|device| Found { device, station: OnceLock::new() }).collect())
        });
        for Found { device, station } in self.candidates(choice).into_iter().flatten().flatten() {
            station.get_or_init(|| Ok(Station::open(env::context_on(device.clone())?, self.budget)));
        }
    }

    /// Every station that has started, and why any other has not.
    pub fn all(&self) -> Vec<Result<&'static Station>> {
        match self.found.get() {
            Some(Ok(found)) => found.iter().filter_map(|found| found.station.get().cloned()).collect(),
            Some(Err(error)) => vec![Err(error.clone())],
            None => Vec::new(),
        }
    }
}
