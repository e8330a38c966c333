//! `magick-accel doctor`: why something is or is not accelerated, and what to do about it.

mod cache;
mod devices;
mod findings;
mod hosts;

use crate::run;
use base::error::Kind;
use base::settings::{self, Mode, Precision, ServerChoice};
use driver::env;
use findings::{Doctor, note};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A magick or convert command, or a libMagickWand [default: those installed]
    #[arg(long = "host", value_name = "PATH")]
    hosts: Vec<PathBuf>,
}

/// Prints every section of the report, and fails if any has a problem.
pub fn doctor(arguments: &Arguments) -> Result<(), String> {
    let mut doctor = Doctor::default();
    let has_library = doctor.installation();
    doctor.device = doctor.devices();
    doctor.server();
    println!("\nHosts");
    let has_host = match crate::hosts::find(&arguments.hosts) {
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

impl Doctor {
    /// Prints the version and the settings, and returns whether the preload library is there.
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
