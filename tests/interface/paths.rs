//! What `make install` puts under the prefix.

use crate::support::hosts::{built, succeed};
use std::process::Command;

const PATHS: [&str; 23] = [
    "bin/magick-accel",
    "include/magick_accel.h",
    "include/magick_accel_module.h",
    "lib/cmake/magick-accel/magick-accel-config-version.cmake",
    "lib/cmake/magick-accel/magick-accel-config.cmake",
    "lib/libmagick_accel.a",
    "lib/libmagick_accel.so",
    "lib/libmagick_accel.so.0",
    "lib/libmagick_accel_preload.so",
    "lib/libmagick_accel_profiler.so",
    "lib/pkgconfig/magick-accel.pc",
    "lib/systemd/system/magick-accel@.service",
    "lib/systemd/system/magick-accel@.socket",
    "share/bash-completion/completions/magick-accel",
    "share/doc/magick-accel/CHANGELOG.md",
    "share/doc/magick-accel/LICENSE-APACHE",
    "share/doc/magick-accel/LICENSE-MIT",
    "share/fish/vendor_completions.d/magick-accel.fish",
    "share/man/man1/magick-accel-run.1",
    "share/man/man1/magick-accel.1",
    "share/systemd/user/magick-accel.service",
    "share/systemd/user/magick-accel.socket",
    "share/zsh/site-functions/_magick-accel",
];

#[test]
fn each_path_is_installed() {
    let (prefix, library) = (tempfile::tempdir().unwrap(), built("libmagick_accel.so"));
    let mut install = Command::new("packaging/install");
    install.arg("from").arg(library.parent().unwrap()).env_remove("DESTDIR");
    succeed(install.env("PREFIX", prefix.path()).env("LIBDIR", prefix.path().join("lib")));
    for path in PATHS {
        assert!(prefix.path().join(path).is_file(), "{path}");
    }
}
