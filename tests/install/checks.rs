//! What any installation must be able to do.

use crate::support::hosts::{built, hosts, logging, printed, root, succeed, words};
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

pub const SONAME: &str = "libmagick_accel.so.0";

/// A command that cannot find this checkout's libraries, as cargo's tests otherwise would.
pub fn command(program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(words(arguments));
    for name in ["LD_LIBRARY_PATH", "CARGO_TARGET_DIR", "MAKEFLAGS", "SUDO_USER"] {
        command.env_remove(name);
    }
    // A clone would otherwise compile all kernels again.
    command.env("KERNEL_OBJECTS", built("deps").ancestors().nth(2).unwrap().join("kernels"));
    command
}

pub fn assert_runs_the_main_job(prefix: &Path, lib: &Path) {
    let (accel, host) = (prefix.join("bin/magick-accel"), &hosts()[0]);
    let preload = printed(&mut command(&accel, "run printenv LD_PRELOAD"));
    assert_eq!(Path::new(preload.trim()), lib.join("libmagick_accel_preload.so"));

    let job = words("rgb.pam -blur 0x8 -resize 50% pam:-");
    let ours =
        succeed(logging(&mut command(&accel, "run")).arg(host.path()).args(&job).current_dir(host.inputs()));
    let log = String::from_utf8_lossy(&ours.stderr);
    assert!(log.contains("blur ran") && log.contains("resize ran"), "{log}");
    assert!(ours.stdout == succeed(host.plain().args(&job)).stdout);

    let profiled = succeed(command(&accel, "profile").arg(host.path()).args(&job).current_dir(host.inputs()));
    assert!(String::from_utf8_lossy(&profiled.stderr).contains("ReadImage"), "{profiled:?}");
}

/// `ending` is that of a manual page, and `zsh` the folder of zsh's completions.
pub fn assert_has_its_manual(prefix: &Path, ending: &str, zsh: &str) {
    let share = prefix.join("share");
    let page =
        printed(command("gzip", "-dcf").arg(share.join(format!("man/man1/magick-accel-stats.{ending}"))));
    assert!(page.contains(".SH OPTIONS") && page.contains("prometheus"), "{page}");
    let complete = r#". "$0"; COMP_WORDS=(magick-accel stats --p) COMP_CWORD=2
        read -r function < <(complete -p magick-accel | grep -o '_[a-z_]*'); $function magick-accel --p stats; echo "${COMPREPLY[@]}""#;
    let script = share.join("bash-completion/completions/magick-accel");
    assert_eq!(printed(command("bash", "-c").arg(complete).arg(script)), "--prometheus\n");
    let zsh = format!("zsh/{zsh}/_magick-accel");
    for file in [&zsh, "fish/vendor_completions.d/magick-accel.fish", "doc/magick-accel/CHANGELOG.md"] {
        assert!(std::fs::read_to_string(share.join(file)).unwrap().contains("prometheus"), "{file}");
    }
}

/// systemd checks that the command exists, so this is for an installation that lies where it was meant for.
pub fn assert_systemd_takes_the_units(prefix: &Path) {
    for (folder, name) in
        [("share/systemd/user", "magick-accel"), ("lib/systemd/system", "magick-accel@daemon")]
    {
        let units = ["socket", "service"].map(|kind| prefix.join(folder).join(format!("{name}.{kind}")));
        let output = succeed(command("systemd-analyze", "verify --man=no").args(units));
        let complaints = String::from_utf8_lossy(&output.stderr);
        assert!(!complaints.contains("magick-accel"), "{complaints}");
    }
}

/// The dynamic section's lines.
pub fn dynamic(file: &Path) -> String {
    printed(command("readelf", "-d").arg(file))
}

fn assert_consumer_works(program: &Path, shared: bool) {
    assert_eq!(dynamic(program).contains(&format!("[{SONAME}]")), shared, "{}", program.display());
    assert_eq!(printed(&mut command(program, "")), "the white dot is now 10\n");
}

/// `sysroot` is where the installation lies, if that is not where it was meant for.
pub fn assert_serves_consumers(prefix: &Path, lib: &Path, sysroot: Option<&Path>) {
    let (scratch, source) = (TempDir::new().unwrap(), root().join("examples/blur.c"));
    let mut query = command("pkg-config", "--cflags --libs magick-accel");
    query
        .env("PKG_CONFIG_PATH", lib.join("pkgconfig"))
        .envs(sysroot.map(|path| ("PKG_CONFIG_SYSROOT_DIR", path)));
    let program = scratch.path().join("by-pkg-config");
    let mut compile = command("cc", "-Wall -Wextra -Werror -o");
    compile.args([&program, &source]).args(words(&printed(&mut query)));
    succeed(compile.arg(format!("-Wl,-rpath,{}", lib.display())));
    assert_consumer_works(&program, true);

    let mut configure = command("cmake", "-S tests/clients/consumer -B");
    configure.arg(scratch.path()).arg(format!("-DSOURCE={}", source.display()));
    succeed(configure.arg(format!("-DCMAKE_PREFIX_PATH={}", prefix.display())));
    succeed(command("cmake", "--build").arg(scratch.path()));
    assert_consumer_works(&scratch.path().join("shared"), true);
    assert_consumer_works(&scratch.path().join("static"), false);
}
