//! Turning the text of the variables into [`Settings`].

use super::values::{
    DeviceChoice, InstructionSet, Mode, Precision, Schedule, ServerChoice, Settings, Testing,
};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

impl Settings {
    /// Parses the variables that `lookup` finds. Also returns a line for each senseless value.
    pub fn read(lookup: impl Fn(&str) -> Option<OsString>) -> (Self, Vec<String>) {
        let mut env = Reader { lookup: |name: &str| lookup(name).map(unquoted), complaints: Vec::new() };
        let mode = env.parse("MAGICK_ACCEL", mode, "auto, always or off");
        let device = env.parse("MAGICK_ACCEL_DEVICE", device, DEVICES);
        let inherited = match (mode, &device) {
            (Some(_), Some(_)) => None,
            _ => env.parse("MAGICK_OCL_DEVICE", inherited_device, "GPU, CPU, true or OFF"),
        };
        let inherited_mode = match inherited {
            Some(None) => Mode::Off,
            _ => Mode::Auto,
        };
        let (chosen_cache, log_file) = (env.chosen_cache(), env.log_file());
        let settings = Self {
            mode: mode.unwrap_or(inherited_mode),
            device: device.or(inherited.flatten()).unwrap_or(DeviceChoice::Best),
            precision: (env.parse("MAGICK_ACCEL_PRECISION", precision, "exact or fast"))
                .unwrap_or(Precision::Exact),
            is_cache_chosen: chosen_cache.is_some(),
            cache: chosen_cache.or_else(|| Some(env.path("HOME")?.join(".cache/magick-accel"))),
            log: log_file.is_some() || env.parse(LOG, switch, LOGS).unwrap_or(false),
            log_file,
            counts: env.parse("MAGICK_ACCEL_STATS", automatic_switch, "on or off").unwrap_or(true),
            skip: env.parse("MAGICK_ACCEL_SKIP", names, "names of operations").unwrap_or_default(),
            schedule: env.parse("MAGICK_ACCEL_SCHEDULE", schedule, "auto, cpu or gpu").flatten(),
            memory: env.parse("MAGICK_ACCEL_MEMORY", bytes, "a size such as 512M or 1.5G"),
            timeout: (env.parse(
                "MAGICK_ACCEL_TIMEOUT",
                seconds,
                "a time from 0.1 to 1000000 seconds, such as 30s or 2min",
            ))
            .unwrap_or(DEFAULT_TIMEOUT),
            server: env.server(),
            runtime_folder: env.path("XDG_RUNTIME_DIR"),
            temporary_folder: env.path("TMPDIR").unwrap_or("/tmp".into()),
            pages: env.parse("MAGICK_ACCEL_PAGES", automatic_switch, "on or off").unwrap_or(true),
            testing: Testing {
                slab_rows: env.parse("MAGICK_ACCEL_TEST_SLAB_ROWS", |text| text.parse().ok(), "a count"),
                encodes_plans: env.parse("MAGICK_ACCEL_TEST_ENCODE", switch, SWITCHES).unwrap_or(false),
                takes_host_as_fused: env.parse("MAGICK_ACCEL_TEST_FUSED", switch, SWITCHES).unwrap_or(false),
                panics_half_way: env.parse("MAGICK_ACCEL_TEST_PANIC", switch, SWITCHES).unwrap_or(false),
                instructions: env.parse(
                    "MAGICK_ACCEL_TEST_INSTRUCTIONS",
                    instruction_set,
                    "an instruction set",
                ),
                takes_gpu_as_present: env.parse("MAGICK_ACCEL_TEST_GPU", switch, SWITCHES).unwrap_or(false),
                skips_checks: env.parse("MAGICK_ACCEL_TEST_UNCHECKED", switch, SWITCHES).unwrap_or(false),
                ignores_speed: env.parse("MAGICK_ACCEL_TEST_UNTIMED", switch, SWITCHES).unwrap_or(false),
            },
        };
        (settings, env.complaints)
    }
}

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

const SWITCHES: &str = "1 or 0";
const LOG: &str = "MAGICK_ACCEL_LOG";
const LOGS: &str = "1, 0 or the path of a file, such as /tmp/accel.log";
const DEVICES: &str = "builtin, cpu, gpu, a number or part of a name";

struct Reader<F> {
    lookup: F,
    complaints: Vec<String>,
}

impl<F: Fn(&str) -> Option<OsString>> Reader<F> {
    fn parse<T>(&mut self, name: &str, parser: fn(&str) -> Option<T>, valid: &str) -> Option<T> {
        let raw = (self.lookup)(name)?;
        let raw = raw.to_string_lossy();
        let text = raw.trim().to_lowercase();
        if text.is_empty() {
            return None;
        }
        let value = parser(&text);
        if value.is_none() {
            let complaint = format!("{name}={raw:?} makes no sense; the default applies. It takes {valid}");
            self.complaints.push(complaint);
        }
        value
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        let raw = (self.lookup)(name)?;
        let path = raw.to_str().map_or(raw.as_os_str(), |s| s.trim().as_ref());
        // No shell has been over a value in a service's unit, or in a pool of php-fpm.
        let below_home = path.to_str().and_then(|text| text.strip_prefix("~/")).filter(|_| name != "HOME");
        let in_home = below_home.and_then(|rest| Some(self.path("HOME")?.join(rest)));
        // Absolute, because the host may change its directory later.
        in_home.or_else(|| std::path::absolute(path).ok())
    }

    fn server(&self) -> ServerChoice {
        const NAME: &str = "MAGICK_ACCEL_SERVER";
        let raw = (self.lookup)(NAME).unwrap_or_default();
        let text = raw.to_string_lossy();
        match automatic_switch(&text.trim().to_lowercase()) {
            Some(true) => ServerChoice::Auto,
            Some(false) => ServerChoice::Off,
            None => self.path(NAME).map_or(ServerChoice::Auto, ServerChoice::Only),
        }
    }

    fn chosen_cache(&self) -> Option<PathBuf> {
        self.path("MAGICK_ACCEL_CACHE").or_else(|| {
            let parent = self.path("MAGICK_OPENCL_CACHE_DIR").or_else(|| self.path("XDG_CACHE_HOME"))?;
            Some(parent.join("magick-accel"))
        })
    }

    /// A path has a slash or a dot in it. So a word such as `debug` gets a warning, and leaves no file of that name.
    fn log_file(&self) -> Option<PathBuf> {
        let is_path = (self.lookup)(LOG)?.as_encoded_bytes().iter().any(|byte| b"/.".contains(byte));
        self.path(LOG).filter(|_| is_path)
    }
}

/// A list with commas or spaces. A name may be written as an option of `convert`, or with underscores.
fn names(text: &str) -> Option<Vec<String>> {
    let words = text.split(|c: char| c.is_whitespace() || ",;:".contains(c));
    let names = words.map(|word| word.trim_start_matches(['-', '+']).replace('_', "-"));
    Some(names.filter(|name| !name.is_empty() && switch(name) != Some(false)).collect())
}

/// Docker's `--env-file` keeps the quotes that a shell would remove.
fn unquoted(value: OsString) -> OsString {
    let within = |quote: char| value.to_str()?.trim().strip_prefix(quote)?.strip_suffix(quote);
    within('"').or_else(|| within('\'')).map(OsString::from).unwrap_or(value)
}

fn switch(text: &str) -> Option<bool> {
    match text {
        "1" | "on" | "yes" | "y" | "true" | "enable" | "enabled" => Some(true),
        "0" | "off" | "no" | "n" | "false" | "disable" | "disabled" | "none" | "never" => Some(false),
        _ => None,
    }
}

fn automatic_switch(text: &str) -> Option<bool> {
    if text == "auto" { Some(true) } else { switch(text) }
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
        ("builtin" | "built-in" | "cpu", _) => DeviceChoice::Builtin,
        (_, Ok(index)) => DeviceChoice::Index(index),
        _ => DeviceChoice::Name(text.to_owned()),
    })
}

/// ImageMagick's own variable. The inner `None` means off.
fn inherited_device(text: &str) -> Option<Option<DeviceChoice>> {
    match text {
        "gpu" | "cpu" => Some(device(text)),
        _ => switch(text).map(|on| on.then_some(DeviceChoice::OpenCl)),
    }
}

fn instruction_set(text: &str) -> Option<InstructionSet> {
    [InstructionSet::Baseline, InstructionSet::V3, InstructionSet::V4]
        .into_iter()
        .find(|set| set.name() == text)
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

/// Units count in powers of 1024, with or without an `i`.
pub fn bytes(text: &str) -> Option<usize> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok()?;
    bytes.try_into().ok().filter(|&bytes| bytes > 0)
}

/// A bare number counts seconds.
pub fn seconds(text: &str) -> Option<Duration> {
    let seconds = text.parse().ok().or_else(|| Some(humantime::parse_duration(text).ok()?.as_secs_f64()))?;
    (0.1..=1e6).contains(&seconds).then(|| Duration::from_secs_f64(seconds))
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
    fn sizes_and_times_are_read_as_people_write_them() {
        for (text, bytes) in
            [("1.5G", 3 << 29), ("1Gi", 1 << 30), ("1T", 1 << 40), ("512MB", 512 << 20), ("7", 7)]
        {
            assert_eq!(read(&[("MAGICK_ACCEL_MEMORY", text)]).0.memory, Some(bytes), "{text}");
        }
        for (text, ms) in [("30s", 30_000), ("1.5", 1500), ("500ms", 500), ("2 min", 120_000), ("1.5S", 1500)]
        {
            assert_eq!(read(&[("MAGICK_ACCEL_TIMEOUT", text)]).0.timeout.as_millis(), ms, "{text}");
        }
    }

    #[test]
    fn a_server_is_a_word_or_a_path() {
        let only = |path: &str| ServerChoice::Only(path.into());
        for (text, expected) in [
            (" Auto", ServerChoice::Auto),
            (" ", ServerChoice::Auto),
            ("OFF ", ServerChoice::Off),
            ("0", ServerChoice::Off),
            (" /run/Accel/socket ", only("/run/Accel/socket")),
            ("~/accel.sock", only("/home/a/accel.sock")),
        ] {
            assert_eq!(
                read(&[("MAGICK_ACCEL_SERVER", text), ("HOME", "/home/a")]).0.server,
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn the_log_is_a_switch_or_a_path() {
        for (text, is_on, file, complaints) in [
            ("On", true, None, 0),
            ("0", false, None, 0),
            (" /var/log/Accel ", true, Some("/var/log/Accel".into()), 0),
            ("'/tmp/a b'", true, Some("/tmp/a b".into()), 0),
            ("\"on\"", true, None, 0),
            ("~/accel.log", true, Some("/home/a/accel.log".into()), 0),
            ("accel.log", true, Some(std::env::current_dir().unwrap().join("accel.log")), 0),
            ("debug", false, None, 1),
        ] {
            let (settings, said) = read(&[("MAGICK_ACCEL_LOG", text), ("HOME", "/home/a")]);
            assert_eq!((settings.log, settings.log_file, said.len()), (is_on, file, complaints), "{text}");
        }
    }

    #[test]
    fn names_to_skip_are_read_as_people_write_them() {
        for text in
            ["png-write,resize", " PNG_WRITE, Resize,\r\n", "\"png-write -resize\"", "png-write;resize"]
        {
            assert_eq!(read(&[("MAGICK_ACCEL_SKIP", text)]).0.skip, ["png-write", "resize"], "{text}");
        }
        for text in ["", ",", "none", "off"] {
            assert_eq!(read(&[("MAGICK_ACCEL_SKIP", text)]), read(&[]), "{text}");
        }
    }

    #[test]
    fn a_senseless_value_is_named_and_the_default_applies() {
        let (settings, complaints) = read(&[("MAGICK_ACCEL_PRECISION", "roughly")]);
        assert_eq!(settings, read(&[]).0);
        assert_eq!(complaints.len(), 1);
        assert!(complaints[0].starts_with("MAGICK_ACCEL_PRECISION=\"roughly\""));
        assert!(complaints[0].ends_with("exact or fast"));
    }

    #[test]
    fn imagemagick_variables_apply_only_where_ours_are_not_set() {
        let off = ("MAGICK_OCL_DEVICE", "OFF");
        assert_eq!(read(&[off]).0.mode, Mode::Off);
        assert_eq!(read(&[off, ("MAGICK_ACCEL", "on")]).0.mode, Mode::Auto);
        let gpu = ("MAGICK_OCL_DEVICE", "GPU");
        assert_eq!(read(&[gpu]).0.device, DeviceChoice::Gpu);
        assert_eq!(read(&[("MAGICK_OCL_DEVICE", "true")]).0.device, DeviceChoice::OpenCl);
        assert_eq!(read(&[("MAGICK_OCL_DEVICE", "CPU")]).0.device, DeviceChoice::Builtin);
        let ours = read(&[gpu, ("MAGICK_ACCEL_DEVICE", "1")]).0;
        assert_eq!(ours.device, DeviceChoice::Index(1));
        let theirs = ("MAGICK_OPENCL_CACHE_DIR", "/a");
        assert_eq!(read(&[theirs]).0.cache, Some("/a/magick-accel".into()));
        let ours = read(&[theirs, ("MAGICK_ACCEL_CACHE", "/b")]).0;
        assert_eq!(ours.cache, Some("/b".into()));
    }
}
