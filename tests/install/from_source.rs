//! Installs from a fresh clone and from its Debian package, and uses both with the clone gone.

use crate::checks::*;
use crate::support::hosts::{built, hosts, printed, root, succeed, words};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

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

    // Optimizing our own crates would take a minute, and changes nothing of how they are installed.
    let settings = clone.join(".cargo/config.toml");
    let members = fs::read_dir("crates").unwrap().map(|entry| entry.unwrap().file_name());
    let unoptimized: String = members
        .map(|name| format!("[profile.release.package.magick-accel-{}]\nopt-level = 0\n", name.display()))
        .collect();
    fs::write(&settings, fs::read_to_string(&settings).unwrap() + &unoptimized).unwrap();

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

#[test]
fn only_the_main_library_has_the_soname_and_the_build_folder_serves_it() {
    assert!(dynamic(&built(SONAME)).contains(&format!("soname: [{SONAME}]")));
    assert!(!dynamic(&built("libmagick_accel_preload.so")).contains(SONAME));
}

#[test]
#[ignore = "slow: it builds the project again"]
fn a_clone_and_its_package_work_with_the_checkout_gone() {
    let scratch = TempDir::new().unwrap();
    let [prefix, staged, system, package] =
        ["prefix", "staged", "system", "package.deb"].map(|name| scratch.path().join(name));
    let clone = clone_into(scratch.path());
    let make = |arguments: String| printed(command("make", &arguments).current_dir(&clone));

    let demo = make("demo".into());
    assert!(demo.contains("resize ran") && demo.contains("The same file, byte for byte, at"), "{demo}");
    let demo = make(format!("demo 'IMAGE={}'", hosts()[0].inputs().join("rgb.pam").display()));
    assert!(demo.contains("rgb.pam") && demo.contains("The same file, byte for byte"), "{demo}");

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
    assert_has_its_manual(&prefix, "1", "site-functions");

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
    assert_has_its_manual(&usr, "1.gz", "vendor-completions");
    for unit in ["share/systemd/user/magick-accel.service", "lib/systemd/system/magick-accel@.service"] {
        assert!(fs::read_to_string(usr.join(unit)).unwrap().contains("=\"/usr/bin/magick-accel\" serve"));
    }
    succeed(&mut dpkg("--purge magick-accel"));
    assert!(!usr.exists());
}

#[test]
fn sudo_make_install_refuses_an_old_build() {
    let folder = TempDir::new().unwrap();
    let (release, source) = (folder.path().join("release"), folder.path().join("a source.rs"));
    fs::create_dir(&release).unwrap();
    fs::write(&source, "").unwrap();
    let list = format!("product: /no/such/build.rs {}\n", source.display().to_string().replace(' ', "\\ "));
    for name in [
        "magick-accel",
        "libmagick_accel.so",
        "libmagick_accel.a",
        "libmagick_accel_profiler.so",
        "libmagick_accel_preload.so",
    ] {
        fs::write(release.join(name), "").unwrap();
        fs::write(release.join(name).with_extension("d"), &list).unwrap();
    }
    let mut make = command("make", "");
    make.arg("install").current_dir(root()).env("SUDO_USER", "someone");
    make.env("CARGO_TARGET_DIR", folder.path()).env("DESTDIR", folder.path().join("staged"));
    succeed(&mut make);
    succeed(command("touch", "-d '1 minute'").arg(source));
    let old = make.output().unwrap();
    assert!(
        !old.status.success() && String::from_utf8_lossy(&old.stderr).contains("run make first"),
        "{old:?}"
    );
}
