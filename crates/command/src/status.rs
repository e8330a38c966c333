//! `magick-accel status`.

use crate::serve::Address;
use serde::Serialize;
use server::{Figures, control};
use std::path::PathBuf;

/// People come here to see whether anything is accelerated, and most calls never reach a server.
const STATS: &str = "Most calls need no server. `magick-accel stats` counts them all.";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    address: Address,
    /// Write one line of JSON instead of the text
    #[arg(long)]
    json: bool,
}

/// The names of the fields are public, as `status --help` lists them.
#[derive(Serialize)]
struct Report<'a> {
    #[serde(serialize_with = "crate::json::path")]
    socket: PathBuf,
    running: bool,
    error: Option<String>,
    build: Option<&'a str>,
    same_build: Option<bool>,
    #[serde(flatten)]
    figures: Option<&'a Figures>,
}

pub fn status(arguments: &Arguments) -> Result<(), String> {
    let socket = arguments.address.path();
    let status = control::status(&socket);
    if arguments.json {
        let answer = status.as_ref().ok();
        crate::json::print(&Report {
            socket,
            running: answer.is_some(),
            error: status.as_ref().err().map(ToString::to_string),
            build: answer.map(|status| status.build.as_str()),
            same_build: answer.map(|status| status.is_this_build),
            figures: answer.and_then(|status| status.figures.as_ref()),
        });
        return status.map(drop).map_err(|error| error.to_string());
    }
    let status = status.map_err(|error| format!("{error}\n{STATS}"))?;
    println!("socket: {}\n{}", socket.display(), status.text);
    if !status.is_this_build {
        println!("It is of another build, so these libraries do not use it. `magick-accel stop` ends it.");
    }
    println!("{STATS}");
    Ok(())
}
