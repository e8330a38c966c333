//! A hook leads to whatever its caller would have reached without us.

use crate::scenario::{bounded, compile};
use crate::support::hosts::{built, host, succeed, words};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The program, and its two plug-ins.
static BUILT: LazyLock<[PathBuf; 3]> = LazyLock::new(|| {
    let plug_in = |own| {
        compile(
            &format!("namesake{own}.so"),
            &["namesake.c"],
            &words(&format!("-O2 -shared -fPIC -fno-inline -Wl,-z,relro,-z,now -DOWN={own}")),
        )
    };
    [compile("plug_ins", &["plug_ins.c"], &[]), plug_in(1), plug_in(2)]
});

/// Runs the program without us, with us switched off, and with us on. Returns the last log.
fn log_beside(core: Option<&Path>) -> String {
    let [program, plug_ins @ ..] = &*BUILT;
    let run = |(library, mode): (PathBuf, &str)| {
        let mut command = bounded(program);
        command.args(plug_ins).args(core).env("LD_PRELOAD", library).env("MAGICK_ACCEL", mode);
        String::from_utf8(succeed(&mut command).stderr).unwrap()
    };
    let ours = || built("libmagick_accel_preload.so");
    let [.., log] = [(PathBuf::new(), "off"), (ours(), "off"), (ours(), "always")].map(run);
    log
}

#[test]
fn a_plug_in_reaches_its_own_function_of_any_signature() {
    assert_eq!(log_beside(None), "");
}

#[test]
fn a_private_host_is_served_beside_them_whatever_its_file_is_called() {
    let folder = tempfile::tempdir().unwrap();
    let renamed = folder.path().join("libpictures.so");
    fs::copy(host(6).core_library(), &renamed).unwrap();
    for core in [renamed, host(7).core_library()] {
        let log = log_beside(Some(&core));
        assert_eq!(log.matches("resize ran on").count(), 2, "{log}");
    }
}
