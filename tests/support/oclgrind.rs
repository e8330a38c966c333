//! Running on Oclgrind, which reports each access out of bounds and each race.

/// Oclgrind lacks some of the instructions that optimising, inlining and built-ins make.
pub const OPTIONS: &str = "-cl-opt-disable -Dalways_inline=noinline -D__builtin_elementwise_floor=floor";

pub const SETTINGS: [(&str, &str); 8] = [
    ("OPENCL_DYLIB_PATH", "/usr/lib/oclgrind/liboclgrind-rt.so"),
    ("OCLGRIND_BUILD_OPTIONS", OPTIONS),
    // A cached program may have been built without those options.
    ("MAGICK_ACCEL_CACHE", "/dev/null"),
    ("OCLGRIND_DATA_RACES", "1"),
    ("OCLGRIND_CHECK_API", "1"),
    ("OCLGRIND_COMPUTE_UNITS", "3"),
    ("OCLGRIND_MAX_ERRORS", "10"),
    // Under a cap, buffers have exactly the size asked for.
    ("MAGICK_ACCEL_MEMORY", "64m"),
];

/// The lines of a log, but for the compiler's chatter.
pub fn lines(log: &str) -> impl Iterator<Item = &str> {
    log.lines().filter(|line| !line.ends_with(" generated.") && !line.contains("option has been replaced"))
}
