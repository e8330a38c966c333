//! `magick-accel doctor`: why something is or is not accelerated, and what to do about it.

mod cache;
mod codecs;
mod devices;
mod findings;
mod hosts;
mod installation;

use base::error::Kind;
use base::settings::{self, ServerChoice};
use driver::env;
use findings::{Doctor, Finding};
use serde::Serialize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A magick or convert command, or a libMagickWand; can be repeated [default: those installed]
    #[arg(long = "host", value_name = "PATH")]
    hosts: Vec<PathBuf>,
    /// Write one line of JSON instead of the text
    #[arg(long)]
    json: bool,
}

/// The names of the fields are public, as `doctor --help` lists them.
#[derive(Serialize)]
struct Report<'a> {
    version: &'a str,
    build: &'a str,
    healthy: bool,
    problems: usize,
    findings: &'a [Finding],
}

/// Prints every section of the report, and fails if any has a problem.
pub fn doctor(arguments: &Arguments) -> Result<(), String> {
    let mut doctor = Doctor::default();
    doctor.prints = !arguments.json;
    if doctor.prints {
        println!("magick-accel {}", *crate::definition::VERSION);
    }
    let has_library = doctor.installation();
    doctor.settings();
    doctor.device = doctor.devices();
    doctor.server();
    doctor.section("Hosts");
    let has_host = match crate::hosts::find(&arguments.hosts) {
        Ok(found) => doctor.hosts(&found, has_library),
        Err(problem) => {
            doctor.problem(problem, "give --host a command or a libMagickWand that works");
            false
        }
    };
    if !has_host && env::check_enabled().is_ok() {
        doctor.driver_alone();
    }
    doctor.cache(has_host);
    doctor.counts();
    doctor.self_checks();
    let problems = doctor.problems();
    if arguments.json {
        let (version, findings) = (env!("CARGO_PKG_VERSION"), &doctor.findings);
        crate::json::print(&Report {
            version,
            build: wire::BUILD,
            healthy: problems == 0,
            problems,
            findings,
        });
    } else if problems == 0 {
        println!("\nNo problems. `magick-accel stats` shows what real jobs have gained.");
    } else {
        println!();
    }
    match problems {
        0 => Ok(()),
        1 => Err("1 problem".into()),
        count => Err(format!("{count} problems")),
    }
}

impl Doctor {
    fn server(&mut self) {
        self.section("Server");
        let (choice, socket) = (&settings::get().server, wire::address::socket());
        if *choice == ServerChoice::Off {
            return self.info("none is used, since MAGICK_ACCEL_SERVER is off");
        }
        match server::control::status(&socket) {
            Ok(status) => {
                self.info(format!("socket: {}", socket.display()));
                self.info(&status.text);
                if status.is_this_build {
                    self.server = Some(socket);
                } else {
                    self.problem("it is of another build, and is not used", "run `magick-accel stop`");
                }
            }
            Err(error) if error.kind != Kind::NoDevice => {
                self.problem(error, "end its process, and start it again")
            }
            Err(_) if *choice == ServerChoice::Auto => self.info(format!(
                "none is at {}, and none is needed; `magick-accel run` starts one where there is a GPU",
                socket.display()
            )),
            Err(error) => {
                self.problem(error, "start `magick-accel serve` as this user, or unset MAGICK_ACCEL_SERVER")
            }
        }
    }

    fn self_checks(&mut self) {
        self.section("Self-checks");
        let mismatches = executor::mismatches();
        if mismatches.is_empty() {
            self.info("no kind of call has been found to differ");
        }
        for mismatch in mismatches {
            self.note(
                format!("left to the host: {mismatch}"),
                "none is needed. A new host, driver or release is checked afresh",
            );
        }
    }
}
