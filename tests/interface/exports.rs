//! What the shared libraries offer to a process, and what they ask of it.

use crate::support::hosts::{built, succeed};
use host::bindings::hooked;
use std::collections::BTreeSet;
use std::process::Command;

const LIBRARY: &str = "libmagick_accel.so";
const PRELOAD: &str = "libmagick_accel_preload.so";
const PROFILER: &str = "libmagick_accel_profiler.so";

fn inspect(tool: &str, flags: &[&str], library: &str) -> String {
    String::from_utf8(succeed(Command::new(tool).args(flags).arg(built(library))).stdout).unwrap()
}

fn names(list: &str) -> BTreeSet<String> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(String::from).collect()
}

fn assert_exports(library: &str, pinned: &str) {
    let (found, pinned) = (names(&inspect("nm", &["-Dj", "--defined-only"], library)), names(pinned));
    let (new, lost): (Vec<_>, Vec<_>) =
        (found.difference(&pinned).collect(), pinned.difference(&found).collect());
    assert!(
        new.is_empty() && lost.is_empty(),
        "{library} differs from tests/interface/: new {new:?}, lost {lost:?}"
    );
}

#[test]
fn the_library_exports_the_pinned_names() {
    assert_exports(LIBRARY, include_str!("library.txt"));
}

#[test]
fn the_preload_library_adds_the_hooks() {
    let hooks = hooked().flat_map(|operation| operation.hooks).map(|hook| hook.symbol.to_str().unwrap());
    let names: Vec<_> = hooks.chain([include_str!("preload.txt"), include_str!("library.txt")]).collect();
    assert_exports(PRELOAD, &names.join("\n"));
}

#[test]
fn the_profiler_has_the_hooks_and_its_own_list() {
    let hooks = hooked().flat_map(|operation| operation.hooks).map(|hook| hook.symbol.to_str().unwrap());
    let lines = include_str!("../../crates/profiler/functions.txt")
        .lines()
        .filter(|line| !line.starts_with(['#', '[']));
    let names: Vec<_> = hooks.chain(lines.flat_map(str::split_whitespace)).collect();
    assert_exports(PROFILER, &names.join("\n"));
}

#[test]
fn each_export_is_declared_in_a_header() {
    let headers = concat!(
        include_str!("../../include/magick_accel.h"),
        include_str!("../../include/magick_accel_module.h")
    );
    for name in names(include_str!("library.txt")) {
        let declares = |line: &str| line.split([' ', '*']).any(|word| word.starts_with(&format!("{name}(")));
        assert!(headers.lines().filter(|line| !line.starts_with(' ')).any(declares), "{name}");
    }
}

#[test]
fn none_links_imagemagick_or_opencl() {
    const SYSTEM: [&str; 7] = ["ld-linux", "libc.", "libdl.", "libgcc_s.", "libm.", "libpthread.", "librt."];
    for library in [LIBRARY, PRELOAD, PROFILER] {
        let headers = inspect("objdump", &["-p"], library);
        let needed: Vec<_> = headers.lines().filter_map(|line| line.trim().strip_prefix("NEEDED")).collect();
        assert!(!needed.is_empty());
        for name in needed {
            assert!(SYSTEM.iter().any(|system| name.trim().starts_with(system)), "{library} needs {name}");
        }
        // A symbol that no needed library supplies has no version, and the process would have to supply it.
        let undefined = inspect("nm", &["-D", "--undefined-only"], library);
        let loose: Vec<_> =
            undefined.lines().filter(|line| line.contains(" U ") && !line.contains('@')).collect();
        assert!(loose.is_empty(), "{library} uses {loose:?}");
    }
}
