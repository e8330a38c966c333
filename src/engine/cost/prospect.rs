//! What is known of the device without loading OpenCL: the last start-up's record, or else a guess.

use super::ledger::DEVICES;
use super::rates::{self, MS, Rates};
use crate::error::{Error, Result};
use crate::opencl::{Compiler, Context, Device, DeviceKind, env};
use crate::settings::{self, DeviceChoice, Schedule};
use once_cell::race::OnceBox;
use std::path::Path;
use std::sync::Arc;
use std::time::{Instant, SystemTime};
use xxhash_rust::xxh3::xxh3_64;

/// A start-up that takes this long to fail is not tried again for [`FAILURE_SECONDS`].
const SLOW_FAILURE: f64 = 20.0 * MS;
const FAILURE_SECONDS: u64 = 3600;

/// The variables that change which devices the loader and the drivers show.
const VARIABLES: [&str; 4] =
    ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_DYLIB_PATH", "CUDA_VISIBLE_DEVICES"];
const GPU_NODES: [&str; 4] = ["/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/dri/renderD128"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prospect {
    pub is_cpu: bool,
    pub compute_units: usize,
    pub memory: usize,
    pub compiler: Compiler,
    /// Finding the device and making a context.
    pub start_up: f64,
}

#[derive(Debug, PartialEq)]
enum Record {
    Started(Prospect),
    /// Seconds since 1970.
    FailedAt(u64),
}

/// The facts that cost only microseconds to learn.
pub struct Surroundings {
    /// Stands for all that decides which device is chosen, since machines may share a cache.
    key: u64,
    suggest_a_gpu: bool,
    /// The cores that this process may use.
    pub cores: usize,
    /// Whether OpenMP pins each of the host's threads. `cores` is then only the caller's share.
    pub openmp_binds: bool,
}

pub fn surroundings() -> &'static Surroundings {
    static SURROUNDINGS: OnceBox<Surroundings> = OnceBox::new();
    SURROUNDINGS.get_or_init(|| {
        let (choice, variables) = (&settings::get().device, VARIABLES.map(std::env::var_os));
        let vendors = variables[0].clone().unwrap_or("/etc/OpenCL/vendors".into());
        let entries = std::fs::read_dir(vendors).into_iter().flatten().flatten();
        let mut drivers: Vec<String> =
            entries.map(|entry| entry.file_name().to_string_lossy().into()).collect();
        drivers.sort();
        let nodes = GPU_NODES.map(|node| Path::new(node).exists());
        let only_pocl = !drivers.is_empty() && drivers.iter().all(|name| name.contains("pocl"));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Box::new(Surroundings {
            key: xxh3_64(format!("{choice:?} {variables:?} {drivers:?} {nodes:?}").as_bytes()),
            suggest_a_gpu: match choice {
                DeviceChoice::Gpu => true,
                DeviceChoice::Cpu => false,
                _ => nodes.contains(&true) && (!only_pocl || variables[1].is_some()),
            },
            cores,
            openmp_binds: ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"]
                .iter()
                .any(|name| std::env::var_os(name).is_some_and(|value| !value.eq_ignore_ascii_case("false"))),
        })
    })
}

impl Prospect {
    pub fn of(device: &Device, start_up: f64) -> Self {
        let Device { kind, compute_units, memory, .. } = *device;
        Self {
            is_cpu: kind == DeviceKind::Cpu,
            compute_units,
            memory,
            compiler: Compiler::of(device),
            start_up,
        }
    }

    /// The device that a start-up would find.
    pub fn expected() -> Result<Self> {
        static KNOWN: OnceBox<Prospect> = OnceBox::new();
        if let Some(known) = KNOWN.get() {
            return Ok(*known);
        }
        // Without a record each call looks again, so that a running service notices `magick-accel warm`.
        match Record::read() {
            Some(Record::Started(device)) => Ok(*KNOWN.get_or_init(|| Box::new(device))),
            Some(Record::FailedAt(then)) if now().abs_diff(then) < FAILURE_SECONDS => Err(Error::no_device(
                "the device failed to start within the last hour; run `magick-accel doctor`",
            )),
            _ => Ok(Self::guess()),
        }
    }

    fn guess() -> Self {
        let Surroundings { key, suggest_a_gpu, cores, .. } = *surroundings();
        Self {
            is_cpu: !suggest_a_gpu,
            compute_units: if suggest_a_gpu { rates::GPU_COMPUTE_UNITS } else { cores },
            memory: 0,
            compiler: Compiler { identity: key, fp64: true, exact_division: true },
            start_up: if suggest_a_gpu { rates::GPU.start_up } else { rates::CPU.start_up },
        }
    }

    pub fn rates(&self) -> &'static Rates {
        if self.is_cpu { &rates::CPU } else { &rates::GPU }
    }

    pub fn schedule(&self) -> Schedule {
        settings::get().schedule.unwrap_or(if self.is_cpu { Schedule::Cpu } else { Schedule::Gpu })
    }

    /// The record that follows `old`, unless that is near enough. A start-up on a busy machine may be
    /// many times too slow, so neither time counts for more than twice the other.
    fn following(self, old: Option<Record>) -> Option<Self> {
        match old {
            Some(Record::Started(old)) if old == Self { start_up: old.start_up, ..self } => {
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
        Self::parse(&DEVICES.get(&surroundings().key.to_string())?)
    }

    fn write(&self) {
        DEVICES.set(&surroundings().key.to_string(), &self.text());
    }

    fn text(&self) -> String {
        match *self {
            Self::FailedAt(time) => time.to_string(),
            Self::Started(Prospect { is_cpu, compute_units, memory, compiler, start_up }) => {
                let [is_cpu, fp64, division] = [is_cpu, compiler.fp64, compiler.exact_division].map(u8::from);
                format!(
                    "{is_cpu} {compute_units} {memory} {} {fp64} {division} {start_up:.0}",
                    compiler.identity
                )
            }
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let numbers: Vec<u64> = text.split(' ').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        match numbers[..] {
            [time] => Some(Self::FailedAt(time)),
            [is_cpu, units @ 1..=u64::MAX, memory, identity, fp64, division, start_up] => {
                Some(Self::Started(Prospect {
                    is_cpu: is_cpu != 0,
                    compute_units: units as usize,
                    memory: memory as usize,
                    compiler: Compiler { identity, fp64: fp64 != 0, exact_division: division != 0 },
                    start_up: start_up as f64,
                }))
            }
            _ => None,
        }
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// [`env::context`], which also records the device and its start-up time for later processes.
pub fn start() -> Result<Arc<Context>> {
    // If the program has listed the devices, or chosen one, this start-up is not a typical one.
    let began = env::is_untouched().then(Instant::now);
    let context = env::context()?;
    let measured = began.map(|began| Prospect::of(&context.device, began.elapsed().as_nanos() as f64));
    if let Some(device) = measured.and_then(|device| device.following(Record::read())) {
        Record::Started(device).write();
    }
    Ok(context)
}

/// [`start`], which also spares later processes the wait for a driver that fails slowly.
pub fn start_or_note_failure() -> Result<Arc<Context>> {
    let began = env::is_untouched().then(Instant::now);
    start().inspect_err(|_| {
        if began.is_some_and(|began| began.elapsed().as_nanos() as f64 > SLOW_FAILURE) {
            Record::FailedAt(now()).write();
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn starting_in(ms: f64) -> Prospect {
        Prospect { start_up: ms * MS, ..Prospect::guess() }
    }

    #[test]
    fn one_slow_start_up_does_not_spoil_the_record() {
        let next = |old, new| starting_in(new).following(Some(Record::Started(starting_in(old))));
        assert_eq!(next(100.0, 5000.0), Some(starting_in(150.0)));
        assert_eq!(next(5000.0, 100.0), Some(starting_in(150.0)));
        assert_eq!(next(100.0, 110.0), None);
        let other = Prospect { compute_units: 999, ..starting_in(5000.0) };
        assert_eq!(other.following(Some(Record::Started(starting_in(100.0)))), Some(other));
    }

    #[test]
    fn records_read_back_and_damaged_ones_stay_harmless() {
        let mut random = fastrand::Rng::with_seed(1);
        for record in [Record::Started(starting_in(70.0)), Record::FailedAt(12)] {
            let text = record.text();
            assert_eq!(Record::parse(&text), Some(record));
            for _ in 0..2000 {
                let mut damaged = text.clone();
                let at = random.usize(..text.len());
                damaged.replace_range(
                    at..=at,
                    random.choice(["", " ", "0", "-", "NaN", "99999999999"]).unwrap(),
                );
                if let Some(Record::Started(device)) = Record::parse(&damaged) {
                    assert!(device.compute_units > 0 && (0.0..f64::INFINITY).contains(&device.start_up));
                }
            }
        }
    }
}
