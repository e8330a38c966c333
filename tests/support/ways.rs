//! The ways that a call can take: each schedule, in the process and through a server.

use super::hosts::Host;
use super::server::Server;
use std::ffi::OsString;
use std::fmt;
use std::process::Command;
use std::sync::{Arc, Mutex, Weak};

/// Drivers have caches of their own, and filling ours makes PoCL compile everything twice.
const NO_CACHE: (&str, &str) = ("MAGICK_ACCEL_CACHE", "/dev/null/none");

/// These run on plain threads whatever their samples, unless a schedule is forced.
const MOVING: [&str; 8] =
    ["auto-orient", "flip", "flop", "transpose", "transverse", "rotate", "sample", "scale"];

pub struct Way {
    /// With none, work that needs no device runs on plain threads.
    schedule: Option<&'static str>,
    server: Option<Arc<Server>>,
}

/// Those of `all` that a variable lists, or all if it is not set.
fn chosen(variable: &str, all: [&'static str; 2]) -> Vec<&'static str> {
    let listed = std::env::var(variable).unwrap_or(all.join(" "));
    assert!(listed.split(' ').all(|word| all.contains(&word)), "{variable} takes {all:?}");
    all.into_iter().filter(|word| listed.contains(word)).collect()
}

/// `TEST_SCHEDULES=gpu` spares a real GPU the CPU's schedule.
pub fn schedules() -> Vec<&'static str> {
    chosen("TEST_SCHEDULES", ["cpu", "gpu"])
}

/// Tests that run at the same time share a server, unless they bring a driver of their own.
fn server(variables: &[(&str, OsString)]) -> Arc<Server> {
    static SHARED: Mutex<Weak<Server>> = Mutex::new(Weak::new());
    let of_driver: Vec<_> =
        variables.iter().filter(|(name, _)| !name.starts_with("MAGICK_")).cloned().collect();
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

/// Every way for clients with these variables. `TEST_ROUTES=process` or `server` leaves half of them out.
pub fn ways(variables: &[(&str, OsString)]) -> Vec<Way> {
    let on = |route| {
        let server = (route == "server").then(|| server(variables));
        schedules().into_iter().map(move |schedule| Way { schedule: Some(schedule), server: server.clone() })
    };
    chosen("TEST_ROUTES", ["process", "server"]).into_iter().flat_map(on).collect()
}

/// Shares a suite's ways among its hosts, since all of them on every host would take CI too long.
pub struct Rota {
    pub hosts: usize,
    pub ways: usize,
    pub turn: usize,
}

impl Rota {
    /// The indices in [`ways`] that the host at `place` takes, and whether it makes self-checks on each.
    ///
    /// Hosts take the two pairs in turn, so each gets both schedules and both routes, and any two get all
    /// four ways. Self-checks cost more than most cases, and parity is the stricter comparison, so one host
    /// makes them, on one way. Hosts that `TEST_HOSTS` names share nothing: each does all of it.
    pub fn share(&self, place: usize) -> Vec<(usize, bool)> {
        const PAIRS: [[usize; 2]; 2] = [[0, 3], [1, 2]];
        let (turn, is_shared) =
            (self.turn + place, self.hosts > 1 && std::env::var_os("TEST_HOSTS").is_none());
        let taken =
            if is_shared && self.ways == 4 { PAIRS[turn % 2].into() } else { Vec::from_iter(0..self.ways) };
        let checks = !taken.is_empty() && (!is_shared || turn.is_multiple_of(self.hosts));
        let checked = checks.then(|| taken[turn / 2 % taken.len()]);
        taken.into_iter().map(|way| (way, checked == Some(way))).collect()
    }
}

impl Way {
    pub const UNFORCED: Self = Self { schedule: None, server: None };

    pub fn is_served(&self) -> bool {
        self.server.is_some()
    }

    pub fn command(&self, host: &Host) -> Command {
        let mut command = host.preloaded();
        let server = self.server.as_ref().map_or("off".into(), |server| server.socket());
        command.envs([NO_CACHE]).envs(self.schedule.map(|schedule| ("MAGICK_ACCEL_SCHEDULE", schedule)));
        command.env("MAGICK_ACCEL_SERVER", server);
        command
    }

    /// Every call that a log says has run, ran this way. A `rotate` is a quarter turn, unless it may be by `any_angle`.
    pub fn assert_taken(&self, log: &str, any_angle: bool) {
        let moving = || MOVING.iter().filter(|&&name| !(any_angle && name == "rotate"));
        for line in log.lines().filter(|line| line.contains(" ran on ")) {
            // These have no kernel.
            if ["profile", "depth"].iter().any(|name| line.starts_with(&format!("magick-accel: {name} "))) {
                continue;
            }
            let is_on_schedule = match self.schedule {
                Some(schedule) => line.contains(&format!(" {schedule} schedule")),
                None => {
                    line.contains(" ran on the CPU (")
                        || !moving().any(|name| line.contains(&format!(": {name} ran")))
                }
            };
            assert!(is_on_schedule && line.contains(" via server (") == self.is_served(), "{self}: {line}");
        }
    }
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.schedule.unwrap_or("threads"), if self.is_served() { ", served" } else { "" })
    }
}
