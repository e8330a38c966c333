//! Linker settings for the shared library.

use std::env;
use std::path::PathBuf;

fn main() {
    // Our threads and the OpenCL driver's outlive any `dlclose`, so the code must stay mapped.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // Self-checks hold for one build, which this names.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--build-id=sha1");
    println!("cargo::rerun-if-changed=Cargo.toml");

    // Cargo would pass a `cdylib` argument on to the preload library, and `ldconfig` would then take
    // one for the other. This form stays in the package.
    let soname = concat!("libmagick_accel.so.", env!("CARGO_PKG_VERSION_MAJOR"));
    println!("cargo::rustc-link-arg=-Wl,-soname,{soname}");

    // A program linked against the build folder asks for the soname, so put a link there.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if let Some(folder) = out.ancestors().nth(3) {
        // It may be there from an earlier build.
        let _ = std::os::unix::fs::symlink("libmagick_accel.so", folder.join(soname));
    }
}
