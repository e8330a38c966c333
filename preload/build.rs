//! Writes an export for each hook in the operations' descriptors, and sets the linker's options.

use std::path::PathBuf;

fn main() {
    // Our threads and the OpenCL driver's outlive any `dlclose`, so the code must stay mapped.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");

    let mut exports = String::new();
    for (i, operation) in host::bindings::OPERATIONS.iter().enumerate() {
        for (j, hook) in operation.hooks.iter().enumerate() {
            exports += &format!("export!({}, {i}, {j});\n", hook.symbol.to_string_lossy());
        }
    }
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("exports.rs"), exports).expect("the build folder can be written");
}
