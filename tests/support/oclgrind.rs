//! Running on Oclgrind, which reports each access out of bounds and each race.

use super::drivers::driver_over;
use super::hosts::root;
use std::path::PathBuf;
use std::sync::LazyLock;

/// Oclgrind lacks some of the instructions that optimising, inlining and built-ins make.
pub const OPTIONS: &str = "-cl-opt-disable -Dalways_inline=noinline -D__builtin_elementwise_floor=floor";

pub fn settings() -> Vec<(&'static str, &'static str)> {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
        // The library calls itself by the loader's name, so it must be found under that one.
        let folder = root().join("build/drivers/oclgrind");
        std::fs::create_dir_all(&folder).unwrap();
        let _ =
            std::os::unix::fs::symlink("/usr/lib/oclgrind/liboclgrind-rt.so", folder.join("libOpenCL.so"));
        driver_over("serial_oclgrind", &format!("'-L{0}' '-Wl,-rpath,{0}' -lOpenCL", folder.display()))
    });
    [&[("OPENCL_DYLIB_PATH", LIBRARY.to_str().unwrap())], SETTINGS].concat()
}

const SETTINGS: &[(&str, &str)] = &[
    ("MAGICK_ACCEL_DEVICE", "oclgrind"),
    ("OCLGRIND_BUILD_OPTIONS", OPTIONS),
    // A cached program may have been built without those options.
    ("MAGICK_ACCEL_CACHE", "/dev/null"),
    // The self-check's image would take the simulator minutes.
    ("MAGICK_ACCEL_TEST_UNCHECKED", "1"),
    ("MAGICK_ACCEL_TEST_UNTIMED", "1"),
    ("OCLGRIND_DATA_RACES", "1"),
    ("OCLGRIND_CHECK_API", "1"),
    ("OCLGRIND_COMPUTE_UNITS", "3"),
    ("OCLGRIND_MAX_ERRORS", "10"),
    // The simulator frees its records after each launch, and would have their pages faulted in again for the next.
    ("GLIBC_TUNABLES", "glibc.malloc.trim_threshold=0x10000000:glibc.malloc.mmap_threshold=0x2000000"),
    // Under a cap, buffers have exactly the size asked for.
    ("MAGICK_ACCEL_MEMORY", "64m"),
];

/// The lines of a log, but for the compiler's chatter.
pub fn lines(log: &str) -> impl Iterator<Item = &str> {
    log.lines().filter(|line| !line.ends_with(" generated.") && !line.contains("option has been replaced"))
}
