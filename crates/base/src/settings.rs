//! The environment variables, read once. `docs/settings.md` describes them.

use crate::log;
use once_cell::race::OnceBox;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Auto,
    Always,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Exact,
    Fast,
}

/// How work is laid out and how pixels reach the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Schedule {
    /// A few work-items walk strips of rows, in the host's own memory.
    Cpu,
    /// A work-item for each pixel, with bands staged through pinned memory.
    Gpu,
}

impl Schedule {
    /// The schedule that a device gets, unless `MAGICK_ACCEL_SCHEDULE` forces the other.
    pub fn for_device(is_cpu: bool) -> Self {
        get().schedule.unwrap_or(if is_cpu { Self::Cpu } else { Self::Gpu })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    Best,
    Gpu,
    Cpu,
    Index(usize),
    /// Part of a device's or its platform's name, in lower case.
    Name(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub mode: Mode,
    pub device: DeviceChoice,
    pub precision: Precision,
    pub cache: Option<PathBuf>,
    pub log: bool,
    /// Overrides the schedule that suits the device.
    pub schedule: Option<Schedule>,
    /// Caps the device memory of one call, in bytes.
    pub memory: Option<usize>,
    /// How long the driver may make no progress.
    pub timeout: Duration,
    pub testing: Testing,
}

/// The `MAGICK_ACCEL_TEST_*` variables. They are for our own tests, and may change in any release.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Testing {
    /// Caps the rows of a slab, so that a tiny image is cut into several.
    pub slab_rows: Option<NonZeroUsize>,
    /// Passes every sequence of plans through its form as bytes before it runs.
    pub encodes_plans: bool,
}

/// The process's settings. This takes no lock, so it is safe in the child of a `fork`.
pub fn get() -> &'static Settings {
    static SETTINGS: OnceBox<Settings> = OnceBox::new();
    if let Some(settings) = SETTINGS.get() {
        return settings;
    }
    let (settings, complaints) = Settings::read(|name| std::env::var_os(name));
    if SETTINGS.set(Box::new(settings.clone())).is_ok() {
        for complaint in complaints {
            log::line(format_args!("{complaint}"));
        }
    }
    SETTINGS.get_or_init(|| Box::new(settings))
}

impl Settings {
    /// Parses the variables that `lookup` finds. Also returns a line for each senseless value.
    pub fn read(lookup: impl Fn(&str) -> Option<OsString>) -> (Self, Vec<String>) {
        let complaints = Vec::new();
        let mut env = Reader { lookup, complaints };
        let mode = env.parse("MAGICK_ACCEL", mode);
        let device = env.parse("MAGICK_ACCEL_DEVICE", device);
        let inherited = match (mode, &device) {
            (Some(_), Some(_)) => None,
            _ => env.parse("MAGICK_OCL_DEVICE", inherited_device),
        };
        let inherited_mode = match inherited {
            Some(None) => Mode::Off,
            _ => Mode::Auto,
        };
        let settings = Self {
            mode: mode.unwrap_or(inherited_mode),
            device: device.or(inherited.flatten()).unwrap_or(DeviceChoice::Best),
            precision: (env.parse("MAGICK_ACCEL_PRECISION", precision)).unwrap_or(Precision::Exact),
            cache: env.cache(),
            log: env.parse("MAGICK_ACCEL_LOG", switch).unwrap_or(false),
            schedule: env.parse("MAGICK_ACCEL_SCHEDULE", schedule).flatten(),
            memory: env.parse("MAGICK_ACCEL_MEMORY", bytes),
            timeout: (env.parse("MAGICK_ACCEL_TIMEOUT", seconds)).unwrap_or(Duration::from_secs(15)),
            testing: Testing {
                slab_rows: env.parse("MAGICK_ACCEL_TEST_SLAB_ROWS", |text| text.parse().ok()),
                encodes_plans: env.parse("MAGICK_ACCEL_TEST_ENCODE", switch).unwrap_or(false),
            },
        };
        (settings, env.complaints)
    }
}

struct Reader<F> {
    lookup: F,
    complaints: Vec<String>,
}

impl<F: Fn(&str) -> Option<OsString>> Reader<F> {
    fn parse<T>(&mut self, name: &str, parser: fn(&str) -> Option<T>) -> Option<T> {
        let raw = (self.lookup)(name)?;
        let raw = raw.to_string_lossy();
        let text = raw.trim().to_lowercase();
        if text.is_empty() {
            return None;
        }
        let value = parser(&text);
        if value.is_none() {
            let complaint = format!("{name}={raw:?} makes no sense; the default applies");
            self.complaints.push(complaint);
        }
        value
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        let raw = (self.lookup)(name)?;
        let path = raw.to_str().map_or(raw.as_os_str(), |s| s.trim().as_ref());
        // Absolute, because the host may change its directory later.
        std::path::absolute(path).ok()
    }

    fn cache(&self) -> Option<PathBuf> {
        self.path("MAGICK_ACCEL_CACHE").or_else(|| {
            let parent = (self.path("MAGICK_OPENCL_CACHE_DIR"))
                .or_else(|| self.path("XDG_CACHE_HOME"))
                .or_else(|| Some(self.path("HOME")?.join(".cache")))?;
            Some(parent.join("magick-accel"))
        })
    }
}

fn switch(text: &str) -> Option<bool> {
    match text {
        "1" | "on" | "yes" | "y" | "true" | "enable" | "enabled" => Some(true),
        "0" | "off" | "no" | "n" | "false" | "disable" | "disabled" | "none" | "never" => Some(false),
        _ => None,
    }
}

fn mode(text: &str) -> Option<Mode> {
    match text {
        "auto" => Some(Mode::Auto),
        "always" => Some(Mode::Always),
        _ => switch(text).map(|on| if on { Mode::Auto } else { Mode::Off }),
    }
}

fn device(text: &str) -> Option<DeviceChoice> {
    Some(match (text, text.parse()) {
        ("auto" | "best", _) => DeviceChoice::Best,
        ("gpu", _) => DeviceChoice::Gpu,
        ("cpu", _) => DeviceChoice::Cpu,
        (_, Ok(index)) => DeviceChoice::Index(index),
        _ => DeviceChoice::Name(text.to_owned()),
    })
}

/// ImageMagick's own variable. The inner `None` means off.
fn inherited_device(text: &str) -> Option<Option<DeviceChoice>> {
    match text {
        "gpu" | "cpu" => Some(device(text)),
        _ => switch(text).map(|on| on.then_some(DeviceChoice::Best)),
    }
}

fn precision(text: &str) -> Option<Precision> {
    match text {
        "exact" => Some(Precision::Exact),
        "fast" => Some(Precision::Fast),
        _ => None,
    }
}

fn schedule(text: &str) -> Option<Option<Schedule>> {
    match text {
        "auto" => Some(None),
        "cpu" => Some(Some(Schedule::Cpu)),
        "gpu" => Some(Some(Schedule::Gpu)),
        _ => None,
    }
}

fn bytes(text: &str) -> Option<usize> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit: usize = match &text[digits.len()..] {
        "" | "b" => 1,
        "k" | "kb" | "kib" => 1 << 10,
        "m" | "mb" | "mib" => 1 << 20,
        "g" | "gb" | "gib" => 1 << 30,
        _ => return None,
    };
    let count: usize = digits.trim().parse().ok()?;
    count.checked_mul(unit).filter(|&bytes| bytes > 0)
}

fn seconds(text: &str) -> Option<Duration> {
    let seconds = text.parse().ok().filter(|s| (0.1..=1e6).contains(s))?;
    Some(Duration::from_secs_f64(seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pairs: &[(&str, &str)]) -> (Settings, Vec<String>) {
        Settings::read(|name| pairs.iter().find(|p| p.0 == name).map(|p| p.1.into()))
    }

    #[test]
    fn case_and_spaces_do_not_matter() {
        let (settings, complaints) = read(&[
            ("MAGICK_ACCEL", " Always "),
            ("MAGICK_ACCEL_DEVICE", "H100"),
            ("MAGICK_ACCEL_LOG", "YES"),
            ("MAGICK_ACCEL_MEMORY", "64 MiB"),
        ]);
        assert_eq!(complaints, [""; 0]);
        assert_eq!(settings.mode, Mode::Always);
        assert_eq!(settings.device, DeviceChoice::Name("h100".into()));
        assert_eq!(settings.memory, Some(64 << 20));
        assert!(settings.log);
    }

    #[test]
    fn a_senseless_value_is_named_and_the_default_applies() {
        let (settings, complaints) = read(&[("MAGICK_ACCEL_PRECISION", "roughly")]);
        assert_eq!(settings, read(&[]).0);
        assert_eq!(complaints.len(), 1);
        assert!(complaints[0].starts_with("MAGICK_ACCEL_PRECISION=\"roughly\""));
    }

    #[test]
    fn imagemagick_variables_apply_only_where_ours_are_not_set() {
        let off = ("MAGICK_OCL_DEVICE", "OFF");
        assert_eq!(read(&[off]).0.mode, Mode::Off);
        assert_eq!(read(&[off, ("MAGICK_ACCEL", "on")]).0.mode, Mode::Auto);
        let gpu = ("MAGICK_OCL_DEVICE", "GPU");
        assert_eq!(read(&[gpu]).0.device, DeviceChoice::Gpu);
        let ours = read(&[gpu, ("MAGICK_ACCEL_DEVICE", "1")]).0;
        assert_eq!(ours.device, DeviceChoice::Index(1));
        let theirs = ("MAGICK_OPENCL_CACHE_DIR", "/a");
        assert_eq!(read(&[theirs]).0.cache, Some("/a/magick-accel".into()));
        let ours = read(&[theirs, ("MAGICK_ACCEL_CACHE", "/b")]).0;
        assert_eq!(ours.cache, Some("/b".into()));
    }
}
