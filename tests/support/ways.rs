//! The ways that a call can take: the built-in device on each instruction set, and an OpenCL device on each schedule, in
//! the process and through a server.

use super::hosts::Host;
use super::server::Server;
use base::settings::InstructionSet;
use std::ffi::OsString;
use std::fmt;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, Weak};

/// Drivers have caches of their own, and filling ours makes PoCL compile everything twice.
const NO_CACHE: (&str, &str) = ("MAGICK_ACCEL_CACHE", "/dev/null/none");

/// With these variables no driver can be loaded.
pub const NO_OPENCL: [(&str, &str); 2] = [("OCL_ICD_VENDORS", "/none"), ("OCL_ICD_FILENAMES", "")];

/// Cuts even a small image into bands.
pub const LOW_BANDS: (&str, &str) = ("MAGICK_ACCEL_TEST_SLAB_ROWS", "11");

pub const BUILTIN: &str = " ran on the built-in device (";

/// The setting that names an OpenCL device: `TEST_DEVICE`, or else the best. Every device's version has this word.
pub fn opencl() -> (&'static str, &'static str) {
    static DEVICE: LazyLock<String> =
        LazyLock::new(|| std::env::var("TEST_DEVICE").unwrap_or("opencl".into()));
    ("MAGICK_ACCEL_DEVICE", &DEVICE)
}

/// The setting that gives the built-in device the instruction set that every processor has. Its estimates are then the
/// same on every machine.
pub fn baseline() -> (&'static str, &'static str) {
    ("MAGICK_ACCEL_TEST_INSTRUCTIONS", InstructionSet::Baseline.name())
}

#[derive(Clone)]
pub enum Way {
    Builtin(&'static str),
    OpenCl { schedule: &'static str, server: Option<Arc<Server>> },
}

/// Those of `all` that a variable lists, if it is set.
fn listed(variable: &str, all: &[&'static str]) -> Option<Vec<&'static str>> {
    let listed = std::env::var(variable).ok()?;
    let is_known = listed.split_whitespace().all(|word| all.contains(&word));
    assert!(is_known && !listed.trim().is_empty(), "{variable} takes some of {all:?}");
    Some(all.iter().copied().filter(|&word| listed.split_whitespace().any(|it| it == word)).collect())
}

/// The built-in device with the processor's best instructions, which users get by default; the same with each older
/// instruction set; an OpenCL device; and those of the last two that [`is_worth_taking`] in the current test.
const WAYS: [&str; 4] = ["default", "older", "opencl", "slow"];
const SCHEDULES: [&str; 2] = ["cpu", "gpu"];

/// Whether one of the slow ways runs code in the current test that no other way or test does. The test harness names
/// its threads after their tests.
fn is_worth_taking(way: &str) -> bool {
    const WITHOUT_KERNELS: [&str; 4] = ["colour::icc::", "compare::", "drawing::", "tone::stack::"];
    let is_in = |group: &str| std::thread::current().name().is_some_and(|test| test.starts_with(group));
    // The tests across operations are about what surrounds a kernel, which is the same code for every instruction set.
    !WITHOUT_KERNELS.into_iter().any(is_in) && (way == "opencl" || !is_in("across::"))
}

/// Whether `TEST_WAYS` asks for this one of [`WAYS`]. Without the variable, only the default way is tested.
fn tests(way: &str) -> bool {
    let listed = listed("TEST_WAYS", &WAYS).unwrap_or(vec!["default"]);
    listed.contains(&way) || (way != "default" && listed.contains(&"slow") && is_worth_taking(way))
}

pub fn tests_default() -> bool {
    tests("default")
}

pub fn tests_opencl() -> bool {
    tests("opencl")
}

/// The schedules for an OpenCL device. `TEST_SCHEDULES=gpu` spares a real GPU the CPU's.
pub fn schedules() -> Vec<&'static str> {
    listed("TEST_SCHEDULES", &SCHEDULES).unwrap_or(SCHEDULES.into())
}

/// The instruction sets that this processor has, the best first, or those of them that `TEST_INSTRUCTIONS` lists.
pub fn instruction_sets() -> Vec<&'static str> {
    let all = [InstructionSet::V4, InstructionSet::V3, InstructionSet::Baseline];
    let own: Vec<_> =
        all.into_iter().filter(|&set| set <= base::instruction_set()).map(InstructionSet::name).collect();
    listed("TEST_INSTRUCTIONS", &own).unwrap_or(own)
}

/// Tests that run at the same time share a server, unless they bring a driver of their own.
fn server(variables: &[(&str, OsString)]) -> Arc<Server> {
    static SHARED: Mutex<Weak<Server>> = Mutex::new(Weak::new());
    let of_driver: Vec<_> =
        variables.iter().filter(|(name, _)| name.starts_with("OPENCL_")).cloned().collect();
    let start = || {
        let preload = std::env::var_os("TEST_PRELOAD").map(|library| ("LD_PRELOAD", library));
        Arc::new(Server::with(|serve| serve.envs([NO_CACHE]).envs(preload).envs(of_driver.clone())))
    };
    if !of_driver.is_empty() {
        return start();
    }
    let mut shared = SHARED.lock().unwrap();
    let server = shared.upgrade().unwrap_or_else(start);
    *shared = Arc::downgrade(&server);
    server
}

/// The ways to the built-in device that `TEST_WAYS` lists.
pub fn builtin_ways() -> Vec<Way> {
    let all = instruction_sets().into_iter().map(Way::Builtin);
    all.filter(|way| tests(if way.is_default() { "default" } else { "older" })).collect()
}

/// The ways to an OpenCL device, for clients with these variables. The CPU schedule's kernels are the built-in device's, so
/// a driver compiles them only `with_both` schedules, or if `TEST_SCHEDULES` asks. `TEST_ROUTES=process` or `server`
/// leaves half of the ways out.
pub fn opencl_ways(variables: &[(&str, OsString)], with_both: bool) -> Vec<Way> {
    let schedules =
        listed("TEST_SCHEDULES", &SCHEDULES).unwrap_or(SCHEDULES[usize::from(!with_both)..].into());
    let routes = listed("TEST_ROUTES", &["process", "server"]).unwrap_or(vec!["process", "server"]);
    let on = |route| {
        let server = (route == "server").then(|| server(variables));
        schedules.iter().map(move |&schedule| Way::OpenCl { schedule, server: server.clone() })
    };
    routes.into_iter().flat_map(on).collect()
}

impl Way {
    pub fn is_default(&self) -> bool {
        matches!(self, Self::Builtin(set) if *set == instruction_sets()[0])
    }

    pub fn is_served(&self) -> bool {
        matches!(self, Self::OpenCl { server: Some(_), .. })
    }

    pub fn is_builtin(&self) -> bool {
        matches!(self, Self::Builtin(_))
    }

    pub fn command(&self, host: &Host) -> Command {
        let mut command = host.preloaded();
        command.envs([NO_CACHE]).env("MAGICK_ACCEL_SERVER", "off");
        match self {
            Self::Builtin(set) => command.envs(NO_OPENCL).env("MAGICK_ACCEL_TEST_INSTRUCTIONS", set),
            Self::OpenCl { schedule, server } => {
                let socket = server.as_ref().map(|server| server.named());
                command.envs([opencl(), ("MAGICK_ACCEL_SCHEDULE", schedule)]).envs(socket)
            }
        };
        command
    }

    /// Every call that a log says has run, ran this way.
    pub fn assert_taken(&self, log: &str) {
        // These have no kernel.
        let is_kernelless = |line: &str| {
            ["profile", "depth", "jpeg-read", "jpeg-write", "png-read", "png-write", "quantize"]
                .iter()
                .chain(&["gradient", "fill", "compare", "distortion", "evaluate-sequence"])
                .any(|it| line.starts_with(&format!("magick-accel: {it} ")))
        };
        // The built-in device works where the pixels lie, so it takes what the server has no room for.
        let lacks_room = |line: &str| line.contains(" goes to ") && line.contains("no room for a band");
        let lines = log.lines().zip(std::iter::once("").chain(log.lines()));
        for (line, _) in lines.filter(|(line, before)| line.contains(" ran on ") && !lacks_room(before)) {
            let is_taken = match self {
                Self::Builtin(set) => line.contains(BUILTIN) && line.contains(&format!(", {set},")),
                Self::OpenCl { .. } if is_kernelless(line) => true,
                Self::OpenCl { schedule, server } => {
                    line.contains(&format!(" {schedule} schedule"))
                        && line.contains(" via server (") == server.is_some()
                }
            };
            assert!(
                is_taken,
                "{self}: {line}\n{}",
                log.lines().find(|it| it.contains(" goes to ")).unwrap_or_default()
            );
        }
    }
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin(set) => write!(f, "built in, {set}"),
            Self::OpenCl { schedule, server } => {
                write!(f, "{schedule}{}", if server.is_some() { ", served" } else { "" })
            }
        }
    }
}
