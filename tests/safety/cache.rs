//! A cache that is damaged, foreign or unusable: still accelerated, still right.

use crate::scenario::Scenario;
use crate::support::cache::programs;
use crate::support::hosts::{host, succeed};
use base::limits::{MAX_CACHE_BYTES, MAX_CACHE_PROGRAMS};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};
use tempfile::TempDir;

/// Checks where the program comes from: `compiles` or `loads`.
fn check(scenario: &str, folder: &Path) {
    Scenario::new(&format!("{scenario} function")).env(("MAGICK_ACCEL_CACHE", folder)).passes();
}

/// A cache with one program, and that program's file.
fn filled() -> (TempDir, PathBuf) {
    let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap();
    check("compiles", folder.path());
    let [entry] = programs(folder.path()).try_into().unwrap();
    (folder, entry)
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_damaged_entry_is_compiled_again_and_replaced() {
    let (folder, entry) = filled();
    let good = fs::read(&entry).unwrap();
    let mut random = fastrand::Rng::with_seed(5);
    let mut damaged = vec![Vec::new(), good[..16].to_vec(), [&good[..], b"\0"].concat()];
    for _ in 0..3 {
        let mut flipped = good.clone();
        flipped[random.usize(..good.len())] ^= 1 << random.u8(..8);
        damaged.extend([flipped, good[..random.usize(..good.len())].to_vec()]);
    }
    for contents in damaged {
        fs::write(&entry, contents).unwrap();
        check("compiles", folder.path());
    }
    check("loads", folder.path());
}

#[test]
#[ignore = "slow: it tests a driver"]
fn an_entry_made_for_something_else_is_not_loaded() {
    let (folder, entry) = filled();
    Scenario::new("compiles function").schedule("gpu").env(("MAGICK_ACCEL_CACHE", folder.path())).passes();
    let other = programs(folder.path()).into_iter().find(|path| *path != entry).unwrap();
    fs::rename(other, entry).unwrap();
    check("compiles", folder.path());
}

#[test]
#[ignore = "slow: it tests a driver"]
fn an_entry_that_is_huge_or_no_plain_file_is_not_read() {
    let (folder, entry) = filled();
    let moved = folder.path().join("moved");
    fs::rename(&entry, &moved).unwrap();
    symlink(&moved, &entry).unwrap();
    check("compiles", folder.path());
    File::create(&entry).unwrap().set_len(1 << 36).unwrap();
    check("compiles", folder.path());
    fs::remove_file(&entry).unwrap();
    crate::support::hosts::succeed(std::process::Command::new("mkfifo").arg(&entry));
    check("compiles", folder.path());
}

#[test]
#[ignore = "slow: it tests a driver"]
fn what_other_users_can_write_is_not_trusted() {
    let (folder, entry) = filled();
    fs::set_permissions(&entry, Permissions::from_mode(0o666)).unwrap();
    check("compiles", folder.path());
    check("loads", folder.path());
    for mode in [0o770, 0o1777] {
        fs::set_permissions(&folder, Permissions::from_mode(mode)).unwrap();
        check("compiles", folder.path());
    }
    fs::remove_file(&entry).unwrap();
    check("compiles", folder.path());
    assert!(!entry.exists());
}

#[test]
#[ignore = "slow: it tests a driver"]
fn a_folder_that_is_read_only_or_impossible_costs_only_time() {
    for folder in ["/proc/self", "/dev/null/cache"] {
        check("compiles", Path::new(folder));
    }
}

#[test]
#[ignore = "slow: it tests a driver"]
fn the_folder_is_bounded_and_loses_only_our_own_oldest_files() {
    let (folder, entry) = filled();
    let add = |name: &str, bytes, days: usize| {
        let file = File::create(folder.path().join(name)).unwrap();
        file.set_len(bytes).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(86_400 * days as u64)).unwrap();
        folder.path().join(name)
    };
    let program = |number: usize, bytes| add(&format!("old-{number:032x}.bin"), bytes, number + 1);
    let store_again = || {
        fs::remove_file(&entry).unwrap();
        check("compiles", folder.path());
        assert!(entry.exists());
    };
    let kept = [add("photo.jpg", MAX_CACHE_BYTES, 9999), add("1-2-3.magick-accel-draft", 1, 0)];
    let stale = add("4-5-6.magick-accel-draft", 1, 1);
    let old: Vec<_> = (0..MAX_CACHE_PROGRAMS + 5).map(|number| program(number, 1)).collect();
    store_again();
    assert_eq!(programs(folder.path()).len(), MAX_CACHE_PROGRAMS);
    assert!(old[MAX_CACHE_PROGRAMS - 2].exists() && !stale.exists());
    program(1, MAX_CACHE_BYTES);
    store_again();
    assert_eq!(programs(folder.path()).len(), 2);
    assert!(old[0].exists() && kept.iter().all(|path| path.exists()));
}

#[test]
fn a_limit_on_file_sizes_costs_only_the_verdict() {
    let (folder, host) = (tempfile::tempdir().unwrap(), host(6));
    let (mut shell, convert) = (Command::new("sh"), host.preloaded());
    shell.envs(convert.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.env("MAGICK_ACCEL_CACHE", folder.path().join("new")).env_remove("MAGICK_ACCEL_TEST_UNCHECKED");
    shell.args(["-c", r#"ulimit -f 0; exec "$0" rgb.pam -blur 0x2 null:"#]).arg(host.path());
    let log = succeed(shell.current_dir(host.inputs())).stderr;
    assert!(String::from_utf8_lossy(&log).contains("blur ran"));
}
