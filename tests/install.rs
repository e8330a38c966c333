//! Installs from a fresh clone and from its Debian package, and uses both with the clone gone.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use support::hosts::{built, hosts, logging, root, succeed, words};
use tempfile::TempDir;

const SONAME: &str = "libmagick_accel.so.0";

/// A command that cannot find this checkout's libraries, as cargo's tests otherwise would.
fn command(program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(words(arguments));
    for name in ["LD_LIBRARY_PATH", "CARGO_TARGET_DIR", "MAKEFLAGS", "SUDO_USER"] {
        command.env_remove(name);
    }
    command
}

fn printed(command: &mut Command) -> String {
    String::from_utf8(succeed(command).stdout).unwrap()
}

fn files(folder: &Path) -> String {
    printed(command("find", "").arg(folder).args(words("! -type d")))
}

/// A clone of a repository that holds the working tree as it is now.
fn clone_into(scratch: &Path) -> PathBuf {
    let (origin, clone) = (scratch.join("origin.git"), scratch.join("clone"));
    succeed(command("git", "init -q --bare").arg(&origin));
    for step in ["add -A", "-c user.name=test -c user.email=test@localhost commit -q --no-gpg-sign -m tree"] {
        succeed(command("git", step).env("GIT_DIR", &origin).env("GIT_WORK_TREE", root()));
    }
    succeed(command("git", "clone -q").arg(format!("file://{}", origin.display())).arg(&clone));

    // Spares the clone its dependencies' compilation. Its own sources are newer, so those are built.
    let release = built("deps").parent().unwrap().with_file_name("release");
    for folder in [".fingerprint", "build", "deps"].into_iter().filter(|folder| release.join(folder).exists())
    {
        let target = clone.join("target/release").join(folder);
        fs::create_dir_all(&target).unwrap();
        let entries = fs::read_dir(release.join(folder)).unwrap().map(|entry| entry.unwrap().path());
        let is_ours = |path: &PathBuf| path.file_name().unwrap().to_string_lossy().contains("magick");
        succeed(command("cp", "-a -t").arg(target).args(entries.filter(|path| !is_ours(path))));
    }
    clone
}

fn assert_runs_the_main_job(prefix: &Path, lib: &Path) {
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

/// systemd checks that the command exists, so this is for an installation that lies where it was meant for.
fn assert_systemd_takes_the_units(prefix: &Path) {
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
fn dynamic(file: &Path) -> String {
    printed(command("readelf", "-d").arg(file))
}

fn assert_consumer_works(program: &Path, shared: bool) {
    assert_eq!(dynamic(program).contains(&format!("[{SONAME}]")), shared, "{}", program.display());
    assert_eq!(printed(&mut command(program, "")), "the white dot is now 10\n");
}

/// `sysroot` is where the installation lies, if that is not where it was meant for.
fn assert_serves_consumers(prefix: &Path, lib: &Path, sysroot: Option<&Path>) {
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

#[test]
fn only_the_main_library_has_the_soname_and_the_build_folder_serves_it() {
    assert!(dynamic(&built(SONAME)).contains(&format!("soname: [{SONAME}]")));
    assert!(!dynamic(&built("libmagick_accel_preload.so")).contains(SONAME));
}

#[test]
fn a_clone_and_its_package_work_with_the_checkout_gone() {
    let scratch = TempDir::new().unwrap();
    let [prefix, staged, system, package] =
        ["prefix", "staged", "system", "package.deb"].map(|name| scratch.path().join(name));
    let clone = clone_into(scratch.path());
    let make = |arguments: String| printed(command("make", &arguments).current_dir(&clone));

    let demo = make(format!("demo 'IMAGE={}'", hosts()[0].inputs().join("rgb.pam").display()));
    assert!(demo.contains("blur ran") && demo.contains("The same pixels"), "{demo}");

    make(format!("install 'PREFIX={}'", prefix.display()));
    make(format!("install PREFIX=/opt/accel 'DESTDIR={}'", staged.display()));
    assert_eq!(files(&staged.join("opt/accel")).lines().count(), files(&prefix).lines().count());
    let description = fs::read_to_string(staged.join("opt/accel/lib/pkgconfig/magick-accel.pc")).unwrap();
    assert!(description.starts_with("prefix=/opt/accel\n"));
    make(format!("uninstall PREFIX=/opt/accel 'DESTDIR={}'", staged.display()));
    assert_eq!(files(&staged), "");

    make("deb".into());
    let made = printed(command("find", "").arg(clone.join("build")).args(["-name", "*.deb"]));
    fs::rename(made.trim(), &package).unwrap();
    fs::remove_dir_all(&clone).unwrap();

    assert_runs_the_main_job(&prefix, &prefix.join("lib"));
    assert_serves_consumers(&prefix, &prefix.join("lib"), None);
    assert_systemd_takes_the_units(&prefix);

    // A root of its own has none of the dependencies, so those are checked against this system's.
    let depends = printed(command("dpkg-deb", "--field").arg(&package).arg("Depends"));
    succeed(command("apt-get", "satisfy --simulate").arg(depends.trim()));
    fs::create_dir_all(system.join("var/lib/dpkg/updates")).unwrap();
    let dpkg = |action: &str| {
        let mut dpkg = command("dpkg", "--force-depends,not-root,bad-path --log=/dev/null");
        dpkg.arg(format!("--root={}", system.display())).args(words(action));
        dpkg
    };
    succeed(dpkg("--install").arg(&package));
    let (usr, multiarch) = (system.join("usr"), printed(&mut command("cc", "-print-multiarch")));
    let lib = usr.join("lib").join(multiarch.trim());
    assert_runs_the_main_job(&usr, &lib);
    assert_serves_consumers(&usr, &lib, Some(&system));
    for unit in ["share/systemd/user/magick-accel.service", "lib/systemd/system/magick-accel@.service"] {
        assert!(fs::read_to_string(usr.join(unit)).unwrap().contains("=\"/usr/bin/magick-accel\" serve"));
    }
    succeed(&mut dpkg("--purge magick-accel"));
    assert!(!usr.exists());
}
