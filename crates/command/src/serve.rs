//! `magick-accel serve` and `stop`.

use base::error::Kind;
use base::settings;
use server::socket::{self, SocketFile};
use server::{Config, control};
use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Address {
    /// The server's socket [default: the one that MAGICK_ACCEL_SERVER names, or else this user's]
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::FilePath, value_parser = |text: &str| std::path::absolute(text))]
    socket: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    address: Address,
    /// End after this long without work, such as 300 or 5min [default: stay]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    idle: Option<Duration>,
    /// The memory for all clients' images, on each device [default: a third of the device's]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    memory: Option<usize>,
    /// Standard input is the socket, which `run` has made
    #[arg(long, hide = true)]
    handed_over: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    settings::seconds(&text.trim().to_lowercase())
        .ok_or("it takes a time from 0.1 to 1000000 seconds, such as 300 or 5min")
}

fn bytes(text: &str) -> Result<usize, &'static str> {
    settings::bytes(text.trim())
        .filter(|&bytes| bytes >= 1 << 20)
        .ok_or("it takes a size of 1M or more, such as 512M or 1.5G")
}

impl Address {
    pub fn path(&self) -> PathBuf {
        self.socket.clone().unwrap_or_else(wire::address::socket)
    }
}

fn listen(arguments: &Arguments, path: &Path) -> std::io::Result<(UnixListener, Option<SocketFile>)> {
    let listener = if arguments.handed_over {
        // A driver's linker would inherit standard input.
        let listener = std::io::stdin().as_fd().try_clone_to_owned()?;
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        listener.into()
    } else if let Some(activated) = listenfd::ListenFd::from_env().take_unix_listener(0)? {
        return Ok((activated, None));
    } else {
        socket::bind(path)?.ok_or(std::io::Error::other("a server is there already"))?
    };
    Ok((listener, Some(SocketFile::adopt(path)?)))
}

pub fn serve(arguments: &Arguments) -> ! {
    let (path, config) = (
        arguments.address.path(),
        Config { idle: arguments.idle, memory: arguments.memory, is_on_demand: arguments.handed_over },
    );
    let outcome = listen(arguments, &path)
        .map_err(|error| format!("cannot listen at {}: {error}", path.display()))
        .and_then(|(listener, file)| server::serve(listener, file, &config));
    if let Err(problem) = &outcome {
        base::log::warn(problem);
    }
    // SAFETY: ending is always sound. A driver's exit handlers could wait for ever, or crash.
    unsafe { libc::_exit(outcome.is_err().into()) }
}

pub fn stop(address: &Address) -> Result<(), String> {
    match control::stop(&address.path()) {
        Ok(()) => println!("The server has ended."),
        Err(error) if error.kind == Kind::NoDevice => println!("Nothing to stop: {error}"),
        Err(error) => return Err(error.to_string()),
    }
    Ok(())
}
