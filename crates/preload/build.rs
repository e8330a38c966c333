//! Writes an export for each hooked function in the operations' descriptors, and sets the linker's options.

use std::collections::BTreeMap;
use std::path::PathBuf;

fn main() {
    // Our threads and the OpenCL driver's outlive any `dlclose`, so the code must stay mapped.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // Self-checks hold for one build, which this names.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--build-id=sha1");
    // Every child process loads this library, and two mappings fewer save it time.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,noseparate-code");
    println!("cargo::rerun-if-changed=build.rs");

    let mut hooks = BTreeMap::<_, String>::new();
    for (i, operation) in host::bindings::OPERATIONS.iter().enumerate() {
        for (j, hook) in operation.hooks.iter().enumerate() {
            *hooks.entry(hook.symbol.to_string_lossy()).or_default() += &format!("({i}, {j}), ");
        }
    }
    let exports: String = hooks
        .iter()
        .map(|(symbol, hooks)| format!("export!({symbol}, interception::arrive, [{hooks}], Some(0));\n"))
        .collect();
    let names: String = hooks.keys().map(|symbol| format!("c\"{symbol}\", ")).collect();
    let exports = format!("{exports}/// Sorted.\nstatic HOOKED: &[&std::ffi::CStr] = &[{names}];\n");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("exports.rs"), exports).expect("the build folder can be written");
}
