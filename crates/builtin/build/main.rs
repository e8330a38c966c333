//! Compiles every program of the catalogue for each instruction set, and links the objects into this crate.
//!
//! An object's file is named after all that it is made of, and is kept in a folder that debug and release builds share.
//! So a program is compiled again only when its code, its options or the compiler changes.

mod clang;
#[path = "../src/convention.rs"]
mod convention;
mod entry;

use base::settings::InstructionSet;
use clang::Clang;
use plans::image::Sample;
use plans::ops::catalogue::{self, Listed};
use rayon::prelude::*;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// One program's machine code for one instruction set.
struct Object {
    key: u64,
    set: InstructionSet,
    file: PathBuf,
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

/// The instruction sets that a program is compiled for, each with the compiler's options. Every copy adds to the
/// library's size, so rare programs have fewer. A processor runs the best of them that it can.
fn targets(architecture: &str, Listed { source, format }: &Listed) -> Vec<(InstructionSet, &'static str)> {
    const BASELINE: (InstructionSet, &str) = (InstructionSet::Baseline, "-march=x86-64");
    const V3: (InstructionSet, &str) = (InstructionSet::V3, "-march=x86-64-v3");
    const V4: (InstructionSet, &str) = (InstructionSet::V4, "-march=x86-64-v4 -mprefer-vector-width=512");
    let is_q8_hdri = (format.sample, format.range) == (Sample::F32, 255);
    match architecture {
        "aarch64" => vec![(InstructionSet::Baseline, "-march=armv8-a -Xclang -cl-ext=+cl_khr_fp64")],
        // A host that fuses its arithmetic cannot run on the baseline itself.
        "x86_64" if format.fused => vec![V3],
        "x86_64" if is_q8_hdri && ["convolve", "resize"].contains(&source.name) => vec![BASELINE, V3],
        "x86_64" if is_q8_hdri => vec![V3],
        "x86_64" => vec![BASELINE, V3, V4],
        _ => panic!("magick-accel is for x86-64 and aarch64, not {architecture}"),
    }
}

fn symbol(key: u64, set: InstructionSet) -> String {
    format!("maccel_program_{key:016x}_{}", set as u8)
}

/// The program's objects in `folder`, which are compiled unless they are there.
fn objects_of(listed: &Listed, clang: &Clang, folder: &Path) -> Vec<Object> {
    let (source, mut text) = (&listed.source, None);
    let (key, texts) = (source.key(), [entry::PRELUDE, &source.texts[..]].concat().join("\n"));
    let code: Vec<_> = texts.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n");
    let object = |(set, options)| {
        let options = format!("{options} -DENTRY={}", symbol(key, set));
        let parts = [&clang.identity, entry::IDENTITY, &code, &source.options, &options];
        let hash = xxhash_rust::xxh3::xxh3_128(parts.join("\0").as_bytes());
        let file = folder.join(format!("{}-{hash:032x}.o", source.name));
        if !file.exists() {
            let text = text.get_or_insert_with(|| {
                texts.clone()
                    + &entry::for_kernels_in(
                        &clang.preprocess(&texts, &format!("{options} {}", source.options)),
                    )
            });
            clang.compile(text, &format!("{options} {}", source.options), &file);
        }
        Object { key, set, file }
    };
    targets(&clang.architecture, listed).into_iter().map(object).collect()
}

/// The objects of all programs. Others in their folder are removed once they are a day old. A newer one may belong to
/// another checkout that is being built at this moment.
fn all_objects(clang: &Clang, out: &Path) -> Vec<Object> {
    let shared = out.ancestors().nth(4).expect("OUT_DIR lies deep in the target folder").join("kernels");
    let folder = env::var_os("KERNEL_OBJECTS").map_or(shared, PathBuf::from).join(&clang.architecture);
    fs::create_dir_all(&folder).expect("the folder for the kernels' objects can be made");

    let jobs = variable("NUM_JOBS").parse().expect("NUM_JOBS is a number");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build().expect("threads can be started");
    let compile = |listed: Listed| objects_of(&listed, clang, &folder);
    let mut objects: Vec<_> =
        pool.install(|| catalogue::all().into_iter().par_bridge().flat_map_iter(compile).collect());
    // A processor's code lies together, in an order that does not depend on the threads.
    objects.sort_by(|a, b| (a.set, &a.file).cmp(&(b.set, &b.file)));

    for file in fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let age =
            fs::metadata(&file).and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        let is_old = file.extension().is_some_and(|end| end == "o") && age > Some(DAY);
        if is_old && !objects.iter().any(|object| object.file == file) {
            let _ = fs::remove_file(file);
        }
    }
    objects
}

fn main() {
    println!("cargo::rerun-if-changed=worker.c");
    println!("cargo::rerun-if-env-changed=CLANG");
    let (clang, out) = (Clang::new(), PathBuf::from(variable("OUT_DIR")));
    let objects =
        if env::var_os("CARGO_FEATURE_KERNELS").is_some() { all_objects(&clang, &out) } else { Vec::new() };
    let mut library = cc::Build::new();
    library.compiler(&clang.program).file("worker.c").flag("-fvisibility=hidden").warnings_into_errors(true);
    library.objects(objects.iter().map(|object| &object.file)).compile("maccel_kernels");
    println!("cargo::rustc-link-lib=m");

    let (mut declarations, mut arms) = (String::new(), String::new());
    for &Object { key, set, .. } in &objects {
        let symbol = symbol(key, set);
        let _ = writeln!(declarations, "fn {symbol}(kernel: u32, arguments: *const Slot) -> c_int;");
        let _ = writeln!(arms, "({key}, InstructionSet::{set:?}) => Some({symbol}),");
    }
    let code = format!(
        "unsafe extern \"C\" {{\n{declarations}}}\n\
         #[allow(clippy::match_single_binding)]\n\
         fn entry(key: u64, set: InstructionSet) -> Option<Entry> {{\nmatch (key, set) {{\n{arms}_ => None,\n}}\n}}\n"
    );
    fs::write(out.join("entries.rs"), code).expect("the build folder can be written");
}
