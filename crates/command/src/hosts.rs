//! The ImageMagick installations on this machine, and running command lines on them.

use crate::{run, warmth};
use base::release::Version;
use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

const LOG_PREFIX: &str = "magick-accel: ";

/// A `magick` or `convert` command, or a MagickWand library such as PHP and Python use.
#[derive(Clone)]
pub struct Host {
    pub path: PathBuf,
    /// Such as `ImageMagick 7.1.2-27 Q16-HDRI`.
    pub name: String,
    /// The file that its command lines get as standard input.
    input: PathBuf,
}

#[derive(Default)]
pub struct Found {
    pub hosts: Vec<Host>,
    /// Why each other command or library that was found is not among them.
    pub failures: Vec<String>,
}

/// What a command line printed.
pub struct Printed {
    pub output: Vec<u8>,
    /// Our log's lines, without their prefix.
    pub log: Vec<String>,
}

impl Printed {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).into()
    }
}

fn commands() -> Vec<PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let find = |name| folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
    ["magick", "convert"].into_iter().filter_map(find).collect()
}

fn libraries() -> Vec<PathBuf> {
    let listing = Command::new("/sbin/ldconfig").arg("-p").output().map(|output| output.stdout);
    let listing = String::from_utf8_lossy(listing.as_deref().unwrap_or_default());
    let entries = listing.lines().filter_map(|line| line.trim().split_once(" => "));
    let wands = entries.filter(|(name, _)| name.starts_with("libMagickWand") && name.contains(".so."));
    wands.map(|(_, path)| path.into()).collect()
}

/// The hosts `named`, or else one of each build that the search path and the loader know of.
pub fn find(named: &[PathBuf]) -> Result<Found, String> {
    if !named.is_empty() {
        let hosts = named.iter().map(|path| Host::at(path)).collect::<Result<_, _>>()?;
        return Ok(Found { hosts, failures: Vec::new() });
    }
    let mut found = Found::default();
    for path in [commands(), libraries()].concat() {
        match Host::at(&path) {
            Ok(host) if found.hosts.iter().any(|known| known.name == host.name) => {}
            Ok(host) => found.hosts.push(host),
            Err(failure) => found.failures.push(failure),
        }
    }
    Ok(found)
}

/// How a host's calls reach a device.
#[derive(Clone, Copy)]
pub enum Through<'a> {
    Builtin,
    /// The OpenCL device with this index, in the host's own process.
    Driver(usize),
    /// The server at this socket.
    Server(&'a Path),
}

impl Host {
    fn at(path: &Path) -> Result<Self, String> {
        let mut host = Self { path: path.to_owned(), name: String::new(), input: "/dev/null".into() };
        let text = host.plain("-version")?.text();
        let words: Vec<_> = text.trim_start_matches("Version:").split_whitespace().collect();
        if !words.first().is_some_and(|word| word.ends_with("Magick")) {
            return Err(format!("{} is not ImageMagick", path.display()));
        }
        let depth = words.iter().position(|word| word.starts_with('Q')).unwrap_or(0);
        host.name = words[..=depth].join(" ");
        if words.contains(&"HDRI") && !host.name.contains("HDRI") {
            host.name += "-HDRI";
        }
        Ok(host)
    }

    pub fn with_input(&self, file: &Path) -> Self {
        Self { input: file.to_owned(), ..self.clone() }
    }

    pub fn is_supported(&self) -> bool {
        let depth = self.name.trim_end_matches("-HDRI").rsplit(' ').next();
        Version::parse(&self.name).is_some_and(Version::is_supported) && matches!(depth, Some("Q8" | "Q16"))
    }

    /// The size of an RGBA pixel in its cache.
    pub fn pixel_bytes(&self) -> usize {
        match self.name.rsplit(' ').next() {
            Some("Q8") => 4,
            Some("Q16") => 8,
            _ => 16,
        }
    }

    /// Runs `arguments`, which are split at spaces, on the host's own code.
    pub fn plain(&self, arguments: &str) -> Result<Printed, String> {
        self.finish(self.command(arguments)?.env("MAGICK_ACCEL", "off"))
    }

    /// [`Self::plain`], but on one of our devices wherever that is possible.
    ///
    /// Compiling counts against the host's time limit. One set by its policy cannot be lifted, but each
    /// attempt that it cuts short leaves the programs that it finished in the cache.
    pub fn accelerated(&self, arguments: &str, through: Through<'_>) -> Result<Printed, String> {
        let mut command = self.command(arguments)?;
        run::preload(&mut command)?;
        command.env("MAGICK_ACCEL", "always").env("MAGICK_ACCEL_LOG", "1").env_remove("MAGICK_TIME_LIMIT");
        // These calls are no jobs of the user's, so they are neither skipped nor counted.
        command
            .env_remove("MAGICK_ACCEL_SKIP")
            .env("MAGICK_ACCEL_STATS", "off")
            .env("MAGICK_ACCEL_SERVER", "off");
        match through {
            Through::Builtin => command.env("MAGICK_ACCEL_DEVICE", "builtin"),
            Through::Driver(index) => command.env("MAGICK_ACCEL_DEVICE", index.to_string()),
            Through::Server(socket) => command.env("MAGICK_ACCEL_SERVER", socket),
        };
        loop {
            let before = warmth::programs_in_cache();
            let outcome = self.finish(&mut command);
            if outcome.is_ok() || warmth::programs_in_cache() <= before {
                return outcome;
            }
        }
    }

    fn command(&self, arguments: &str) -> Result<Command, String> {
        let mut command = Command::new(&self.path);
        if self.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("libMagick")) {
            command = Command::new(env::current_exe().map_err(|error| error.to_string())?);
            command.args(["in-library", "--"]).arg(&self.path);
        }
        command.args(arguments.split_whitespace());
        Ok(command)
    }

    fn finish(&self, command: &mut Command) -> Result<Printed, String> {
        let path = self.path.display();
        let ended = File::open(&self.input)
            .and_then(|input| command.stdin(input).output())
            .map_err(|error| format!("cannot run {path}: {error}"))?;
        let errors = String::from_utf8_lossy(&ended.stderr);
        if !ended.status.success() {
            let last = errors.lines().rfind(|line| !line.starts_with(LOG_PREFIX)).unwrap_or_default();
            return Err(format!("{path} failed ({}) {last}", ended.status));
        }
        let log = errors.lines().filter_map(|line| line.strip_prefix(LOG_PREFIX)).map(String::from).collect();
        Ok(Printed { output: ended.stdout, log })
    }
}
