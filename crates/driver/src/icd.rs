//! Why an installed driver is missing from the list. OpenCL's loader skips one that it cannot load, in silence.

use process::loader;
use std::path::PathBuf;

/// The libraries that the loader's `.icd` files name.
fn installed() -> Vec<String> {
    let place = std::env::var_os("OCL_ICD_VENDORS").map_or("/etc/OpenCL/vendors".into(), PathBuf::from);
    let listed = std::fs::read_dir(&place).into_iter().flatten().flatten().map(|entry| entry.path());
    let files = listed.chain([place.clone()]).filter(|file| file.extension().is_some_and(|end| end == "icd"));
    files.filter_map(|file| Some(std::fs::read_to_string(file).ok()?.trim().to_owned())).collect()
}

/// A line for each driver that does not load in this process, with the system's own error. A driver may
/// load alone and yet not in a host that has brought an older C++ library.
pub(crate) fn failures() -> Vec<String> {
    let failure =
        |path: String| Some(format!("driver {path} does not load: {}", loader::error_of_loading(&path)?));
    installed().into_iter().filter_map(failure).collect()
}
