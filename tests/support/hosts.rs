//! The ImageMagick installations that `scripts/find-hosts` listed, and the images to run them on.

use base::release::Version;
use host::Descriptor;
use host::bindings::hooked;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{LazyLock, OnceLock};

/// Each input, and the arguments that make it.
const INPUTS: [(&str, &str); 12] = [
    ("rgb.pam", "-seed 7 -size 331x277 plasma:fractal -alpha off -clamp -depth 16"),
    ("opaque.pam", "rgb.pam -alpha opaque -depth 16"),
    (
        "rgba.pam",
        "rgb.pam ( -size 331x277 radial-gradient:white-black ) -alpha off -compose CopyOpacity -composite -depth 16",
    ),
    ("gray.pam", "rgb.pam -colorspace Gray -depth 16"),
    ("graya.pam", "rgba.pam -colorspace Gray -depth 16"),
    (
        "logo.pam",
        "-size 96x64 xc:rgba(0,255,0,0) ( -size 40x24 xc:red ) -geometry +28+20 -compose Copy -composite -depth 16",
    ),
    ("noise.pam", "-seed 3 opaque.pam -channel RGBA +noise Random -level 20%,80% -clamp -depth 8"),
    ("tall.pam", "rgba.pam -sample 64x1400! -depth 16"),
    ("cmyk.miff", "rgb.pam -colorspace CMYK -depth 16"),
    ("cmyka.miff", "rgba.pam -colorspace CMYK -depth 16"),
    ("palette.miff", "rgb.pam -colors 64 -depth 16"),
    ("palettea.miff", "rgba.pam -colors 64 -depth 16"),
];

pub struct Host {
    pub name: String,
    pub version: Version,
    pub hdri: bool,
    /// Whether its samples are bytes.
    pub q8: bool,
    pub openmp: bool,
    /// Whether it can convert between ICC profiles.
    pub lcms: bool,
    /// Whether its compiler has fused its arithmetic, so that some operations must decline.
    pub fuses: bool,
    /// Whether it was built with our module in place of its own, and so needs no preload.
    pub rebuilt: bool,
    folder: PathBuf,
    inputs: OnceLock<PathBuf>,
}

/// The repository. Tests run in it.
pub fn root() -> PathBuf {
    std::env::current_dir().unwrap()
}

/// The text of every file under a folder.
pub fn sources(folder: &Path) -> String {
    let read = |entry: std::io::Result<std::fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => sources(&path),
        path => std::fs::read_to_string(path).unwrap(),
    };
    std::fs::read_dir(folder).unwrap().map(read).collect()
}

/// A file that `cargo build --release --workspace` made.
pub fn built(name: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().parent().unwrap().with_file_name(name);
    assert!(path.exists(), "{} is missing: run `make test`", path.display());
    path
}

/// Every host in `build/hosts`, or in the folder that `TEST_HOSTS` names.
pub fn hosts() -> &'static [Host] {
    static HOSTS: LazyLock<Vec<Host>> = LazyLock::new(|| {
        let folder = root().join(std::env::var_os("TEST_HOSTS").unwrap_or("build/hosts".into()));
        let entries = std::fs::read_dir(folder).expect("no hosts: run `make test`");
        let mut hosts: Vec<Host> = entries.map(|entry| Host::new(entry.unwrap().path())).collect();
        hosts.sort_by(|a, b| a.name.cmp(&b.name));
        for major in [6, 7] {
            assert!(
                hosts.iter().any(|host| host.version.0 == major || host.rebuilt),
                "no ImageMagick {major}: run `make test`"
            );
        }
        hosts
    });
    &HOSTS
}

/// The operations that every host has.
pub fn common_operations() -> impl Iterator<Item = &'static Descriptor> {
    hooked().filter(|operation| hosts().iter().all(|host| host.has(operation)))
}

/// A host of this major version, in which every operation runs.
pub fn host(major: u32) -> &'static Host {
    hosts().iter().find(|host| host.version.0 == major && !host.fuses).unwrap()
}

/// Runs a command that must succeed.
pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    output
}

/// The standard output of a command that must succeed.
pub fn printed(command: &mut Command) -> String {
    String::from_utf8(succeed(command).stdout).unwrap()
}

/// Splits arguments as a shell would, with no expansion.
pub fn words(arguments: &str) -> Vec<String> {
    shlex::split(arguments).unwrap()
}

/// Makes a command use the device whenever it can, and say so. Its plans go through their form as bytes.
pub fn logging(command: &mut Command) -> &mut Command {
    command.env("MAGICK_ACCEL", "always").env("MAGICK_ACCEL_LOG", "1").env("MAGICK_ACCEL_TEST_ENCODE", "1")
}

impl Host {
    fn new(folder: PathBuf) -> Self {
        let output = succeed(Command::new(Self::program(&folder)).arg("-version"));
        let text = String::from_utf8(output.stdout).unwrap();
        Self {
            name: folder.file_name().unwrap().to_string_lossy().into(),
            version: Version::parse(text.strip_prefix("Version: ").unwrap()).unwrap(),
            hdri: text.contains("HDRI"),
            q8: text.contains(" Q8 ") && !text.contains("HDRI"),
            openmp: text.contains("OpenMP"),
            lcms: text.contains(" lcms"),
            fuses: folder.join("fuses-arithmetic").exists(),
            rebuilt: folder.join("module-replaced").exists(),
            folder,
            inputs: OnceLock::new(),
        }
    }

    /// ImageMagick picks its behaviour from the name that it is run by, so follow the link.
    fn program(folder: &Path) -> PathBuf {
        let link = folder.join("magick");
        link.read_link().map_or(link, |target| folder.join(target))
    }

    pub fn path(&self) -> PathBuf {
        Self::program(&self.folder)
    }

    pub fn is7(&self) -> bool {
        self.version.0 == 7
    }

    /// The path of its MagickCore.
    pub fn core_library(&self) -> PathBuf {
        let loaded =
            String::from_utf8(succeed(self.plain().env("LD_TRACE_LOADED_OBJECTS", "1")).stdout).unwrap();
        loaded
            .split_whitespace()
            .find(|word| word.starts_with('/') && word.contains("libMagickCore"))
            .unwrap()
            .into()
    }

    /// Whether we take over its JPEG coder. That needs the preload library, and another libjpeg than IJG's.
    pub fn has_turbo(&self) -> bool {
        !self.rebuilt && !self.path().ancestors().nth(2).unwrap().join("lib/libjpeg.so.9").exists()
    }

    /// The compiler's `cflags` or `libs` for a program that uses this host's MagickCore.
    pub fn flags(&self, which: &str) -> Vec<String> {
        words(&std::fs::read_to_string(self.folder.join(which)).unwrap())
    }

    /// The folder that holds the input images.
    pub fn inputs(&self) -> &Path {
        self.inputs.get_or_init(|| {
            let recipe = xxhash_rust::xxh3::xxh3_64(format!("{INPUTS:?} {:?}", self.version).as_bytes());
            let folder = self.folder.join(format!("inputs-{recipe:x}"));
            if !folder.exists() {
                let draft = tempfile::tempdir_in(&self.folder).unwrap();
                for (name, arguments) in INPUTS {
                    succeed(self.without_us().current_dir(&draft).args(words(arguments)).arg(name));
                }
                // Another test process may have been quicker.
                let _ = std::fs::rename(&draft, &folder);
            }
            folder
        })
    }

    fn without_us(&self) -> Command {
        let mut command = Command::new(self.path());
        if self.rebuilt {
            command.env("MAGICK_ACCEL", "off");
        }
        command
    }

    /// The host's convert command without us, among the input images.
    pub fn plain(&self) -> Command {
        let mut command = self.without_us();
        // Idle OpenMP threads would spin, and starve the tests that run beside this one.
        command.current_dir(self.inputs()).env("OMP_WAIT_POLICY", "passive");
        command
    }

    /// The same with the preload library, or with a rebuilt host's module, [`logging`].
    pub fn preloaded(&self) -> Command {
        let mut command = self.plain();
        match self.rebuilt {
            true => {
                logging(&mut command).env("LD_LIBRARY_PATH", built("libmagick_accel.so").parent().unwrap())
            }
            false => {
                // `TEST_PRELOAD` names a library that the driver needs ahead of the host's.
                let libraries = [built("libmagick_accel_preload.so")]
                    .into_iter()
                    .chain(std::env::var_os("TEST_PRELOAD").map(PathBuf::from));
                logging(&mut command).env("LD_PRELOAD", std::env::join_paths(libraries).unwrap())
            }
        };
        command
    }

    /// Whether an operation reaches us from this host.
    pub fn has(&self, operation: &Descriptor) -> bool {
        operation.is_in(self.version) && (operation.is_exported || !self.rebuilt)
    }

    /// An operation's name in the log. A rebuilt host shows its module only the inner calls of some.
    pub fn log_name<'a>(&self, operation: &'a str) -> &'a str {
        match operation {
            // `magick` makes a power of this.
            "gamma" if self.is7() => "evaluate",
            _ if !self.rebuilt => operation,
            "edge" | "gaussian-blur" | "sharpen" => "convolve",
            "brightness-contrast" => "function",
            "emboss" => "equalize",
            "normalize" => "contrast-stretch",
            _ => operation,
        }
    }
}
