//! The text that `magick-accel status` prints.

use crate::state::State;
use crate::station::Station;
use procfs_core::FromRead;
use procfs_core::process::StatM;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

fn mib(bytes: usize) -> String {
    format!("{} MiB", bytes.div_ceil(1 << 20))
}

fn resident_bytes() -> Option<usize> {
    let pages = StatM::from_file("/proc/self/statm").ok()?.resident as usize;
    Some(pages * rustix::param::page_size())
}

fn describe_station(station: &Station) -> String {
    let (device, lanes) = (station.device(), &station.lanes);
    [
        format!("device {}: {}", device.index, device.name),
        format!(
            "  calls: {} done, {} computing, {} waiting",
            station.calls.load(SeqCst),
            lanes.computing(),
            lanes.waiting()
        ),
        format!("  images: {} of {}", mib(lanes.bytes_in_use()), mib(lanes.budget())),
        format!("  programs: {}", station.readiness.programs(device).len()),
        format!("  idle rings: {}", station.rings.idle()),
    ]
    .join("\n")
}

pub(crate) fn describe(state: &State) -> String {
    let (stations, counts) = (state.devices.all(), &state.counts);
    let [clients, ever, declined, cancelled, preparing] =
        [&counts.clients, &counts.clients_ever, &counts.declined, &counts.cancelled, &counts.preparing]
            .map(|count: &AtomicUsize| count.load(SeqCst));
    let done: usize = stations.iter().flatten().map(|station| station.calls.load(SeqCst)).sum();
    let age = humantime::format_duration(Duration::from_secs(state.life.began.elapsed().as_secs()));
    let mut lines = vec![
        format!("process: {}, magick-accel {}, up {age}", std::process::id(), env!("CARGO_PKG_VERSION")),
        format!("clients: {clients} now, {ever} in all"),
        format!(
            "calls: {done} done, {declined} declined, {cancelled} cancelled, {preparing} being prepared for"
        ),
        format!("memory: {} resident", resident_bytes().map_or("unknown".into(), mib)),
    ];
    if stations.is_empty() {
        lines.push("devices: none started, since no call has needed one".into());
    }
    lines.extend(
        stations
            .into_iter()
            .map(|station| station.map_or_else(|error| format!("no device: {error}"), describe_station)),
    );
    lines.join("\n")
}
