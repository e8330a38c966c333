//! Servers for the tests. Each has a folder of its own, and ends when its test does.

use super::hosts::{built, succeed, words};
use super::ways::opencl;
use std::fs::{self, File};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use tempfile::TempDir;

/// Makes `magick-accel run` start a server, although CI has no GPU.
pub const A_GPU: (&str, &str) = ("MAGICK_ACCEL_TEST_GPU", "1");

/// Waits for something that another process brings about. The limit is only there to end a test that fails.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

/// A temporary folder that serves as a user's runtime folder. Dropping it kills any server whose socket is there.
pub struct Place(TempDir);

impl Place {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn socket(&self) -> PathBuf {
        self.folder().join("magick-accel/socket")
    }

    /// The variables under which this is the user's own place, as with no settings at all.
    pub fn as_the_users(&self) -> [(&'static str, PathBuf); 2] {
        [("MAGICK_ACCEL_SERVER", PathBuf::new()), ("XDG_RUNTIME_DIR", self.folder().into())]
    }

    /// The variable that names the socket, so that a client has no other way.
    pub fn named(&self) -> (&'static str, PathBuf) {
        ("MAGICK_ACCEL_SERVER", self.socket())
    }

    /// The `magick-accel` command, for a user whose place this is.
    pub fn accel(&self, arguments: &str) -> Command {
        let mut command = Command::new(built("magick-accel"));
        command.args(words(arguments)).envs(self.as_the_users());
        command
    }

    pub fn status(&self) -> String {
        String::from_utf8(succeed(&mut self.accel("status")).stdout).unwrap()
    }

    #[track_caller]
    pub fn await_status(&self, part: &str) {
        eventually(|| self.status().contains(part));
    }

    /// The processes that were told of this place as the user's, and are servers.
    pub fn servers(&self) -> Vec<i32> {
        let has = |pid: &i32, file: &str, word: &str| {
            let words = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
            words.split(|&byte| byte == 0).any(|one| one == word.as_bytes())
        };
        let variable = format!("XDG_RUNTIME_DIR={}", self.folder().display());
        let pids =
            fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        pids.filter(|pid| has(pid, "cmdline", "serve") && has(pid, "environ", &variable)).collect()
    }

    pub fn signal(&self, signal: i32) {
        for pid in self.servers() {
            // SAFETY: sending a signal touches no memory.
            unsafe { libc::kill(pid, signal) };
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
    }
}

/// `magick-accel serve`, as a child of the test. Its settings name an OpenCL device, since CI has no GPU.
pub struct Server {
    child: Child,
    place: Place,
}

impl Server {
    pub fn start() -> Self {
        Self::with(|serve| serve)
    }

    /// `configure` may add arguments and variables. Should the test be killed, the server's folder stays,
    /// so it is also told to end when idle.
    pub fn with(configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let place = Place::new();
        let mut serve = place.accel("serve --idle 10min");
        configure(serve.envs([opencl(), ("MAGICK_ACCEL_LOG", "1")]));
        Self::spawn(place, serve)
    }

    /// Returns once `serve` listens at the place's socket.
    pub fn spawn(place: Place, mut serve: Command) -> Self {
        let log = File::create(place.folder().join("log")).unwrap();
        let child = serve.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn().unwrap();
        let mut server = Self { child, place };
        eventually(|| {
            assert!(server.child.try_wait().unwrap().is_none(), "{}", server.log());
            UnixStream::connect(server.socket()).is_ok()
        });
        server
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder().join("log")).unwrap()
    }

    /// Waits for it to end by itself.
    pub fn ending(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl std::ops::Deref for Server {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.place
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
