//! Checks that the process's resource limits leave room for a call, and for a driver. A driver that runs out of
//! memory, descriptors or threads aborts the host, so we decline before it can.

use crate::{cgroup, load};
use base::error::{Reason, Result};
use procfs_core::FromRead;
use procfs_core::process::StatM;
use rustix::process::Resource;
use rustix::time::{ClockId, clock_gettime};
use std::sync::RwLock;

/// What a driver maps when it starts and first compiles: its libraries, and for each core a thread
/// with a stack and a heap.
const START_BYTES: usize = 640 << 20;
const START_BYTES_PER_CORE: usize = 96 << 20;

/// What a call or a compilation may allocate beyond its images.
const WORKING_BYTES: usize = 256 << 20;

/// The memory that is really used, which is what a control group counts: by a driver that starts, by its
/// compiler, and by a call beyond its images.
const START_RESIDENT_BYTES: usize = 192 << 20;
const COMPILER_RESIDENT_BYTES: usize = 384 << 20;
const CALL_RESIDENT_BYTES: usize = 64 << 20;

/// A driver stays in memory after its call, beside whatever the job allocates next. So there must be room for this
/// many times its size.
const LASTING_MARGIN: usize = 4;

/// The CPU time that must be left before a program is compiled. PoCL 7 can take half of it.
const COMPILER_SECONDS: u32 = 30;

/// The files that the compiler and its linker open at once, with some to spare.
const FILES: usize = 32;

/// The compiler's largest file, with some to spare.
pub const FILE_BYTES: u64 = 32 << 20;

fn require(enough: bool, what: &str) -> Result<()> {
    if !enough {
        return Err(Reason::NoRoomForDriver.with(&[&what]));
    }
    Ok(())
}

/// Fails unless the driver can start, and leave the host as much memory again.
pub fn check_start() -> Result<()> {
    let cores = load::cores();
    memory(2 * (START_BYTES + cores * START_BYTES_PER_CORE))?;
    cgroup::check_memory(LASTING_MARGIN * START_RESIDENT_BYTES)?;
    files()?;
    threads(cores + 4)
}

/// Fails unless a call can work, after `bytes` more have been allocated.
pub fn check_call(bytes: usize) -> Result<()> {
    memory(bytes.saturating_add(WORKING_BYTES)).map_err(|_| Reason::ProcessMemoryLimit.into())
}

/// How many of the `wanted` threads fit under the limits on memory. Each thread reserves addresses for a heap that is
/// never given back, and as many addresses again must be left for the host.
pub fn threads_with_room(wanted: usize) -> usize {
    let mut counts = std::iter::successors(Some(wanted), |&count| (count > 1).then_some(count / 2));
    counts.find(|count| memory(WORKING_BYTES + 2 * (count - 1) * START_BYTES_PER_CORE).is_ok()).unwrap_or(1)
}

/// [`check_call`] for a call that is about to run, and will fill `bytes` of fresh memory.
pub fn check_run(bytes: usize) -> Result<()> {
    check_call(0)?;
    cgroup::check_memory(bytes.saturating_add(CALL_RESIDENT_BYTES))
}

/// Whether every limit on memory is gigabytes away, so that keeping freed blocks cannot make the job pass one.
pub fn has_ample_memory() -> bool {
    memory(cgroup::AMPLE_BYTES).is_ok() && cgroup::has_ample_memory()
}

/// Whether a server that shares this process's control group would leave most of its memory to the jobs.
pub fn has_room_for_a_server() -> bool {
    cgroup::check_memory(LASTING_MARGIN * COMPILER_RESIDENT_BYTES).is_ok()
}

/// The seconds until the kernel kills the process for its CPU time, if that is too few to compile in.
pub fn scarce_cpu_seconds() -> Option<u32> {
    let left = limit(Resource::Cpu)?.saturating_sub(clock_gettime(ClockId::ProcessCPUTime).tv_sec as u64);
    left.try_into().ok().filter(|&left| left < COMPILER_SECONDS)
}

/// Fails unless there is time and memory to compile a program from its source.
pub fn check_build() -> Result<()> {
    require(scarce_cpu_seconds().is_none(), "CPU time")?;
    cgroup::check_memory(COMPILER_RESIDENT_BYTES)
}

/// Fails unless a compiler can write its files, and start a linker.
pub fn check_compile() -> Result<()> {
    check_call(0)?;
    files()?;
    require(limit(Resource::Fsize).is_none_or(|bytes| bytes >= FILE_BYTES), "file size")?;
    threads(2)
}

/// The soft limit, or `None` if there is none.
fn limit(resource: Resource) -> Option<u64> {
    rustix::process::getrlimit(resource).current
}

fn memory(bytes: usize) -> Result<()> {
    for resource in [Resource::As, Resource::Data] {
        let Some(limit) = limit(resource) else { continue };
        let counts = StatM::from_file("/proc/self/statm").ok();
        let pages = counts.map(|counts| if resource == Resource::As { counts.size } else { counts.data });
        let page = rustix::param::page_size() as u64;
        require(pages.is_some_and(|pages| limit.saturating_sub(pages * page) >= bytes as u64), "memory")?;
    }
    Ok(())
}

/// Fails unless `FILES` descriptors are free. They are counted down from the limit, without opening any.
fn files() -> Result<()> {
    let most = limit(Resource::Nofile).map_or(i32::MAX, |most| most.try_into().unwrap_or(i32::MAX));
    // SAFETY: only asks whether the descriptor is open.
    let mut free = (0..most).rev().filter(|&file| unsafe { libc::fcntl(file, libc::F_GETFD) } == -1);
    require(free.nth(FILES - 1).is_some(), "open files")
}

/// Fails unless `count` more threads can run. It starts them to find out, since the limit may be the user's, a
/// control group's or the system's.
fn threads(count: usize) -> Result<()> {
    let gate = RwLock::new(());
    let started = std::thread::scope(|scope| {
        let _closed = gate.write();
        (0..count).all(|_| {
            let builder = std::thread::Builder::new().stack_size(64 << 10);
            crate::signals::blocked(|| builder.spawn_scoped(scope, || drop(gate.read()))).is_ok()
        })
    });
    require(started, "threads")
}
