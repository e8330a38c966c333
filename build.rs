//! Linker settings for both shared libraries.

fn main() {
    // Our threads and the OpenCL driver's outlive any `dlclose`, so the code must stay mapped.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
