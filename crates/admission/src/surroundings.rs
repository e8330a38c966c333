//! What can be seen of the machine in a few microseconds, without loading OpenCL.

use base::settings::{self, DeviceChoice};
use once_cell::race::OnceBox;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

/// The variables that change which devices the loader and the drivers show.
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
const GPU_NODES: [&str; 4] = ["/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/dri/renderD128"];

pub struct Surroundings {
    /// A hash of all that decides which device is chosen. Machines may share a cache.
    pub key: u64,
    pub suggest_a_gpu: bool,
    /// The cores that this process may use.
    pub cores: usize,
    /// Whether OpenMP pins each of the host's threads. `cores` is then only the caller's share.
    pub openmp_binds: bool,
}

pub fn surroundings() -> &'static Surroundings {
    static SURROUNDINGS: OnceBox<Surroundings> = OnceBox::new();
    SURROUNDINGS.get_or_init(|| {
        let (choice, variables) = (&settings::get().device, DEVICE_VARIABLES.map(std::env::var_os));
        let vendors = variables[0].clone().unwrap_or("/etc/OpenCL/vendors".into());
        let entries = std::fs::read_dir(vendors).into_iter().flatten().flatten();
        let mut drivers: Vec<String> =
            entries.map(|entry| entry.file_name().to_string_lossy().into()).collect();
        drivers.sort();
        let nodes = GPU_NODES.map(|node| Path::new(node).exists());
        let only_pocl = !drivers.is_empty() && drivers.iter().all(|name| name.contains("pocl"));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Box::new(Surroundings {
            key: xxh3_64(format!("{choice:?} {variables:?} {drivers:?} {nodes:?}").as_bytes()),
            suggest_a_gpu: match choice {
                DeviceChoice::Gpu => true,
                DeviceChoice::Cpu => false,
                _ => nodes.contains(&true) && (!only_pocl || variables[1].is_some()),
            },
            cores,
            openmp_binds: ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"]
                .iter()
                .any(|name| std::env::var_os(name).is_some_and(|value| !value.eq_ignore_ascii_case("false"))),
        })
    })
}
