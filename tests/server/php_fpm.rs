//! The recipe in `docs/guide/install.md`, with a real php-fpm.

use crate::commands::activated;
use crate::support::hosts::{built, host, root, succeed};
use crate::support::server::eventually;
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

fn start(folder: &Path, socket: &Path) -> Master {
    let (here, socket) = (folder.display(), socket.display());
    let configuration = format!(
        "[global]\nerror_log = {here}/php.log\n[www]\nlisten = {here}/php.socket\n\
         pm = static\npm.max_children = 2\npm.max_requests = 2\ncatch_workers_output = yes\n\
         env[MAGICK_ACCEL_SERVER] = {socket}\nenv[MAGICK_ACCEL_CACHE] = {here}/cache\nenv[MAGICK_ACCEL_LOG] = 1\n\
         env[MAGICK_ACCEL_DEVICE] = opencl\n"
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

#[test]
fn workers_are_served_and_outlive_the_server() {
    let mut server = activated();
    let (folder, script) = (server.folder().to_owned(), root().join("tests/clients/upload.php"));
    let (image, _master) = (host(6).inputs().join("rgb.pam"), start(&folder, &server.socket()));
    let expected = succeed(Command::new("php").arg(&script).env("IMAGE", &image)).stdout;
    assert!(expected.ends_with(b" without OpenCL\n"));
    let request = || {
        let mut client = Command::new("/usr/bin/cgi-fcgi");
        client.args(["-bind", "-connect"]).arg(folder.join("php.socket")).env_clear().stdin(Stdio::null());
        client.env("SCRIPT_FILENAME", &script).env("REQUEST_METHOD", "GET").env("IMAGE", &image);
        let page = succeed(&mut client).stdout;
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
