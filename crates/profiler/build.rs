//! Writes an export for each function in `functions.txt`, and for each one that the operations' descriptors hook.

use std::collections::BTreeMap;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");

    let (mut roles, mut role) = (BTreeMap::new(), "");
    let lines = include_str!("functions.txt").lines().filter(|line| !line.starts_with('#'));
    for word in lines.flat_map(str::split_whitespace) {
        match word.starts_with('[') {
            true => role = word.trim_matches(['[', ']']),
            false => _ = roles.insert(word, role),
        }
    }
    for hook in host::bindings::OPERATIONS.iter().flat_map(|operation| operation.hooks) {
        roles.insert(hook.symbol.to_str().expect("a function's name is ASCII"), "Hooked");
    }
    let exports: String =
        roles.iter().map(|(name, role)| format!("export!({name}, c\"{name}\", {role});\n")).collect();
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("exports.rs"), exports).expect("the build folder can be written");
}
