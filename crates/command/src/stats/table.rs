//! The counts as tables for people.

use super::summary::{Calls, Setback, Summary};
use process::counts::{self, Place};

const ESTIMATE: &str = "\
The time saved is an estimate: what ImageMagick should have taken for the calls that ran, less the time spent here.
";

fn line(name: &str, cells: [String; 7]) -> String {
    let [builtin, server, opencl, none, declined, spent, saved] = cells;
    format!(
        "{name:<22}{builtin:>9} {server:>8} {opencl:>8} {none:>8} {declined:>9} {spent:>11} {saved:>17}\n"
    )
}

fn row(name: &str, calls: &Calls) -> String {
    let on = |place: Place| calls.ran_on[place.id()].to_string();
    let [spent, saved] = [calls.seconds_spent, calls.estimated_seconds_saved]
        .map(|time| format!("{time:.3} s").replace("-0.000", "0.000"));
    let declined = calls.declined.to_string();
    line(
        name,
        [
            on(Place::Builtin),
            on(Place::Server),
            on(Place::Driver),
            on(Place::Nowhere),
            declined,
            spent,
            saved,
        ],
    )
}

fn reasons(title: &str, setbacks: &[Setback]) -> String {
    let row = |Setback { operation, reason_id, reason, calls }: &Setback| {
        format!("{operation:<22}{calls:>9}  {reason_id}: {reason}\n")
    };
    match setbacks {
        [] => String::new(),
        _ => format!("\n{title:<22}{:>9}  Reason\n{}", "Calls", setbacks.iter().map(row).collect::<String>()),
    }
}

pub fn of(summary: &Summary) -> String {
    if summary.operations.is_empty() {
        let paths: Vec<_> = counts::paths().iter().map(|path| path.display().to_string()).collect();
        return format!(
            "No call has been counted in {}.\nRun this as the jobs' user, and with their MAGICK_ACCEL_CACHE if they have one.\n",
            paths.join(" or ")
        );
    }
    let mut operations: Vec<_> = summary.operations.iter().collect();
    operations.sort_by(|a, b| b.1.estimated_seconds_saved.total_cmp(&a.1.estimated_seconds_saved));
    let since = summary.since.as_ref().map_or(String::new(), |time| format!(" since {time}"));
    let headings = ["Built-in", "Server", "OpenCL", "No work", "Declined", "Spent", "Saved (estimate)"];
    [
        format!("Calls{since}, from {}\n\n", summary.files.join(" and ")),
        line("Operation", headings.map(String::from)),
        operations.into_iter().map(|(name, calls)| row(name, calls)).collect(),
        row("in all", &summary.total),
        reasons("Declined", &summary.declines),
        reasons("Failed", &summary.failures),
        format!("\n{ESTIMATE}"),
    ]
    .concat()
}
