//! The recipe in `docs/guide/php.md`, with a real php-fpm.

use crate::commands::activated;
use crate::support::hosts::{built, host, root, succeed};
use crate::support::server::{Place, eventually};
use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};

struct Master(Child);

impl Drop for Master {
    fn drop(&mut self) {
        // SAFETY: sending a signal touches no memory. This one has the master end its workers too.
        unsafe { libc::kill(self.0.id() as i32, libc::SIGTERM) };
        let _ = self.0.wait();
    }
}

/// `settings` are lines for the pool's file.
fn start(folder: &Path, settings: &str) -> Master {
    let here = folder.display();
    let configuration = format!(
        "[global]\nerror_log = {here}/php.log\n[www]\nlisten = {here}/php.socket\n\
         pm = static\npm.max_children = 2\npm.max_requests = 2\ncatch_workers_output = yes\n{settings}"
    );
    fs::write(folder.join("php.conf"), configuration).unwrap();
    let version =
        succeed(Command::new("php").args(["-r", "echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;"]));
    let mut command = Command::new(format!("/usr/sbin/php-fpm{}", String::from_utf8_lossy(&version.stdout)));
    command.args(["--nodaemonize", "--allow-to-run-as-root", "--fpm-config"]).arg(folder.join("php.conf"));
    command.env_clear().env("LD_PRELOAD", built("libmagick_accel_preload.so"));
    let master = Master(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    eventually(|| std::os::unix::net::UnixStream::connect(folder.join("php.socket")).is_ok());
    master
}

/// The page that `upload.php` gives for an image.
fn page(folder: &Path, image: &Path) -> Vec<u8> {
    let mut client = Command::new("/usr/bin/cgi-fcgi");
    client.args(["-bind", "-connect"]).arg(folder.join("php.socket")).env_clear().stdin(Stdio::null());
    client.env("SCRIPT_FILENAME", root().join("tests/clients/upload.php")).env("REQUEST_METHOD", "GET");
    succeed(client.env("IMAGE", image)).stdout
}

#[test]
fn workers_with_no_server_and_no_home_are_counted_and_log_to_a_file() {
    let place = Place::new();
    let (folder, here) = (place.folder(), place.folder().display());
    let settings =
        format!("env[HOME] = /dev/null\nenv[TMPDIR] = {here}\nenv[MAGICK_ACCEL_LOG] = {here}/accel.log\n");
    let _master = start(folder, &settings);
    // Two workers have ended after these, or are about to, and at least one is idle.
    (0..5).for_each(|_| _ = page(folder, &host(6).inputs().join("rgb.pam")));
    let mut stats = place.accel("stats --json");
    let stats = succeed(stats.env_clear().env("HOME", folder).env("TMPDIR", folder)).stdout;
    let stats: serde_json::Value = serde_json::from_slice(&stats).unwrap();
    assert_eq!(stats["operations"]["blur"]["ran_on"]["builtin"], 5, "{stats}");
    assert_eq!(fs::read_to_string(folder.join("accel.log")).unwrap().matches(": blur ran on ").count(), 5);
}

#[test]
fn workers_are_served_and_outlive_the_server() {
    let mut server = activated();
    let (folder, script) = (server.folder().to_owned(), root().join("tests/clients/upload.php"));
    let settings = format!(
        "env[MAGICK_ACCEL_SERVER] = {}\nenv[MAGICK_ACCEL_CACHE] = {}/cache\nenv[MAGICK_ACCEL_LOG] = 1\n\
         env[MAGICK_ACCEL_DEVICE] = opencl\n",
        server.socket().display(),
        folder.display()
    );
    let (image, _master) = (host(6).inputs().join("rgb.pam"), start(&folder, &settings));
    let expected = succeed(Command::new("php").arg(&script).env("IMAGE", &image)).stdout;
    assert!(expected.ends_with(b" without OpenCL\n"));
    let request = || {
        let page = page(&folder, &image);
        assert!(page.ends_with(&expected), "{}", String::from_utf8_lossy(&page));
    };
    let logged = |part| fs::read_to_string(folder.join("php.log")).unwrap().matches(part).count();

    request();
    server.await_status("0 being prepared for");
    // Workers come and go meanwhile.
    let is_enough = (0..40).any(|_| {
        request();
        logged(" via server (") >= 6
    });
    assert!(is_enough, "{}", fs::read_to_string(folder.join("php.log")).unwrap());

    server.signal(libc::SIGKILL);
    server.ending();
    request();
    eventually(|| logged("goes to the built-in device: there is no server at") > 0);
}
