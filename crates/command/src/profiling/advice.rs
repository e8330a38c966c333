//! What the user could do to make the same command faster. Each piece appears only if the run gave cause for it.

use super::rows::Row;
use base::settings::{self, Mode, ServerChoice};
use indicatif::BinaryBytes;
use process::trace::DiskCache;
use serde::Serialize;

/// The server is never asked about a call that takes the host less than this.
const LEAST_SERVED_SECONDS: f64 = 0.002;

/// The names are public, as `profile --help` lists them.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Id {
    StartServer,
    WarmCache,
    RaiseMemoryLimit,
    RaiseAreaLimit,
    RunDoctor,
}

#[derive(Serialize)]
pub struct Advice {
    id: Id,
    pub text: String,
}

fn advise(id: Id, text: impl Into<String>) -> Advice {
    Advice { id, text: text.into() }
}

fn start_server(rows: &[Row]) -> Option<Advice> {
    let missed_it = |row: &Row| {
        let started_a_driver = row.subject.has_driver && !row.subject.via_server;
        let is_long_enough = row.call_seconds >= LEAST_SERVED_SECONDS * row.calls as f64;
        is_long_enough && started_a_driver
    };
    if !rows.iter().any(missed_it) {
        return None;
    }
    let socket = wire::address::socket();
    let remedy = match settings::get().server {
        ServerChoice::Off => "Unset MAGICK_ACCEL_SERVER, which turns the server off.".into(),
        _ => match server::control::status(&socket) {
            Ok(status) if status.is_this_build => return None,
            Ok(_) => {
                "The server is of another build: end it with `magick-accel stop`, and start a new one.".into()
            }
            Err(_) => format!("Start the server: `magick-accel serve --socket {}`.", socket.display()),
        },
    };
    Some(advise(
        Id::StartServer,
        format!("{remedy} With a server, no command has to start a driver of its own."),
    ))
}

fn warm_cache(rows: &[Row], has_cache_grown: bool) -> Option<Advice> {
    // Under `auto`, no call waits for the server's compiler.
    let could_wait = |row: &Row| {
        row.subject.has_driver && (!row.subject.via_server || settings::get().mode == Mode::Always)
    };
    let text = "Warm the cache: `magick-accel warm`. Kernels were compiled during this run, and that time is in the rows that ran.";
    (has_cache_grown && rows.iter().any(could_wait)).then(|| advise(Id::WarmCache, text))
}

fn raise(id: Id, name: &str, amounts: String) -> Advice {
    let variable = format!("MAGICK_{}_LIMIT", name.to_uppercase());
    let text = format!(
        "Raise ImageMagick's {name} limit from {amounts}: it kept pixels on disk, which is slow. \
         The limit is in policy.xml, unless `-limit {name}`, {variable} or the program lowers it."
    );
    advise(id, text)
}

/// A cache goes to disk if its image is over the area limit, or if it does not fit within the memory limit.
fn raise_limits(caches: &[DiskCache]) -> [Option<Advice>; 2] {
    let by_area = caches.iter().filter(|cache| cache.area >= cache.area_limit).max_by_key(|cache| cache.area);
    let area = by_area.map(|cache| {
        raise(Id::RaiseAreaLimit, "area", format!("{} pixels to more than {}", cache.area_limit, cache.area))
    });
    let memory = caches.iter().max_by_key(|cache| cache.bytes).and_then(|cache| {
        let (limit, bytes) = (BinaryBytes(cache.memory_limit), BinaryBytes(cache.bytes));
        match cache.bytes >= cache.memory_limit {
            true => Some(format!("{limit} to more than {bytes}")),
            // The images that had filled the memory were gone by the end of the call.
            false => area.is_none().then(|| limit.to_string()),
        }
    });
    [memory.map(|amounts| raise(Id::RaiseMemoryLimit, "memory", amounts)), area]
}

fn run_doctor(rows: &[Row]) -> Option<Advice> {
    let text = "Run `magick-accel doctor`. Some calls were declined because the OpenCL device failed.";
    rows.iter().any(|row| row.subject.has_failed).then(|| advise(Id::RunDoctor, text))
}

pub fn of(rows: &[Row], disk_caches: &[DiskCache], has_cache_grown: bool) -> Vec<Advice> {
    let [memory, area] = raise_limits(disk_caches);
    let all = [memory, area, run_doctor(rows), start_server(rows), warm_cache(rows, has_cache_grown)];
    all.into_iter().flatten().collect()
}
