//! `magick-accel doctor`: why something is or is not accelerated, and what to do about it.

use crate::hosts::{self, Found, Host};
use crate::resources::Resources;
use crate::{run, warmth};
use base::error::Kind;
use base::settings::{self, DeviceChoice, Mode, Precision, ServerChoice};
use driver::{Device, DeviceKind, env};
use std::fmt::Display;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Prints the samples of a blurred image as text. A device without doubles can blur an opaque one.
const CHECK: &str =
    "-size 97x61 gradient:red-blue -swirl 200 -alpha off -blur 0x2 -depth 16 -compress none ppm:-";

const INSTALL_DRIVER: &str =
    "install your GPU's OpenCL driver, or PoCL to use the CPU (Debian: apt install pocl-opencl-icd)";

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
}

/// Fails if there is a problem.
pub fn doctor(arguments: &Arguments) -> Result<(), String> {
    let mut doctor = Doctor::default();
    let has_library = doctor.installation();
    let device = doctor.devices();
    doctor.server();
    println!("\nHosts");
    let has_host = match hosts::find(&arguments.hosts) {
        Ok(found) => doctor.hosts(&found, has_library && device.is_some()),
        Err(problem) => {
            doctor.problem(problem, "give --host a command or a libMagickWand that works");
            false
        }
    };
    if !has_host && device.is_some() {
        doctor.device_alone();
    }
    doctor.cache(device.as_deref(), has_host);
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
            Mode::Auto => println!("  mode: auto (only jobs that would be faster on the device run there)"),
            Mode::Always => println!("  mode: always (even jobs that the CPU would finish first)"),
            Mode::Off => self.problem("acceleration is switched off", "set MAGICK_ACCEL=auto"),
        }
        println!("  precision: {}", if settings.precision == Precision::Exact { "exact" } else { "fast" });
        library.is_ok()
    }

    /// Returns the chosen device, if it starts.
    fn devices(&mut self) -> Option<Arc<Device>> {
        println!("\nDevices");
        // This comes first, so that the time that it records is a whole start-up's.
        let started = executor::start();
        let devices = match env::devices() {
            Ok(devices) => devices,
            Err(error) => {
                let remedy = match error.to_string() {
                    text if text.contains(" does not load: ") => FAILING_DRIVER,
                    text if text.contains("library") => {
                        "install the loader (Debian: apt install ocl-icd-libopencl1)"
                    }
                    text if text.contains("no OpenCL device") => INSTALL_DRIVER,
                    _ => "check the driver with `clinfo`; if it is only slow, raise MAGICK_ACCEL_TIMEOUT",
                };
                self.problem(error, remedy);
                missing_gpu(&[]);
                return None;
            }
        };
        devices.iter().for_each(|device| describe(device));
        missing_gpu(&devices);
        let remedy = "set MAGICK_ACCEL_DEVICE to one of the numbers above";
        let chosen = env::chosen().inspect_err(|error| self.problem(error, remedy)).ok()?;
        let why = match &settings::get().device {
            _ if devices.len() == 1 => "it is the only one",
            DeviceChoice::Best => {
                "it ranks first by being real hardware, then double precision, GPU, own memory and compute units"
            }
            _ => "it is the best that fits MAGICK_ACCEL_DEVICE (or MAGICK_OCL_DEVICE)",
        };
        println!("  chosen: {}, because {why}", chosen.index);
        if chosen.is_software_renderer() {
            note("it is a software renderer, which `auto` never uses", INSTALL_DRIVER);
        }
        if !chosen.fp64 {
            note(
                "without double precision, it takes only some calls, and only with MAGICK_ACCEL_PRECISION=fast",
                INSTALL_DRIVER,
            );
        }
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
                println!("  none is at {}; `magick-accel run` starts one", socket.display())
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
            limits(host);
        }
        hosts.iter().any(Host::is_supported)
    }

    /// Fails if the host does.
    fn parity(&mut self, host: &Host) -> Result<(), String> {
        let (theirs, ours) = (host.plain(CHECK)?, host.accelerated(CHECK, self.server.as_deref())?);
        for failure in ours.log.iter().filter(|line| line.starts_with("driver ")) {
            note(format!("inside this host, {failure}"), FAILING_DRIVER);
        }
        match ours.log.iter().find(|line| line.starts_with("blur ")) {
            None => self.problem(
                "its calls cannot be intercepted: it is static, linked with -Bsymbolic, or sandboxed",
                "use a build with ordinary shared libraries, or build it with our module (see the docs)",
            ),
            Some(line) if line.contains(" does not load: ") => self.problem(line, FAILING_DRIVER),
            Some(line) if line.contains("fast precision was not asked for") => {
                println!("    parity check: {line}")
            }
            Some(line) if !line.starts_with("blur ran") => {
                self.problem(line, "update the driver, or choose another device with MAGICK_ACCEL_DEVICE");
            }
            Some(line) => match steps_apart(&ours.output, &theirs.output) {
                Some(0) => {
                    println!("    parity check: a blur ran on the device, and gave the same pixels")
                }
                Some(1) if line.contains(", fast,") => {
                    println!(
                        "    parity check: a blur ran on the device in fast precision, and was within a step"
                    );
                }
                _ => self.problem("the device gave different pixels", OTHER_DEVICE),
            },
        }
        Ok(())
    }

    fn device_alone(&mut self) {
        match executor::start().and_then(|executor| executor::driver_fault(&executor)) {
            Ok(None) => println!("  device check: a blur ran on the device, and gave the right pixels"),
            Ok(Some(fault)) => self.problem(format!("the device gave wrong pixels: {fault}"), OTHER_DEVICE),
            Err(error) => self.problem(format!("the device cannot run a blur: {error}"), OTHER_DEVICE),
        }
    }

    fn cache(&mut self, device: Option<&Device>, has_host: bool) {
        println!("\nCache");
        let remedy = "set MAGICK_ACCEL_CACHE to a folder of this user's own";
        let Some(folder) = &settings::get().cache else {
            return self
                .problem("there is no folder, so each process would have to compile its kernels", remedy);
        };
        let (usable, shown) = (warmth::cache_is_usable(), folder.display());
        println!("  {shown}, programs: {}", warmth::programs_in_cache());
        let purpose = if has_host { warmth::FOR_HOSTS } else { warmth::FOR_PIXELS };
        let warmed = device.is_some_and(|device| warmth::is_done(device, purpose));
        if folder.metadata().is_ok_and(|about| about.mode() & 0o022 != 0) {
            let what = "other users can write to the folder, so it is not trusted";
            self.problem(what, format!("chmod go-w {shown}, or {remedy}"));
        } else if !usable && warmed {
            note("the folder is read-only", "run `magick-accel warm` as its owner after each upgrade");
        } else if !usable {
            self.problem("the folder cannot be written, or is another user's", remedy);
        } else if device.is_some() && has_host && !warmed {
            note(
                "until their kernels are compiled, only long jobs use the device",
                "run `magick-accel warm`",
            );
        }
    }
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

fn limits(host: &Host) {
    let resources = Resources(host.plain("-list resource").map(|printed| printed.output).unwrap_or_default());
    if let Some(time) = resources.text("Time") {
        let what = format!("it has a time limit ({time}), so it will never compile kernels by itself");
        note(what, "run `magick-accel warm` now, and after each upgrade");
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
