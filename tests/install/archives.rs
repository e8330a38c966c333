//! The archives of `make dist`, unpacked far from the checkout.

use crate::checks::*;
use crate::support::hosts::{host, printed, root, succeed, words};
use crate::support::server::{Place, Server};
use crate::support::ways::opencl;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

const OLDEST_GLIBC: [u32; 2] = [2, 28];

const BINARIES: [&str; 4] = [
    "bin/magick-accel",
    "lib/libmagick_accel.so",
    "lib/libmagick_accel_preload.so",
    "lib/libmagick_accel_profiler.so",
];

/// The archives of these tests lie apart from the real ones, because they are not optimized. That would take CI
/// minutes longer, and changes nothing of how they are linked and laid out.
const FOLDER: &str = "build/cross/unoptimized";

/// Makes one archive, and returns what the build complained of.
fn make(architecture: &str) -> String {
    let mut make = command("make", &format!("dist DIST_FOLDER={FOLDER} ARCHITECTURES={architecture}"));
    for (setting, value) in [("OPT_LEVEL", "0"), ("LTO", "false"), ("CODEGEN_UNITS", "16")] {
        make.env(format!("CARGO_PROFILE_DIST_{setting}"), value);
    }
    // This processor's kernels are compiled already. The other's never run, so clang need not optimize them. They are
    // kept where no real build finds them.
    if architecture != std::env::consts::ARCH {
        make.env("CCC_OVERRIDE_OPTIONS", "# O0").env("KERNEL_OBJECTS", root().join(FOLDER).join("kernels"));
    }
    String::from_utf8(succeed(&mut make).stderr).unwrap()
}

/// Unpacks one archive in `folder`, and returns the folder that this makes.
fn unpack(architecture: &str, folder: &Path) -> PathBuf {
    static MADE: LazyLock<String> = LazyLock::new(|| make("x86_64") + &make("aarch64"));
    // No lint sees the code for the other processor.
    assert!(!MADE.contains("warning"), "{}", *MADE);
    let name = format!("magick-accel-{}-{architecture}", env!("CARGO_PKG_VERSION"));
    succeed(
        command("tar", "-x -z -f").arg(root().join(format!("{FOLDER}/{name}.tar.gz"))).arg("-C").arg(folder),
    );
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    folder.join(name)
}

#[test]
#[ignore = "slow: it builds the project again"]
fn each_binary_is_for_its_processor_and_needs_only_an_old_c_library() {
    for (architecture, machine, largest_page) in
        [("x86_64", "X86-64", 4 << 10), ("aarch64", "AArch64", 64 << 10)]
    {
        let folder = TempDir::new().unwrap();
        let prefix = unpack(architecture, folder.path());
        for binary in BINARIES {
            let facts = printed(command("readelf", "--wide -h -l -d -V").arg(prefix.join(binary)));
            assert!(
                facts.contains(machine) && !facts.contains("RPATH") && !facts.contains("RUNPATH"),
                "{facts}"
            );

            let versions = facts.split_whitespace().filter_map(|word| word.strip_prefix("GLIBC_"));
            let numbers =
                |version: &str| version.split('.').map(|part| part.parse().unwrap()).collect::<Vec<u32>>();
            let newest = versions.filter(|version| !version.ends_with(')')).map(numbers).max().unwrap();
            assert!(newest[..] <= OLDEST_GLIBC[..], "{binary} for {architecture} needs {newest:?}");

            let segments = facts.lines().filter(|line| line.trim_start().starts_with("LOAD "));
            let alignment =
                |line: &str| usize::from_str_radix(line.rsplit_once("0x").unwrap().1, 16).unwrap();
            assert!(segments.map(alignment).min().unwrap() >= largest_page, "{facts}");
        }
    }
}

#[test]
#[ignore = "slow: it builds the project again"]
fn an_archive_works_wherever_it_is_unpacked() {
    let folder = TempDir::new().unwrap();
    let prefix = unpack(std::env::consts::ARCH, folder.path());
    assert_runs_the_main_job(&prefix, &prefix.join("lib"));
    assert_serves_consumers(&prefix, &prefix.join("lib"), None);
    assert_has_its_manual(&prefix, "1", "site-functions");
}

/// Runs `program` with the loader and the C library of the glibc that the archives are built against.
fn under_old_glibc(program: &Path) -> Command {
    let ask = |arguments| {
        let compiler = format!("{}-conda-linux-gnu-gcc {arguments}", std::env::consts::ARCH);
        PathBuf::from(printed(&mut command("scripts/with-toolchain", &compiler)).trim())
    };
    let (libraries, unwinder) = (ask("-print-sysroot").join("lib64"), ask("-print-file-name=libgcc_s.so.1"));
    let mut loader = command(libraries.join("ld-2.28.so"), "--inhibit-cache --library-path");
    loader.arg(std::env::join_paths([&libraries, unwinder.parent().unwrap()]).unwrap()).arg(program);
    loader
}

#[test]
#[ignore = "slow: it builds the project again"]
fn it_works_under_an_old_glibc() {
    let folder = TempDir::new().unwrap();
    let (prefix, host) = (unpack(std::env::consts::ARCH, folder.path()), host(7));
    let accel = prefix.join("bin/magick-accel");
    // This machine's driver needs this machine's C library, so it stays in a server.
    let place = Place::new();
    let mut serve = command(&accel, "serve --idle 10min");
    serve.envs(place.as_the_users()).envs([opencl()]);
    let server = Server::spawn(place, serve);

    let job = words("rgb.pam -flop -blur 0x8 -resize 50% pam:-");
    let preloads = ["profiler", "preload"].map(|name| prefix.join(format!("lib/libmagick_accel_{name}.so")));
    let mut ours = under_old_glibc(&host.path());
    ours.args(&job).current_dir(host.inputs()).env("LD_PRELOAD", std::env::join_paths(preloads).unwrap());
    ours.envs([server.named()]).envs([
        ("MAGICK_ACCEL", "always"),
        ("MAGICK_ACCEL_LOG", "1"),
        ("LD_DEBUG", "files"),
    ]);
    let output = succeed(&mut ours);
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(["flop ran", "blur ran", "resize ran"].iter().all(|part| log.contains(part)), "{log}");
    assert!(
        log.lines().any(|line| line.contains("calling init:") && line.ends_with("sysroot/lib64/libc.so.6")),
        "{log}"
    );
    assert!(output.stdout == succeed(host.plain().args(&job)).stdout);

    let status = printed(under_old_glibc(&accel).arg("status").envs(server.as_the_users()));
    assert!(status.contains("calls"), "{status}");
}
