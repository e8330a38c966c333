//! The settings, and the values that each can have.

use serde::{Deserialize, Serialize};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

/// The variables that change which devices the OpenCL loader and the drivers show.
pub const DEVICE_VARIABLES: [&str; 9] = [
    "OCL_ICD_VENDORS",
    "OCL_ICD_FILENAMES",
    "OPENCL_DYLIB_PATH",
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
    "ROCR_VISIBLE_DEVICES",
    "ZE_AFFINITY_MASK",
    "POCL_DEVICES",
    "RUSTICL_ENABLE",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Auto,
    Always,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Precision {
    Exact,
    Fast,
}

/// How work is laid out and how pixels reach the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Schedule {
    /// A few work-items walk strips of rows, in the host's own memory.
    Cpu,
    /// A work-item for each pixel, with bands staged through pinned memory.
    Gpu,
}

impl Schedule {
    /// The schedule that a device gets, unless one is `forced` on it.
    pub fn for_device(is_cpu: bool, forced: Option<Self>) -> Self {
        forced.unwrap_or(if is_cpu { Self::Cpu } else { Self::Gpu })
    }
}

/// The levels of x86-64 that the built-in device's kernels are compiled for. aarch64 has only its baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InstructionSet {
    Baseline,
    V3,
    V4,
}

impl InstructionSet {
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline if cfg!(target_arch = "aarch64") => "aarch64",
            Self::Baseline => "x86-64",
            Self::V3 => "x86-64-v3",
            Self::V4 => "x86-64-v4",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeviceChoice {
    /// The built-in device, or a GPU where that is better.
    Best,
    Builtin,
    /// The best OpenCL device of any kind. This choice and those below it are said to *name* an OpenCL device.
    OpenCl,
    Gpu,
    Index(usize),
    /// Part of a device's name, vendor, platform or version, in lower case.
    Name(String),
}

impl DeviceChoice {
    pub fn names_opencl(&self) -> bool {
        !matches!(self, Self::Best | Self::Builtin)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ServerChoice {
    /// The user's server, if there is one and it is the better way.
    Auto,
    Off,
    /// The server at this socket, and never a driver in this process.
    Only(PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub mode: Mode,
    pub device: DeviceChoice,
    pub precision: Precision,
    pub cache: Option<PathBuf>,
    /// Whether a variable names that folder, rather than leave it in the user's home.
    pub is_cache_chosen: bool,
    pub log: bool,
    /// Where the log goes, if not to standard error.
    pub log_file: Option<PathBuf>,
    /// Whether calls are counted for `magick-accel stats`.
    pub counts: bool,
    /// The names of the operations that are left to the host, in lower case.
    pub skip: Vec<String>,
    /// Overrides the schedule that suits an OpenCL device.
    pub schedule: Option<Schedule>,
    /// Caps the device memory of one call, in bytes.
    pub memory: Option<usize>,
    /// How long the driver may make no progress.
    pub timeout: Duration,
    pub server: ServerChoice,
    /// `XDG_RUNTIME_DIR`, where the folder of the user's server goes if it can.
    pub runtime_folder: Option<PathBuf>,
    /// `TMPDIR` or `/tmp`, where that folder goes otherwise.
    pub temporary_folder: PathBuf,
    /// Whether the preload library spares the host's pixel caches their page faults.
    pub pages: bool,
    pub testing: Testing,
}

impl Settings {
    /// This user's own folder under [`Self::temporary_folder`]. Another user may have made it first.
    pub fn users_temporary_folder(&self) -> PathBuf {
        self.temporary_folder.join(format!("magick-accel-{}", rustix::process::geteuid().as_raw()))
    }
}

/// The `MAGICK_ACCEL_TEST_*` variables. They are for our own tests, and may change in any release.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Testing {
    /// Caps the rows of a slab, so that a tiny image is cut into several.
    pub slab_rows: Option<NonZeroUsize>,
    /// Passes every sequence of plans through its form as bytes before it runs.
    pub encodes_plans: bool,
    /// Leaves out the self-check, for tests that count the driver's calls or run on a simulator.
    pub skips_checks: bool,
    /// Sizes launches as for the reference device. A simulator is so slow that calls would decline.
    pub ignores_speed: bool,
    /// Treats any host as one that fuses its arithmetic, since CI has none that does.
    pub takes_host_as_fused: bool,
    /// Makes the built-in device panic in the last band of an image that it changes in place.
    pub panics_half_way: bool,
    /// The best instruction set that the built-in device may use.
    pub instructions: Option<InstructionSet>,
    /// Makes `run` take the machine to have a GPU, since CI has none.
    pub takes_gpu_as_present: bool,
}
