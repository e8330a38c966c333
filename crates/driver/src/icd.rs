//! What can be told of the installed drivers from their files, without loading OpenCL.

use base::settings;
use once_cell::race::OnceBool;
use process::loader;
use std::env::var_os;
use std::path::{Path, PathBuf};

/// A driver reaches a GPU through one of these, or through a `/dev/dri/renderD*`.
const GPU_NODES: [&str; 5] = ["/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"];

/// The libraries that the loader's `.icd` files name.
fn installed() -> Vec<String> {
    let place = var_os("OCL_ICD_VENDORS").or(var_os("OPENCL_VENDOR_PATH")).filter(|place| !place.is_empty());
    let place = place.map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    let listed = std::fs::read_dir(&place).into_iter().flatten().flatten().map(|entry| entry.path());
    let files = listed.chain([place.clone()]).filter(|file| file.extension().is_some_and(|end| end == "icd"));
    files.filter_map(|file| Some(std::fs::read_to_string(file).ok()?.trim().to_owned())).collect()
}

/// Whether any driver but PoCL is installed, or named by a variable. If not, there is no GPU to load OpenCL for.
pub fn may_offer_a_gpu() -> bool {
    static ANSWER: OnceBool = OnceBool::new();
    ANSWER.get_or_init(|| {
        let named = |name| var_os(name).unwrap_or_default().to_string_lossy().into_owned();
        // The loader's variable for its folder may also name one library.
        let library = Some(named("OCL_ICD_VENDORS")).filter(|name| name.contains(".so"));
        let listed = [named("OCL_ICD_FILENAMES"), named("OPENCL_DYLIB_PATH")]
            .into_iter()
            .chain(library)
            .chain(installed());
        listed
            .collect::<Vec<_>>()
            .iter()
            .flat_map(|list| list.split(':'))
            .any(|it| !it.is_empty() && !it.contains("pocl"))
    })
}

/// Whether the machine has a GPU that this process can see, and a driver that may be for it.
pub fn has_a_gpu() -> bool {
    let mut renderers = std::fs::read_dir("/dev/dri").into_iter().flatten().flatten();
    let has_node = GPU_NODES.iter().any(|node| Path::new(node).exists())
        || renderers.any(|node| node.file_name().as_encoded_bytes().starts_with(b"renderD"));
    settings::get().testing.takes_gpu_as_present || (has_node && may_offer_a_gpu())
}

/// A line for each driver that does not load in this process, with the system's own error. OpenCL's loader skips such a
/// driver in silence. It may load alone and yet not in a host that has brought an older C++ library.
pub(crate) fn failures() -> Vec<String> {
    let failure =
        |path: String| Some(format!("driver {path} does not load: {}", loader::error_of_loading(&path)?));
    installed().into_iter().filter_map(failure).collect()
}
