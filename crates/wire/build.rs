//! Names this build by a hash of its sources. The command and the libraries share the name.

use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64_with_seed;

fn main() {
    let mut hash = 0;
    for part in ["../../Cargo.lock", "../../crates", "../../kernels"] {
        println!("cargo::rerun-if-changed={part}");
        let entries = WalkDir::new(part)
            .sort_by_file_name()
            .into_iter()
            .map(|entry| entry.expect("the sources can be listed"));
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            hash = xxh3_64_with_seed(&std::fs::read(file.path()).expect("the sources can be read"), hash);
        }
    }
    println!("cargo::rustc-env=MAGICK_ACCEL_BUILD={hash:016x}");
}
