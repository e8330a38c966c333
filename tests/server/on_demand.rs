//! The server that `magick-accel run` starts.

use crate::job::{FUNCTION, Job};
use crate::support::hosts::{built, succeed};
use crate::support::server::{A_GPU, Place, eventually};
use crate::support::ways::opencl;
use std::fs;
use std::process::Command;

fn shell(place: &Place, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script])
        .arg(built("magick-accel"))
        .envs(place.as_the_users())
        .envs([A_GPU])
        .current_dir(place.folder());
    shell
}

/// A job that names an OpenCL device. The server has no GPU to offer to any other.
fn named(place: &Place) -> Job {
    Job::new(FUNCTION).envs(place.as_the_users()).env(opencl())
}

#[test]
fn sixteen_runs_start_one_server_that_holds_nothing_of_theirs() {
    let place = Place::new();
    // This returns only once no process holds the pipes. Each command looks for children of its own.
    let script = r#"for i in $(seq 16); do
        "$0" run sh -c 'read children </proc/$$/task/$$/children; echo "[$children]"' 7>file 8>&1 &
    done; wait"#;
    let own = [("MAGICK_ACCEL_MEMORY", "1M"), ("MAGICK_ACCEL_TIMEOUT", "1"), ("DATABASE_PASSWORD", "x")];
    let output = succeed(shell(&place, script).envs(own).env("POCL_KERNEL_CACHE", "1"));
    assert_eq!((String::from_utf8(output.stdout).unwrap(), output.stderr), ("[]\n".repeat(16), Vec::new()));

    place.status();
    let [server] = place.servers()[..] else { panic!("{:?}", place.servers()) };
    let about = |name: &str| std::path::PathBuf::from(format!("/proc/{server}/{name}"));
    assert_eq!(about("cwd").read_link().unwrap(), std::path::Path::new("/"));
    for file in about("fd").read_dir().unwrap().filter_map(|entry| entry.unwrap().path().read_link().ok()) {
        assert!(file.ends_with("/dev/null") || file.to_string_lossy().starts_with("socket:"), "{file:?}");
    }
    // SAFETY: the call touches no memory.
    assert!(unsafe { libc::getsid(server) != libc::getsid(0) });
    let read = |name| fs::read_to_string(about(name)).unwrap();
    assert!(
        read("cmdline").contains("--idle\u{0}300\0")
            && own.iter().all(|(name, _)| !read("environ").contains(name))
            && read("environ").contains("POCL_KERNEL_CACHE=1")
    );
    named(&place).assert_served();
}

#[test]
fn one_commands_choice_of_devices_is_not_forced_on_the_next() {
    let (place, choice) = (Place::new(), ("POCL_DEVICES", "pthread"));
    succeed(place.accel("run true").envs([A_GPU]).envs([choice]));
    named(&place).assert_starts_its_own_driver();
    named(&place).env(choice).assert_served();
}

#[test]
fn a_stale_socket_heals() {
    let place = Place::new();
    for _ in 0..2 {
        succeed(place.accel("run true").envs([A_GPU]));
        named(&place).assert_served();
        place.signal(libc::SIGKILL);
        eventually(|| std::os::unix::net::UnixStream::connect(place.socket()).is_err());
        assert!(place.socket().exists());
    }
}

#[test]
fn none_is_started_where_none_is_wanted_and_never_by_a_library() {
    let place = Place::new();
    for setup in [
        "MAGICK_ACCEL_TEST_GPU=0 OCL_ICD_VENDORS=/none OCL_ICD_FILENAMES=",
        "MAGICK_ACCEL_DEVICE=builtin",
        "MAGICK_ACCEL=off",
        "MAGICK_ACCEL_SERVER=off",
        "MAGICK_ACCEL_SERVER=named",
        "ulimit -t 100;",
    ] {
        succeed(&mut shell(&place, &format!("{setup} \"$0\" run true")));
    }
    Job::new(FUNCTION).envs(place.as_the_users()).assert_builtin();
    assert!(place.servers().is_empty() && place.folder().read_dir().unwrap().count() == 0);
}

#[test]
fn the_command_runs_even_if_no_server_can() {
    let place = Place::new();
    fs::write(place.folder().join("magick-accel"), "").unwrap();
    let output = succeed(&mut place.accel("run echo fine"));
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"fine\n"[..], &b""[..]));
    let log = succeed(place.accel("run true").envs([A_GPU]).env("MAGICK_ACCEL_LOG", "1")).stderr;
    assert!(log.starts_with(b"magick-accel: no server was started at "));
}
