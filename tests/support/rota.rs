//! Which host runs a suite in which way. All ways on all hosts would take CI too long.
//!
//! Every host takes the way that users get by default: the built-in device, with the processor's best instructions.
//! The hosts take turns at its self-checks, and at the other ways. Whose turn it is follows from the test's name alone,
//! so adding a case never moves the others to another host or way.

use super::hosts::Host;
use super::ways::{Way, baseline, instruction_sets};

/// One process, which runs all of a suite's cases.
pub struct Run<'a> {
    pub way: &'a Way,
    /// Whether the self-checks are made. Parity is the stricter comparison, and they cost more than most cases.
    pub is_checked: bool,
}

pub struct Rota<'a> {
    pub hosts: &'a [&'a Host],
    pub builtin: &'a [Way],
    pub opencl: &'a [Way],
    /// Whether one host makes the OpenCL device's self-checks, whose images are large.
    pub checks_opencl: bool,
}

/// With `TEST_COVER=all` each host takes every way. With `TEST_COVER=one`, as in `make test-quick`, only one host takes
/// the default way, and makes no self-check.
#[derive(PartialEq)]
enum Cover {
    One,
    Shared,
    All,
}

fn cover() -> Cover {
    match std::env::var("TEST_COVER").as_deref() {
        Ok("one") => Cover::One,
        Ok("all") => Cover::All,
        Ok(other) => panic!("TEST_COVER takes one or all, not {other:?}"),
        Err(_) => Cover::Shared,
    }
}

/// A number that is fixed for each test. The test harness names its threads after their tests.
fn turn() -> usize {
    xxhash_rust::xxh3::xxh3_64(std::thread::current().name().unwrap().as_bytes()) as u16 as usize
}

impl<'a> Rota<'a> {
    /// The runs of one of the hosts.
    pub fn runs(&self, host: &Host) -> Vec<Run<'a>> {
        self.builtin_runs(host).into_iter().chain(self.opencl_runs(host)).collect()
    }

    fn builtin_runs(&self, host: &Host) -> Vec<Run<'a>> {
        let run = |way: &'a Way| {
            // A set has the same host whichever other ways are tested beside it.
            let is_its = |set: &&str| matches!(way, Way::Builtin(own) if own == set);
            let rank = instruction_sets().iter().position(is_its).unwrap();
            // No processor that lacks AVX2 could run a host that fuses, so no kernels are built for the two together.
            let is_baseline = matches!(way, Way::Builtin(set) if *set == baseline().1) && !way.is_default();
            let hosts: Vec<_> = self.hosts.iter().filter(|host| !(host.fuses && is_baseline)).collect();
            let place = hosts.iter().position(|it| it.name == host.name)?;
            let has_turn = place == (turn() + rank) % hosts.len();
            let (is_run, is_checked) = match cover() {
                Cover::One => (has_turn, false),
                Cover::Shared => (way.is_default() || has_turn, way.is_default() && has_turn),
                Cover::All => (true, true),
            };
            is_run.then_some(Run { way, is_checked })
        };
        self.builtin.iter().filter_map(run).collect()
    }

    /// The ways are dealt out like cards, until each host has one and each way has a host.
    fn opencl_runs(&self, host: &Host) -> Vec<Run<'a>> {
        // A driver is slow to compile. It is spared the host whose sample type and whose layout two others have.
        let is_spared =
            |host: &Host| host.name == "im6-hdri" && self.hosts.len() > 2 && cover() != Cover::All;
        let hosts: Vec<_> = self.hosts.iter().filter(|host| !is_spared(host)).collect();
        let place = hosts.iter().position(|it| it.name == host.name);
        let Some(place) = place.filter(|_| !self.opencl.is_empty()) else { return Vec::new() };
        let is_checked = place == turn() % hosts.len() && (self.checks_opencl || cover() == Cover::All);
        let stride = if cover() == Cover::All { 1 } else { hosts.len() };
        let cards = (place % stride..self.opencl.len().max(stride)).step_by(stride);
        // The division keeps the way from following the host that makes the checks.
        let first = turn() / hosts.len();
        cards.map(|card| Run { way: &self.opencl[(first + card) % self.opencl.len()], is_checked }).collect()
    }
}
