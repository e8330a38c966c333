//! A job that ImageMagick finishes in a sandbox, or short of temporary space, it finishes with us.

use crate::scenario::bounded;
use crate::support::drivers::driver;
use crate::support::hosts::{built, host, succeed, words};
use crate::support::server::{A_GPU, Place, Server};
use crate::support::ways::opencl;
use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Runs a command under a filter that kills it for any system call but those that replace `ALLOWED`.
const SANDBOX: &str = r#"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#define ALLOW(number) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
static struct sock_filter filter[] = {
  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
ALLOWED
  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
};
int main(int count, char **words) {
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  if (count < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) return 125;
  return execvp(words[1], words + 1);
}
"#;

/// The system calls in one of systemd's sets.
fn system_calls(set: &str) -> BTreeSet<String> {
    let listed = succeed(Command::new("systemd-analyze").args(["syscall-filter", set])).stdout;
    let listed = String::from_utf8(listed).unwrap();
    let names =
        listed.lines().skip(1).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    names
        .flat_map(|name| if name.starts_with('@') { system_calls(name) } else { [name.into()].into() })
        .collect()
}

fn sandbox(folder: &Path) -> PathBuf {
    let calls = system_calls("@system-service");
    assert!(calls.contains("openat") && !calls.contains("mincore"), "{calls:?}");
    let allowed: String =
        calls.iter().map(|name| format!("#ifdef __NR_{name}\nALLOW(__NR_{name})\n#endif\n")).collect();
    std::fs::write(folder.join("sandbox.c"), SANDBOX.replace("ALLOWED", &allowed)).unwrap();
    succeed(Command::new("cc").args(words("-Wall -Wextra -Werror sandbox.c -o sandbox")).current_dir(folder));
    folder.join("sandbox")
}

/// `command`, with its variables and its folder, behind the words of a launcher.
fn behind(launcher: &[&str], command: &Command) -> Command {
    let mut outer = bounded(launcher[0].as_ref());
    outer.args(&launcher[1..]).arg(command.get_program()).current_dir(command.get_current_dir().unwrap());
    outer.envs(command.get_envs().map(|(name, value)| (name, value.unwrap())));
    outer
}

#[test]
fn systemds_filter_for_services_allows_all_that_we_do() {
    let (place, server) = (Place::new(), Server::start());
    let sandbox = sandbox(place.folder());
    // The blocks are large enough to be faulted in ahead, kept and used again.
    let file = place.folder().join("a.jpg").display().to_string();
    let job = words(&format!(
        "rgb.pam -sample 1600x1200! -flop -flip -blur 0x1 -level 5% -function Polynomial 0.5,0.1 \
         -write {file} +delete {file} jpg:-"
    ));
    for (major, socket) in [(6, "off".into()), (7, server.socket())] {
        let launcher = [sandbox.to_str().unwrap()];
        let [ours, theirs] = [host(major).preloaded(), host(major).plain()].map(|command| {
            succeed(behind(&launcher, &command).env("MAGICK_ACCEL_SERVER", &socket).args(&job))
        });
        let log = String::from_utf8(ours.stderr).unwrap();
        assert!(ours.stdout == theirs.stdout && log.matches(" ran on ").count() == 9, "{log}");
    }

    // A server would carry the filter to every later command.
    succeed(
        Command::new(&sandbox)
            .arg(built("magick-accel"))
            .args(["run", "true"])
            .envs(place.as_the_users())
            .envs([A_GPU]),
    );
    assert!(!place.socket().exists());
}

/// The image takes 5 or 8 MB as a mapped file, and there is no space for a second.
#[test]
fn one_mapped_image_may_fill_the_temporary_space() {
    for (major, space) in [(6, "7m"), (7, "10m")] {
        let folder = tempfile::tempdir().unwrap();
        let mount = format!("mount -t tmpfs -o size={space} none \"$MAGICK_TEMPORARY_PATH\" && exec \"$@\"");
        let launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", &mount, "sh"];
        for (limit, call, way, expected) in [
            ("4MiB", "-modulate 100,130", "", "modulate ran"),
            ("4MiB", "-modulate 100,130", "opencl", "no temporary space"),
            ("4MiB", "-negate", "", "negate ran"),
            ("0", "-equalize", "checked", "the self-check cannot be made: there is no temporary space"),
        ] {
            let job =
                words(&format!("-limit memory {limit} -size 800x800 xc:orange {call} -format %# info:"));
            let [ours, theirs] = [host(major).preloaded(), host(major).plain()].map(|command| {
                succeed(
                    behind(&launcher, &command)
                        .env("MAGICK_ACCEL_TEST_UNCHECKED", if way == "checked" { "0" } else { "1" })
                        .envs((way == "opencl").then(opencl))
                        .env("MAGICK_ACCEL_CACHE", "/dev/null/none")
                        .env("MAGICK_TEMPORARY_PATH", folder.path())
                        .args(&job),
                )
            });
            let log = String::from_utf8(ours.stderr).unwrap();
            assert!(ours.stdout == theirs.stdout && log.contains(expected), "{major}, {call}: {log}");
        }
    }
}

/// The signal comes while the host holds the lock that its handler takes.
#[test]
fn sigterm_ends_a_job_that_is_deleting_a_cache_file() {
    let libraries =
        std::env::join_paths([built("libmagick_accel_preload.so"), driver("surroundings")]).unwrap();
    for (major, deletion) in [(6, "1"), (7, "1"), (7, "2")] {
        let folder = tempfile::tempdir().unwrap();
        let mut command = behind(&["env"], &host(major).preloaded());
        command
            .env("LD_PRELOAD", &libraries)
            .env("PRETEND_SIGTERM", deletion)
            .env("MAGICK_ACCEL_TEST_UNCHECKED", "1");
        command.env("MAGICK_TEMPORARY_PATH", folder.path());
        let job = words("-limit memory 500KB -limit map 0 rgb.pam -modulate 100,130 -flop null:");
        let output = command.args(job).output().unwrap();
        // The host's handler either raises the signal again, or exits with its number.
        assert_eq!(output.status.signal().or(output.status.code()), Some(libc::SIGTERM), "{output:?}");
    }
}
