//! `magick-accel doctor`: why something is or is not accelerated, and what to do about it.

use crate::hosts::{self, Found, Host, Printed, Through};
use crate::resources::Resources;
use crate::{run, warmth};
use base::error::{Kind, Reason};
use base::settings::{self, Mode, Precision, ServerChoice};
use driver::{Device, DeviceKind, env};
use executor::{Builtin, Executor, InProcess};
use process::threads;
use std::fmt::Display;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Prints the samples of a blurred image as text. A device without doubles can blur an opaque one.
const CHECK: &str =
    "-size 97x61 gradient:red-blue -swirl 200 -alpha off -blur 0x2 -depth 16 -compress none ppm:-";

const INSTALL_DRIVER: &str =
    "install your GPU's OpenCL driver and loader (Debian: ocl-icd-libopencl1), or unset MAGICK_ACCEL_DEVICE";

const FAILING_DRIVER: &str =
    "install the library that the error names, or put the driver's own copy of it in LD_PRELOAD";

const OTHER_DEVICE: &str = "choose another device with MAGICK_ACCEL_DEVICE, or set MAGICK_ACCEL=off";

/// Limits that leave room for more megapixels than this get no note.
const LARGE_PHOTO: f64 = 100.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// A magick or convert command, or a libMagickWand [default: those installed]
    #[arg(long = "host", value_name = "PATH")]
    hosts: Vec<PathBuf>,
}

#[derive(Default)]
struct Doctor {
    problems: usize,
    /// The socket of the server that jobs would use.
    server: Option<PathBuf>,
    /// The OpenCL device that they would use.
    device: Option<Arc<Device>>,
}

/// Fails if there is a problem.
pub fn doctor(arguments: &Arguments) -> Result<(), String> {
    let mut doctor = Doctor::default();
    let has_library = doctor.installation();
    doctor.device = doctor.devices();
    doctor.server();
    println!("\nHosts");
    let has_host = match hosts::find(&arguments.hosts) {
        Ok(found) => doctor.hosts(&found, has_library),
        Err(problem) => {
            doctor.problem(problem, "give --host a command or a libMagickWand that works");
            false
        }
    };
    if !has_host && env::check_enabled().is_ok() {
        doctor.devices_alone();
    }
    doctor.cache(has_host);
    self_checks();
    println!();
    match doctor.problems {
        0 => println!("No problems. To see each decision of a real job, set MAGICK_ACCEL_LOG=1."),
        1 => return Err("1 problem".into()),
        count => return Err(format!("{count} problems")),
    }
    Ok(())
}

/// Something that may cost speed, and is no fault.
fn note(what: impl Display, remedy: impl Display) {
    println!("  note: {what}\n    remedy: {remedy}");
}

impl Doctor {
    fn problem(&mut self, what: impl Display, remedy: impl Display) {
        self.problems += 1;
        println!("  PROBLEM: {what}\n    remedy: {remedy}");
    }

    /// Says whether the preload library is there.
    fn installation(&mut self) -> bool {
        println!("magick-accel {}", env!("CARGO_PKG_VERSION"));
        let library = run::library();
        match &library {
            Ok(path) => println!("  preload library: {}", path.display()),
            Err(problem) => {
                self.problem(problem, "run `make install` again, and do not move the command alone")
            }
        }
        let settings = settings::get();
        match settings.mode {
            Mode::Auto => println!("  mode: auto (only calls that would finish sooner than in ImageMagick)"),
            Mode::Always => println!("  mode: always (even calls that ImageMagick would finish first)"),
            Mode::Off => self.problem("acceleration is switched off", "set MAGICK_ACCEL=auto"),
        }
        println!("  precision: {}", if settings.precision == Precision::Exact { "exact" } else { "fast" });
        library.is_ok()
    }

    /// Returns the OpenCL device that would be used, if there is one and it starts. A machine needs none.
    fn devices(&mut self) -> Option<Arc<Device>> {
        println!("\nDevices");
        let (set, cores) = (base::instruction_set().name(), threads::within(None));
        println!("  builtin: kernels for {set}, cores: {cores}");
        let is_named = settings::get().device.names_opencl();
        let devices = match env::devices() {
            Ok(devices) => devices,
            Err(error) => {
                let remedy = match error.reason() {
                    Reason::DriverDoesNotLoad => Some(FAILING_DRIVER),
                    Reason::NoOpenclLibrary | Reason::NoOpenclDevice | Reason::NoDeviceOfKind => None,
                    _ => {
                        Some("check the driver with `clinfo`; if it is only slow, raise MAGICK_ACCEL_TIMEOUT")
                    }
                };
                match remedy {
                    _ if is_named => self.problem(error, remedy.unwrap_or(INSTALL_DRIVER)),
                    Some(remedy) => note(error, remedy),
                    None => println!("  {error}, and none is needed"),
                }
                missing_gpu(&[]);
                return None;
            }
        };
        devices.iter().for_each(|device| describe(device));
        missing_gpu(&devices);
        let remedy = "set MAGICK_ACCEL_DEVICE to one of the numbers above, or unset it";
        let Some(chosen) = env::chosen().inspect_err(|error| self.problem(error, remedy)).ok()? else {
            println!(
                "  chosen: builtin. An OpenCL device that is no GPU is used only if MAGICK_ACCEL_DEVICE names it"
            );
            return None;
        };
        match is_named {
            true => println!(
                "  chosen: {}, the best that fits MAGICK_ACCEL_DEVICE (or MAGICK_OCL_DEVICE)",
                chosen.index
            ),
            false => println!(
                "  chosen: {} through the server, for calls that it does sooner than builtin",
                chosen.index
            ),
        }
        if chosen.is_software_renderer() {
            note("it is a software renderer, which `auto` never uses", INSTALL_DRIVER);
        }
        if !chosen.fp64 {
            note(
                "without double precision, it takes only some calls, and only with MAGICK_ACCEL_PRECISION=fast",
                "none is needed: the built-in device takes the others",
            );
        }
        let started = InProcess::start();
        if let (Err(error), Ok(())) = (&started, env::check_enabled()) {
            self.problem(format!("it does not start: {error}"), "check the driver with `clinfo`");
        }
        started.is_ok().then_some(chosen)
    }

    fn server(&mut self) {
        println!("\nServer");
        let (choice, socket) = (&settings::get().server, wire::address::socket());
        if *choice == ServerChoice::Off {
            return println!("  none is used, since MAGICK_ACCEL_SERVER is off");
        }
        match server::control::status(&socket) {
            Ok(status) => {
                println!("  socket: {}", socket.display());
                status.text.lines().for_each(|line| println!("  {line}"));
                if status.is_this_build {
                    self.server = Some(socket);
                } else {
                    self.problem("it is of another build, and is not used", "run `magick-accel stop`");
                }
            }
            Err(error) if error.kind != Kind::NoDevice => {
                self.problem(error, "end its process, and start it again")
            }
            Err(_) if *choice == ServerChoice::Auto => {
                println!(
                    "  none is at {}; `magick-accel run` starts one where there is a GPU",
                    socket.display()
                )
            }
            Err(error) => {
                self.problem(error, "start `magick-accel serve` as this user, or unset MAGICK_ACCEL_SERVER")
            }
        }
    }

    /// Says whether any is supported.
    fn hosts(&mut self, Found { hosts, failures }: &Found, can_check: bool) -> bool {
        for failure in failures {
            let remedy = "repair or remove it, or name one that works with --host";
            if hosts.is_empty() { self.problem(failure, remedy) } else { note(failure, remedy) }
        }
        if hosts.is_empty() && failures.is_empty() {
            let remedy =
                "if you need it, install it (Debian: apt install imagemagick), or name it with --host";
            note("no ImageMagick was found, so only the pixel API can be used", remedy);
        }
        for host in hosts {
            println!("  {}, {}", host.name, host.path.display());
            if !host.is_supported() {
                let remedy = "use ImageMagick 6 from 6.9.10, or 7 from 7.0.10, built as Q8 or Q16";
                self.problem("this host is not supported, and runs as it would without us", remedy);
                continue;
            }
            if !can_check {
                println!("    parity check: not run");
            } else if let Err(problem) = self.parity(host) {
                self.problem(
                    problem,
                    "check that it works without magick-accel, and that its policy allows `gradient:`",
                );
            }
            limits(host, self.device.is_some() && self.server.is_none());
        }
        hosts.iter().any(Host::is_supported)
    }

    /// Fails if the host does.
    fn parity(&mut self, host: &Host) -> Result<(), String> {
        let (theirs, socket) = (host.plain(CHECK)?, self.server.clone());
        let driver = self.device.as_ref().map(|device| Through::Driver(device.index));
        for through in
            [Some(Through::Builtin), socket.as_deref().map(Through::Server).or(driver)].into_iter().flatten()
        {
            let problems = self.problems;
            self.judge(&host.accelerated(CHECK, through)?, &theirs);
            if self.problems > problems {
                break;
            }
        }
        Ok(())
    }

    fn judge(&mut self, ours: &Printed, theirs: &Printed) {
        for failure in ours.log.iter().filter(|line| line.starts_with("driver ")) {
            note(format!("inside this host, {failure}"), FAILING_DRIVER);
        }
        match ours.log.iter().find(|line| line.starts_with("blur ")) {
            None => self.problem(
                "its calls cannot be intercepted: it is static, linked with -Bsymbolic, or sandboxed",
                "use a build with ordinary shared libraries, or build it with our module (see the docs)",
            ),
            Some(line) if line.contains(" does not load: ") => self.problem(line, FAILING_DRIVER),
            Some(line) if line.contains("double precision") || line.contains("the server has no GPU") => {
                println!("    parity check: {line}")
            }
            Some(line) if !line.starts_with("blur ran") => {
                self.problem(line, "update the driver, or choose another device with MAGICK_ACCEL_DEVICE");
            }
            Some(line) => match steps_apart(&ours.output, &theirs.output) {
                Some(0) => {
                    println!("    parity check: a blur ran {}, and gave the same pixels", place(line))
                }
                Some(1) if line.contains(", fast,") => {
                    println!(
                        "    parity check: a blur ran {} in fast precision, and was within a step",
                        place(line)
                    );
                }
                _ => self.problem("the device gave different pixels", OTHER_DEVICE),
            },
        }
    }

    fn devices_alone(&mut self) {
        self.device_alone(Builtin::NAME, &Builtin, true);
        if let Some(driver) = self.device.as_ref().and_then(|_| InProcess::start().ok()) {
            self.device_alone(&driver.0.device.name, &driver, driver.0.device.fp64);
        }
    }

    fn device_alone(&mut self, name: &str, executor: &dyn Executor, has_doubles: bool) {
        match executor::driver_fault(executor, has_doubles) {
            Ok(None) => println!("  device check: a blur ran on {name}, and gave the right pixels"),
            Ok(Some(fault)) => self.problem(format!("{name} gave wrong pixels: {fault}"), OTHER_DEVICE),
            Err(error) => self.problem(format!("{name} cannot run a blur: {error}"), OTHER_DEVICE),
        }
    }

    /// Without a usable folder, each process makes its self-checks afresh. That is a fault only if it must compile too.
    fn cache_fault(&mut self, what: &str, remedy: impl Display) {
        match self.device {
            Some(_) => {
                self.problem(format!("{what}, so each process would have to compile its kernels"), remedy)
            }
            None => note(format!("{what}, so each process spends some milliseconds on self-checks"), remedy),
        }
    }

    fn cache(&mut self, has_host: bool) {
        println!("\nCache");
        let (device, remedy) = (self.device.clone(), "set MAGICK_ACCEL_CACHE to a folder of this user's own");
        let Some(folder) = &settings::get().cache else {
            return self.cache_fault("there is no folder", remedy);
        };
        let (usable, shown) = (warmth::cache_is_usable(), folder.display());
        println!("  {shown}, programs: {}", warmth::programs_in_cache());
        let purpose = if has_host { warmth::FOR_HOSTS } else { warmth::FOR_PIXELS };
        let warmed = device.as_ref().is_some_and(|device| warmth::is_done(device, purpose));
        if folder.metadata().is_ok_and(|about| about.mode() & 0o022 != 0) {
            let what = "other users can write to the folder, and it is not trusted";
            self.cache_fault(what, format!("chmod go-w {shown}, or {remedy}"));
        } else if !usable && warmed {
            note("the folder is read-only", "run `magick-accel warm` as its owner after each upgrade");
        } else if !usable {
            self.cache_fault("the folder cannot be written, or is another user's", remedy);
        } else if device.is_some() && has_host && !warmed {
            note(
                "the OpenCL device takes a kind of call only once its kernels are compiled",
                "run `magick-accel warm`",
            );
        }
    }
}

/// Where a line of the log says that its call ran, as in "on NVIDIA H100 via server".
fn place(line: &str) -> &str {
    line.trim_start_matches("blur ran ").rsplit_once(" (").map_or("", |parts| parts.0)
}

/// How many steps apart the samples of two plain PPM files are, at most.
fn steps_apart(ours: &str, theirs: &str) -> Option<u32> {
    let numbers = |text: &str| {
        text.strip_prefix("P3")?
            .split_whitespace()
            .map(|word| word.parse().ok())
            .collect::<Option<Vec<u32>>>()
    };
    let (ours, theirs) = (numbers(ours)?, numbers(theirs)?);
    ours.iter().zip(&theirs).map(|(a, b)| a.abs_diff(*b)).max().filter(|_| ours.len() == theirs.len())
}

fn self_checks() {
    println!("\nSelf-checks");
    let mismatches = executor::mismatches();
    if mismatches.is_empty() {
        println!("  no kind of call has been found to differ");
    }
    for mismatch in mismatches {
        note(
            format!("left to the host: {mismatch}"),
            "none is needed. A new host, driver or release is checked afresh",
        );
    }
}

fn limits(host: &Host, may_compile: bool) {
    let resources = Resources(host.plain("-list resource").map(|printed| printed.output).unwrap_or_default());
    if let Some(time) =
        resources.text("Time").filter(|_| may_compile && settings::get().device.names_opencl())
    {
        let what = format!("it has a time limit ({time}), so `auto` starts no driver in it");
        note(what, "start `magick-accel serve`, which has the driver in a process of its own");
    }
    let megapixels = resources.megapixels(host.pixel_bytes());
    if megapixels < LARGE_PHOTO {
        let [memory, map, area] =
            ["Memory", "Map", "Area"].map(|name| resources.text(name).unwrap_or("unlimited"));
        note(
            format!(
                "images over about {megapixels:.0} megapixels go to a disk cache, where they gain less \
                 (memory {memory}, map {map}, area {area})"
            ),
            "raise those limits in its policy.xml, which `-list policy` names",
        );
    }
}

fn describe(device: &Device) {
    let Device { index, name, platform, compute_units, version, .. } = device;
    let kind = match device.kind {
        DeviceKind::Cpu => "CPU",
        DeviceKind::Gpu => "GPU",
        DeviceKind::Other => "accelerator",
    };
    let (gib, fp64) =
        (device.memory as f64 / f64::from(1 << 30), if device.fp64 { "with" } else { "without" });
    println!("  {index}: {name}");
    println!("     {kind}, {compute_units} compute units, {gib:.1} GiB, {fp64} double precision");
    println!("     {platform}, driver {}", version.rsplit("; ").next().unwrap_or(version));
}

/// Containers often have the GPU, but not the file that tells the loader of its driver.
fn missing_gpu(devices: &[Arc<Device>]) {
    if devices.iter().any(|device| device.kind == DeviceKind::Gpu) {
        return;
    }
    if Path::new("/dev/nvidiactl").exists() {
        let remedy = "install nvidia-opencl-icd; in a container, put the line libnvidia-opencl.so.1 in \
                      /etc/OpenCL/vendors/nvidia.icd";
        note("there is an NVIDIA GPU, but OpenCL does not list it", remedy);
    } else if Path::new("/dev/dri/renderD128").exists() {
        note(
            "there is a GPU, but OpenCL does not list it",
            "install its OpenCL driver, and join the group `render`",
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_imagemagick_is_no_problem_but_only_a_broken_one_is() {
        let mut doctor = Doctor::default();
        assert_eq!((doctor.hosts(&Found::default(), true), doctor.problems), (false, 0));
        let broken = Found { hosts: Vec::new(), failures: vec!["convert failed".into()] };
        assert_eq!((doctor.hosts(&broken, true), doctor.problems), (false, 1));
    }
}
