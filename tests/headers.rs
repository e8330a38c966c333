//! The committed headers: they equal what cbindgen generates, and compile wherever they may be included.

mod support;

use std::process::Command;
use support::hosts::{hosts, succeed};

/// Each header, its settings, and the module that it describes.
const HEADERS: [(&str, &str, &str); 2] = [
    ("include/magick_accel.h", "cbindgen.toml", "src/pixels/mod.rs"),
    ("include/magick_accel_module.h", "src/module/cbindgen.toml", "src/module/mod.rs"),
];

#[test]
fn headers_equal_what_cbindgen_generates() {
    for (header, settings, source) in HEADERS {
        let config = cbindgen::Config::from_file(settings).unwrap();
        let bindings = cbindgen::Builder::new().with_config(config).with_src(source).generate().unwrap();
        if std::env::var_os("WRITE_HEADERS").is_some() {
            bindings.write_to_file(header);
        }
        let mut generated = Vec::new();
        bindings.write(&mut generated);
        assert!(std::fs::read(header).unwrap() == generated, "{header} is out of date: run `make headers`");
    }
}

/// Compiles a file that includes `first` and then every header, as C99 and as C++.
fn compile_after(first: &str, flags: &[String]) {
    let ours = std::fs::read_dir("include").unwrap();
    let ours: String = ours.map(|entry| format!("#include {:?}\n", entry.unwrap().file_name())).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{first}\n{ours}{ours}")).unwrap();
    for language in [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]] {
        let mut compile = Command::new("cc");
        compile.args(["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Iinclude"]);
        succeed(compile.args(language).args(flags).arg(file.path()));
    }
}

#[test]
fn headers_compile_without_imagemagick() {
    compile_after("", &[]);
}

#[test]
fn headers_compile_with_each_host() {
    for host in hosts() {
        let folder = if host.is7() { "MagickCore" } else { "magick" };
        compile_after(&format!("#include <{folder}/MagickCore.h>"), &host.flags("cflags"));
        compile_after("", &host.flags("cflags"));
    }
}
