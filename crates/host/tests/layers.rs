//! The crate's modules form layers: each names only those below it, and so can be read without the ones above.

use std::path::{Path, PathBuf};

/// From the top down, as in the overview in `src/lib.rs`.
const LAYERS: &[&str] = &[
    "codecs",
    "attempt",
    "names",
    "self_check",
    "bindings",
    "probe",
    "descriptor",
    "pixel_function",
    "signature",
    "request",
    "kind",
    "fusing",
    "choices",
    "own_call",
    "host_call",
    "magick",
    "registers",
];

/// Each `.rs` file under `folder`, as the path of its module and its code without the lines of comments.
fn sources(folder: &Path, parent: &[String]) -> Vec<(Vec<String>, String)> {
    let read = |path: PathBuf| {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut module = parent.to_vec();
        module.extend((name != "mod" && name != "lib").then_some(name));
        if path.is_dir() {
            return sources(&path, &module);
        }
        let text = std::fs::read_to_string(path).unwrap();
        vec![(module, text.lines().filter(|line| !line.trim_start().starts_with("//")).collect())]
    };
    std::fs::read_dir(folder).unwrap().flat_map(|entry| read(entry.unwrap().path())).collect()
}

/// Checks that `layers` lists the modules within `parent`, and that none of them names one that comes before it.
fn assert_layered(parent: &[&str], layers: &[&str]) {
    let rank = |name: &str| layers.iter().position(|&layer| layer == name);
    for (module, code) in sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]) {
        if module.len() <= parent.len() || module[..parent.len()] != *parent {
            continue;
        }
        let (path, layer) = (module.join("::"), &module[parent.len()]);
        let own = rank(layer).unwrap_or_else(|| panic!("{layer} has no place among the layers"));
        let from_the_root = format!("{}::", [&["crate"], parent].concat().join("::"));
        for prefix in [from_the_root, "super::".repeat(module.len() - parent.len())] {
            for rest in code.split(&prefix).skip(1) {
                // This also refuses `crate::Request` and `crate::{a, b}`, which would hide their layers.
                let named = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                let is_a_unit_test = prefix == "super::" && rank(named).is_none();
                assert!(is_a_unit_test || rank(named) >= Some(own), "{path} names {prefix}{named}");
            }
        }
    }
}

#[test]
fn no_module_names_one_above_it() {
    assert_layered(&[], LAYERS);
}

/// Only two families need another: animations composite, and `-emboss` ends with an equalization.
#[test]
fn the_families_of_bindings_form_no_circle() {
    let families = [
        "animation",
        "convolution",
        "colour",
        "composite",
        "drawing",
        "morphology",
        "moving",
        "noise",
        "resample",
        "tone",
    ];
    assert_layered(&["bindings"], &[&families[..], &["copying", "kernel_passes"]].concat());
}
