//! What is known of the device without loading OpenCL: the last start-up's record, or else a guess.

use crate::measured::Measured;
use crate::rates::{self, MS, Rates};
use crate::surroundings::{Surroundings, surroundings};
use base::Source;
use base::error::{Error, Result};
use base::settings::{self, Precision, Schedule};
use cache::{Compiler, Table, now};
use once_cell::race::OnceBox;
use plans::Outline;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// What happened at the last start-up in each set of surroundings.
const RECORDS: Table<Record> = Table::new("devices.table");

/// A start-up that takes this long to fail is not tried again for [`FAILURE_SECONDS`].
const SLOW_FAILURE: f64 = 20.0 * MS;
const FAILURE_SECONDS: u64 = 3600;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceEstimate {
    pub is_cpu: bool,
    pub compute_units: usize,
    pub is_software_renderer: bool,
    pub compiler: Compiler,
    /// The time that it takes to find the device and make a context.
    pub start_up: f64,
    /// This belongs to the caller, and so is not part of a record.
    #[serde(skip, default = "own_schedule")]
    pub forced_schedule: Option<Schedule>,
}

fn own_schedule() -> Option<Schedule> {
    settings::get().schedule
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Record {
    /// Both times are in seconds since 1970.
    Started(DeviceEstimate, u64),
    FailedAt(u64),
}

impl DeviceEstimate {
    /// The device that a start-up would find.
    pub fn expected() -> Result<Self> {
        static KNOWN: OnceBox<(DeviceEstimate, u64)> = OnceBox::new();
        if let Some(&(known, at)) = KNOWN.get() {
            return Ok(known.faded(at));
        }
        // Without a record each call looks again, so that a running service notices `magick-accel warm`.
        match Record::read() {
            Some(Record::Started(device, at)) => {
                let _ = KNOWN.set(Box::new((device, at)));
                Ok(device.faded(at))
            }
            Some(Record::FailedAt(then)) if now().abs_diff(then) < FAILURE_SECONDS => Err(Error::no_device(
                "the device failed to start within the last hour; run `magick-accel doctor`",
            )),
            _ => Ok(Self::guess()),
        }
    }

    /// Tells later processes of this device, which has just been started.
    pub fn record(self) {
        if let Some(device) = self.following(Record::read()) {
            Record::Started(device, now()).write();
        }
    }

    /// Spares later processes the wait for a driver that fails slowly.
    pub fn record_failure(after: Duration) {
        if after.as_nanos() as f64 > SLOW_FAILURE {
            Record::FailedAt(now()).write();
        }
    }

    /// What stands for a device when work runs on plain threads.
    pub fn of_threads() -> Self {
        let compiler = Compiler { identity: 0, fp64: true, exact_division: true };
        Self { is_cpu: true, compute_units: surroundings().cores, compiler, start_up: 0.0, ..Self::guess() }
    }

    pub(crate) fn guess() -> Self {
        let Surroundings { key, suggest_a_gpu, cores, .. } = *surroundings();
        Self {
            is_cpu: !suggest_a_gpu,
            compute_units: if suggest_a_gpu { rates::GPU_COMPUTE_UNITS } else { cores },
            is_software_renderer: false,
            compiler: Compiler { identity: key, fp64: true, exact_division: true },
            start_up: if suggest_a_gpu { rates::GPU.start_up } else { rates::CPU.start_up },
            forced_schedule: own_schedule(),
        }
    }

    /// The estimate as it is to be believed now, if its start-up was timed `at` some earlier second.
    fn faded(self, at: u64) -> Self {
        Self { start_up: Measured { value: self.start_up, at }.faded(self.rates().start_up), ..self }
    }

    /// The program that a plan runs on this device.
    pub fn program(&self, outline: &Outline, wanted: Precision) -> Result<Source> {
        Ok(outline.program.clone().source(outline.precision(wanted, self.compiler.fp64)?, self.schedule()))
    }

    /// The programs of several plans, each once.
    pub fn programs(&self, outlines: &[Outline], wanted: Precision) -> Result<Vec<Source>> {
        let mut programs = Vec::new();
        for outline in outlines {
            let program = self.program(outline, wanted)?;
            if !programs.contains(&program) {
                programs.push(program);
            }
        }
        Ok(programs)
    }

    pub(crate) fn rates(&self) -> &'static Rates {
        if self.is_cpu { &rates::CPU } else { &rates::GPU }
    }

    pub(crate) fn schedule(&self) -> Schedule {
        Schedule::for_device(self.is_cpu, self.forced_schedule)
    }

    /// The record that should follow `old`, unless that is near enough. A start-up on a busy machine may
    /// be many times too slow, so neither time counts for more than twice the other.
    fn following(self, old: Option<Record>) -> Option<Self> {
        match old {
            Some(Record::Started(old, at)) if old == Self { start_up: old.start_up, ..self } => {
                let old = old.faded(at);
                let most = 2.0 * self.start_up.min(old.start_up);
                let start_up = self.start_up.min(most).midpoint(old.start_up.min(most));
                ((start_up - old.start_up).abs() > 0.1 * old.start_up).then_some(Self { start_up, ..self })
            }
            _ => Some(self),
        }
    }
}

impl Record {
    fn read() -> Option<Self> {
        RECORDS.get(&surroundings().key.to_string()).filter(Self::is_possible)
    }

    fn is_possible(&self) -> bool {
        match self {
            Self::Started(device, _) => device.compute_units > 0 && device.start_up >= 0.0,
            Self::FailedAt(_) => true,
        }
    }

    fn write(&self) {
        RECORDS.set(&surroundings().key.to_string(), self);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn starting_in(ms: f64) -> DeviceEstimate {
        DeviceEstimate { start_up: ms * MS, ..DeviceEstimate::guess() }
    }

    #[test]
    fn one_slow_start_up_does_not_spoil_the_record() {
        let next = |old, new| starting_in(new).following(Some(Record::Started(starting_in(old), now())));
        let rounded = |device: Option<DeviceEstimate>| device.map(|device| (device.start_up / MS).round());
        assert_eq!(rounded(next(100.0, 5000.0)), Some(150.0));
        assert_eq!(rounded(next(5000.0, 100.0)), Some(150.0));
        assert!(starting_in(5000.0).faded(now() - 86_400).start_up < 1.01 * DeviceEstimate::guess().start_up);
        assert_eq!(next(100.0, 110.0), None);
        let other = DeviceEstimate { compute_units: 999, ..starting_in(5000.0) };
        assert_eq!(other.following(Some(Record::Started(starting_in(100.0), now()))), Some(other));
    }

    #[test]
    fn records_read_back_and_damaged_ones_stay_harmless() {
        let parse = |text: &str| serde_json::from_str(text).ok().filter(Record::is_possible);
        let mut random = fastrand::Rng::with_seed(1);
        for record in [Record::Started(starting_in(70.0), 12), Record::FailedAt(12)] {
            let text = serde_json::to_string(&record).unwrap();
            assert_eq!(parse(&text), Some(record));
            for _ in 0..2000 {
                let mut damaged = text.clone();
                let at = random.usize(..text.len());
                damaged.replace_range(
                    at..=at,
                    random.choice(["", " ", "0", "-", "NaN", "99999999999"]).unwrap(),
                );
                if let Some(Record::Started(device, _)) = parse(&damaged) {
                    assert!(device.compute_units > 0 && (0.0..f64::INFINITY).contains(&device.start_up));
                }
            }
        }
    }
}
