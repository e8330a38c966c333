//! The caps of the process's control groups, which are how containers and systemd limit a service.
//!
//! We read the groups' own files ourselves: `procfs` does not, and `cgroups-rs` would bring a D-Bus client with it.

use base::error::{Reason, Result};
use once_cell::race::OnceBox;
use procfs_core::{FromRead, ProcessCGroups};
use rustix::time::{ClockId, clock_gettime};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(crate) const AMPLE_BYTES: usize = 4 << 30;

/// What the files about memory are called in one version of control groups.
struct Names {
    limit: &'static str,
    usage: &'static str,
    /// The line of `memory.stat` for cached files that the kernel drops before it kills anything.
    reclaimable: &'static str,
}

const VERSION_1: Names = Names {
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    reclaimable: "total_inactive_file ",
};
const VERSION_2: Names =
    Names { limit: "memory.max", usage: "memory.current", reclaimable: "inactive_file " };

/// A group that has a cap on memory.
struct Capped {
    folder: PathBuf,
    names: &'static Names,
}

impl Capped {
    /// The capped groups among those that the process is in and their ancestors: for `/a/b`, that is `/a/b`, `/a` and
    /// `/`. A container may show only the top one.
    fn all(membership: ProcessCGroups, mount: &Path) -> Vec<Self> {
        let mut groups = Vec::new();
        for group in membership {
            let (top, names) = match &group.controllers[..] {
                [] => (mount.to_owned(), &VERSION_2),
                [only] if only == "memory" => (mount.join("memory"), &VERSION_1),
                _ => continue,
            };
            let folders =
                Path::new(group.pathname.trim_start_matches('/')).ancestors().map(|path| top.join(path));
            groups
                .extend(folders.map(|folder| Self { folder, names }).filter(|group| group.limit().is_some()));
        }
        groups
    }

    fn number(&self, file: &str, label: &str) -> Option<u64> {
        let text = std::fs::read_to_string(self.folder.join(file)).ok()?;
        text.lines().find_map(|line| line.strip_prefix(label))?.parse().ok()
    }

    /// Version 1 says "no limit" with a huge number, and version 2 with a word.
    fn limit(&self) -> Option<u64> {
        self.number(self.names.limit, "").filter(|&limit| limit < 1 << 60)
    }

    /// Whether the group has less room than `bytes`, or `None` if its files cannot be read.
    fn lacks(&self, bytes: u64) -> Option<bool> {
        let free = self.limit()?.saturating_sub(self.number(self.names.usage, "")?);
        Some(free < bytes && free + self.number("memory.stat", self.names.reclaimable).unwrap_or(0) < bytes)
    }
}

fn lacks(bytes: u64) -> bool {
    static GROUPS: OnceBox<Vec<Capped>> = OnceBox::new();
    let groups = GROUPS.get_or_init(|| {
        let membership = ProcessCGroups::from_file("/proc/self/cgroup");
        Box::new(membership.map_or(Vec::new(), |groups| Capped::all(groups, Path::new("/sys/fs/cgroup"))))
    });
    groups.iter().any(|group| group.lacks(bytes) == Some(true))
}

/// Whether every cap leaves gigabytes of room.
pub(crate) fn has_ample_memory() -> bool {
    // Reading the files can take a millisecond in a sandbox, so ample room is believed for a second.
    static AMPLE_AT: AtomicU64 = AtomicU64::new(u64::MAX);
    let now = clock_gettime(ClockId::Monotonic).tv_sec as u64;
    let is_ample = AMPLE_AT.load(Relaxed) == now || !lacks(AMPLE_BYTES as u64);
    if is_ample {
        AMPLE_AT.store(now, Relaxed);
    }
    is_ample
}

/// Fails unless `bytes` more can be used without the kernel killing something.
pub fn check_memory(bytes: usize) -> Result<()> {
    if (bytes <= AMPLE_BYTES / 4 && has_ample_memory()) || !lacks(bytes as u64) {
        return Ok(());
    }
    Err(Reason::CgroupMemoryCap.into())
}

/// The number of cores that the groups' CPU quota amounts to, if that is fewer than the process may run on.
pub fn cores() -> Option<usize> {
    static CORES: OnceBox<Option<usize>> = OnceBox::new();
    *CORES.get_or_init(|| {
        // The standard library gives the lesser of the quota and the affinity.
        let allowed = std::thread::available_parallelism().ok().map(usize::from);
        let affinity = rustix::thread::sched_getaffinity(None).map_or(0, |cores| cores.count() as usize);
        Box::new(allowed.filter(|&allowed| allowed < affinity))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether each capped group of a made-up tree lacks 100 bytes.
    fn lacking(membership: &str, files: &[(&str, &str)]) -> Vec<Option<bool>> {
        let mount = tempfile::tempdir().unwrap();
        for (path, text) in files.iter().map(|(path, text)| (mount.path().join(path), text)) {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let membership = ProcessCGroups::from_read(membership.as_bytes()).unwrap();
        Capped::all(membership, mount.path()).iter().map(|group| group.lacks(100)).collect()
    }

    #[test]
    fn a_cap_counts_at_any_level_and_cached_files_do_not() {
        let slice = [("a/b/memory.max", "max\n"), ("a/memory.max", "1000\n"), ("a/memory.current", "950\n")];
        assert_eq!(lacking("0::/a/b\n", &slice), [Some(true)]);
        let cached = [&slice[..], &[("a/memory.stat", "active_file 1\ninactive_file 50\n")]].concat();
        assert_eq!(lacking("0::/a/b\n", &cached), [Some(false)]);
    }

    #[test]
    fn version_1_is_read_inside_a_container_too() {
        let tree =
            |limit| [("memory/memory.limit_in_bytes", limit), ("memory/memory.usage_in_bytes", "950\n")];
        assert_eq!(lacking("5:cpu:/x\n4:memory:/docker/1\n", &tree("1000\n")), [Some(true)]);
        assert_eq!(lacking("4:memory:/\n", &tree("9223372036854771712\n")), []);
    }
}
