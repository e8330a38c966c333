//! Whether other processes are keeping the machine's cores busy.

use procfs_core::process::Stat;
use procfs_core::{FromRead, LoadAverage};

/// A crowd is at least this many threads of other processes. Otherwise our own server would make a small machine seem
/// crowded.
const LEAST_CROWD: usize = 4;

/// Whether other processes have threads ready to run for three quarters of the cores. It is false if the system does
/// not tell.
pub(crate) fn is_crowded() -> bool {
    running().is_some_and(|running| crowds(cores(), running, own_threads))
}

/// The cores for which other processes have no thread ready to run. It is all of them if the system does not tell.
pub(crate) fn idle_cores() -> usize {
    let others = || Some(running().filter(|&running| running > 1)?.saturating_sub(own_threads()?));
    cores().saturating_sub(others().unwrap_or(0))
}

pub(crate) fn cores() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize
}

/// The threads of the whole machine that are ready to run.
fn running() -> Option<usize> {
    Some(LoadAverage::from_file("/proc/loadavg").ok()?.cur as usize)
}

fn own_threads() -> Option<usize> {
    Some(Stat::from_file("/proc/self/stat").ok()?.num_threads as usize)
}

fn crowds(cores: usize, running: usize, own_threads: impl FnOnce() -> Option<usize>) -> bool {
    let crowd = (cores * 3 / 4).max(LEAST_CROWD);
    // Any of this process's threads may be among them, since idle OpenMP threads spin.
    running > crowd && own_threads().is_some_and(|own| running >= crowd + own)
}

#[cfg(test)]
mod tests {
    use super::crowds;

    #[test]
    fn only_other_processes_make_a_crowd() {
        for (cores, running, own, expected) in
            [(16, 13, 1, true), (16, 12, 1, false), (16, 20, 16, false), (2, 4, 1, false)]
        {
            assert_eq!(crowds(cores, running, || Some(own)), expected, "{running} on {cores} cores");
        }
    }
}
