//! Running a program with us and without, each in a folder of its own, and comparing all that it leaves.

use crate::across::symbolic::make_symbolic;
use crate::support::hosts::{Host, hosts, root, succeed, words};
use crate::support::parity::assert_host_is_known;
use crate::support::ways::{LOW_BANDS, Way, builtin_ways};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Mutex;
use tempfile::TempDir;

pub struct Pair {
    pub host: &'static Host,
    way: Way,
    folder: TempDir,
    variables: Vec<(&'static str, OsString)>,
}

/// What both runs printed, and our log.
pub struct Outcome {
    pub printed: String,
    pub log: String,
}

/// A pair for each host that we are preloaded into, in each way to the built-in device.
pub fn pairs() -> impl Iterator<Item = Pair> {
    let ways = |host: &'static Host| builtin_ways().into_iter().map(move |way| Pair::new(host, way));
    hosts().iter().filter(|host| !host.rebuilt).flat_map(ways)
}

/// The pairs of the way that users get by default, for what does not depend on the processor.
pub fn default_pairs() -> impl Iterator<Item = Pair> {
    pairs().filter(|pair| pair.way.is_default())
}

/// A program in `c-tests/codecs`, built for a host.
pub fn program(host: &Host, name: &str) -> PathBuf {
    static BUILT: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());
    let program = host.inputs().with_file_name(format!("codec-{name}"));
    let build = || {
        let mut compile = Command::new("cc");
        compile
            .args(words("-O2 -Wall -Wextra -Werror -pthread"))
            .arg(root().join(format!("c-tests/codecs/{name}.c")));
        succeed(compile.args(host.flags("cflags")).args(host.flags("libs")).arg("-o").arg(&program));
        program.clone()
    };
    BUILT.lock().unwrap().entry(program.clone()).or_insert_with(build).clone()
}

fn files_in(folder: &Path) -> BTreeMap<OsString, Vec<u8>> {
    let entries = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), std::fs::read(entry.path()).unwrap())).collect()
}

impl Pair {
    pub fn new(host: &'static Host, way: Way) -> Self {
        let folder = TempDir::new().unwrap();
        let cache = folder.path().join("cache").into();
        Self { host, way, folder, variables: vec![("MAGICK_ACCEL_CACHE", cache)] }
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) -> &mut Self {
        self.variables.push((name, value.into()));
        self
    }

    /// Has even a small image cut into strips for this many threads, however many cores there are.
    pub fn on_threads(&mut self, threads: usize) -> &mut Self {
        let count = threads.to_string();
        self.set(LOW_BANDS.0, LOW_BANDS.1).set("MAGICK_THREAD_LIMIT", &count).set("OMP_NUM_THREADS", &count)
    }

    /// For a host that reads memory which it never set. The allocator then fills that alike in both runs.
    pub fn with_unset_memory_alike(&mut self) -> &mut Self {
        self.set("GLIBC_TUNABLES", "glibc.malloc.perturb=7:glibc.malloc.tcache_count=0")
            .set("MAGICK_ACCEL_PAGES", "0")
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Stores an input. Both runs find it as `../NAME`.
    pub fn store(&self, name: &str, bytes: &[u8]) {
        std::fs::write(self.folder().join(name), bytes).unwrap();
    }

    /// The word of a line of the shell that has its command use a copy of MagickCore which is as if linked with `-Bsymbolic`.
    pub fn symbolic_host(&self) -> String {
        let folder = self.folder().join("lib");
        std::fs::create_dir(&folder).unwrap();
        make_symbolic(self.host, &folder);
        let copy = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap().file_name();
        // Its own libraries may be found relative to it.
        for entry in std::fs::read_dir(self.host.core_library().parent().unwrap()).unwrap().flatten() {
            let _ = std::os::unix::fs::symlink(entry.path(), folder.join(entry.file_name()));
        }
        format!("LD_PRELOAD=\"$LD_PRELOAD {}\"", folder.join(copy).display())
    }

    /// The status, the output, the messages and the files must be the same.
    pub fn run(&self, program: &Path, arguments: &[String]) -> Outcome {
        let run = |like: Command| {
            let (folder, mut command) = (TempDir::new_in(&self.folder).unwrap(), Command::new(program));
            command
                .envs(like.get_envs().map(|(name, value)| (name, value.unwrap())))
                .envs(self.variables.clone());
            let Output { status, stdout, stderr } =
                command.args(arguments).current_dir(&folder).output().unwrap();
            (
                status,
                String::from_utf8_lossy(&stdout).into_owned(),
                String::from_utf8_lossy(&stderr).into_owned(),
                files_in(folder.path()),
            )
        };
        let (theirs, ours) = (run(self.host.plain()), run(self.way.command(self.host)));
        let (log, messages): (Vec<_>, Vec<_>) =
            ours.2.lines().partition(|line| line.starts_with("magick-accel: "));
        let (name, log) = (format!("{}, {}", self.host.name, self.way), log.join("\n"));
        assert_eq!((ours.0, messages), (theirs.0, theirs.2.lines().collect()), "{name}");
        ours.1.lines().zip(theirs.1.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{name}"));
        assert!(ours.1 == theirs.1 && ours.3.keys().eq(theirs.3.keys()), "{name}");
        ours.3.iter().for_each(|(file, bytes)| assert!(*bytes == theirs.3[file], "{name}: {file:?} differs"));
        self.way.assert_taken(&log);
        Outcome { printed: ours.1 + &theirs.2, log }
    }

    pub fn convert(&self, arguments: &str) -> Outcome {
        self.run(&self.host.path(), &words(arguments))
    }

    /// Runs a line of the shell, in which `$0` is the host's command and `$1` the client.
    pub fn shell(&self, line: &str) -> Outcome {
        let [command, client] =
            [self.host.path(), program(self.host, "client")].map(|path| path.display().to_string());
        self.run(Path::new("sh"), &["-c".into(), line.into(), command, client])
    }

    /// Has Python read and write a file, and PHP too if this is its host. Only `im6` and `im7` have those.
    pub fn scripts(&mut self, file: &str) -> Vec<Outcome> {
        let arguments =
            |script: &str| [root().join("tests/clients").join(script).display().to_string(), file.into()];
        let php = (!self.host.is7()).then(|| self.run(Path::new("php"), &arguments("codec.php")));
        let home = self.host.path().ancestors().nth(2).unwrap().to_owned();
        match self.host.is7() {
            true => self.set("MAGICK_HOME", home),
            false => self.set("WAND_MAGICK_LIBRARY_SUFFIX", "-6.Q16"),
        };
        php.into_iter()
            .chain([self.run(&root().join("build/wand/bin/python"), &arguments("codec.py"))])
            .collect()
    }

    /// Has the client do these jobs, on so many threads of its own.
    pub fn client(&self, threads: usize, jobs: &[String]) -> Outcome {
        let outcome = self.run(&program(self.host, "client"), &[&[threads.to_string()], jobs].concat());
        assert_eq!(outcome.printed.matches(" told ").count(), jobs.len(), "{}", outcome.printed);
        assert_host_is_known(self.host, &outcome.log);
        outcome
    }
}

impl Outcome {
    pub fn count(&self, part: &str) -> usize {
        self.log.matches(part).count()
    }

    #[track_caller]
    pub fn assert_ran(&self, reads: usize, writes: usize) -> &Self {
        self.assert_codec_ran("jpeg", reads, writes)
    }

    #[track_caller]
    pub fn assert_png_ran(&self, reads: usize, writes: usize) -> &Self {
        self.assert_codec_ran("png", reads, writes)
    }

    #[track_caller]
    fn assert_codec_ran(&self, codec: &str, reads: usize, writes: usize) -> &Self {
        let others: Vec<_> =
            self.log.lines().filter(|line| line.contains(codec) && !line.contains(" ran ")).collect();
        assert_eq!(
            (self.count(&format!("{codec}-read ran")), self.count(&format!("{codec}-write ran"))),
            (reads, writes),
            "{others:#?}"
        );
        self
    }

    #[track_caller]
    pub fn assert_logs(&self, part: &str) -> &Self {
        assert!(self.log.contains(part), "{}", self.log);
        self
    }

    #[track_caller]
    pub fn assert_prints(&self, part: &str) -> &Self {
        assert!(self.printed.contains(part), "{}", self.printed);
        self
    }
}
