//! Whether other processes are keeping the machine's cores busy.

/// With fewer of their threads than this, a small machine would seem crowded by our own server.
const LEAST_CROWD: usize = 4;

/// Whether other processes have a thread ready to run for most cores. If that cannot be told, they have not.
pub fn is_crowded() -> bool {
    // SAFETY: `sysconf` has no preconditions.
    let cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize;
    crowds(cores, |path| std::fs::read_to_string(path).ok()).unwrap_or(false)
}

fn crowds(cores: usize, read: impl Fn(&str) -> Option<String>) -> Option<bool> {
    let crowd = (cores * 3 / 4).max(LEAST_CROWD);
    let running: usize = read("/proc/loadavg")?.split([' ', '/']).nth(3)?.parse().ok()?;
    // Any of this process's threads may be among them, since idle OpenMP threads spin.
    let own = || read("/proc/self/stat")?.rsplit_once(") ")?.1.split(' ').nth(17)?.parse::<usize>().ok();
    Some(running > crowd && running >= crowd + own()?)
}

#[cfg(test)]
mod tests {
    use super::crowds;

    #[test]
    fn only_other_processes_make_a_crowd() {
        for (cores, running, own, expected) in
            [(16, 13, 1, true), (16, 12, 1, false), (16, 20, 16, false), (2, 4, 1, false)]
        {
            let read = |path: &str| match path {
                "/proc/loadavg" => Some(format!("0.10 0.20 0.30 {running}/400 999\n")),
                _ => Some(format!("7 (a) b) R {}{own} 0 5", "1 ".repeat(16))),
            };
            assert_eq!(crowds(cores, read), Some(expected), "{running} on {cores} cores");
        }
    }
}
