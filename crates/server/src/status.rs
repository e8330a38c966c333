//! What `magick-accel status` prints: figures for a command of this build, and their text for one of any build.

use crate::state::State;
use crate::station::Station;
use procfs_core::FromRead;
use procfs_core::process::StatM;
use serde::{Deserialize, Serialize};
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

/// The names of the fields are public, as `magick-accel status --help` lists them.
#[derive(Serialize, Deserialize)]
pub struct Figures {
    process: u32,
    version: String,
    uptime_seconds: u64,
    clients: usize,
    clients_in_all: usize,
    calls_done: usize,
    calls_declined: usize,
    calls_cancelled: usize,
    calls_preparing: usize,
    resident_bytes: Option<usize>,
    devices: Vec<DeviceFigures>,
    /// Why each other device has not started.
    device_errors: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct DeviceFigures {
    index: usize,
    name: String,
    calls_done: usize,
    calls_computing: usize,
    calls_waiting: usize,
    image_bytes: usize,
    image_bytes_limit: usize,
    programs: usize,
    idle_rings: usize,
}

fn mib(bytes: usize) -> String {
    format!("{} MiB", bytes.div_ceil(1 << 20))
}

fn resident_bytes() -> Option<usize> {
    let pages = StatM::from_file("/proc/self/statm").ok()?.resident as usize;
    Some(pages * rustix::param::page_size())
}

impl DeviceFigures {
    fn of(station: &Station) -> Self {
        let (device, lanes) = (station.device(), &station.lanes);
        Self {
            index: device.index,
            name: device.name.clone(),
            calls_done: station.calls.load(SeqCst),
            calls_computing: lanes.computing(),
            calls_waiting: lanes.waiting(),
            image_bytes: lanes.bytes_in_use(),
            image_bytes_limit: lanes.budget(),
            programs: station.readiness.programs(device).len(),
            idle_rings: station.rings.idle(),
        }
    }

    fn lines(&self) -> [String; 5] {
        let Self { calls_done, calls_computing, calls_waiting, .. } = self;
        [
            format!("device {}: {}", self.index, self.name),
            format!("  calls: {calls_done} done, {calls_computing} computing, {calls_waiting} waiting"),
            format!("  images: {} of {}", mib(self.image_bytes), mib(self.image_bytes_limit)),
            format!("  programs: {}", self.programs),
            format!("  idle rings: {}", self.idle_rings),
        ]
    }
}

impl Figures {
    pub(crate) fn of(state: &State) -> Self {
        let (stations, counts) = (state.devices.all(), &state.counts);
        let devices: Vec<_> = stations.iter().flatten().map(|station| DeviceFigures::of(station)).collect();
        Self {
            process: std::process::id(),
            version: env!("CARGO_PKG_VERSION").into(),
            uptime_seconds: state.life.began.elapsed().as_secs(),
            clients: counts.clients.load(SeqCst),
            clients_in_all: counts.clients_ever.load(SeqCst),
            calls_done: devices.iter().map(|device| device.calls_done).sum(),
            calls_declined: counts.declined.load(SeqCst),
            calls_cancelled: counts.cancelled.load(SeqCst),
            calls_preparing: counts.preparing.load(SeqCst),
            resident_bytes: resident_bytes(),
            devices,
            device_errors: stations
                .iter()
                .filter_map(|station| Some(station.as_ref().err()?.to_string()))
                .collect(),
        }
    }

    pub(crate) fn text(&self) -> String {
        let Self { process, version, calls_done, calls_declined, calls_cancelled, calls_preparing, .. } =
            self;
        let age = humantime::format_duration(Duration::from_secs(self.uptime_seconds));
        let mut lines = vec![
            format!("process: {process}, magick-accel {version} (build {}), up {age}", wire::BUILD),
            format!("clients: {} now, {} in all", self.clients, self.clients_in_all),
            format!(
                "calls: {calls_done} done, {calls_declined} declined, {calls_cancelled} cancelled, \
                 {calls_preparing} being prepared for"
            ),
            format!("memory: {} resident", self.resident_bytes.map_or("unknown".into(), mib)),
        ];
        if self.devices.is_empty() && self.device_errors.is_empty() {
            lines.push("devices: none started, since no call has needed one".into());
        }
        lines.extend(self.devices.iter().flat_map(DeviceFigures::lines));
        lines.extend(self.device_errors.iter().map(|error| format!("no device: {error}")));
        lines.join("\n")
    }
}
