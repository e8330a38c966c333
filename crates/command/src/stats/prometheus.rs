//! The counts in Prometheus's text format. The names of the metrics and of their labels are public, as `stats --help` lists
//! them. No label's value needs escaping: each is a number, or an id of ours.

use super::summary::{Calls, Setback, Summary};

pub fn of(summary: &Summary) -> String {
    // A node exporter joins the files of all users, and refuses a series that it has seen already.
    let labels = |operation: &str| format!("uid=\"{}\",operation=\"{operation}\"", summary.uid);
    let places = summary.operations.iter().flat_map(|(operation, calls)| {
        let used = calls.ran_on.iter().filter(|place| *place.1 > 0);
        used.map(move |(place, &calls)| (format!("{},place=\"{place}\"", labels(operation)), calls as f64))
    });
    let reasons = |setbacks: &[Setback]| {
        let sample =
            |it: &Setback| (format!("{},reason=\"{}\"", labels(it.operation), it.reason_id), it.calls as f64);
        setbacks.iter().map(sample).collect()
    };
    let times = |time: fn(&Calls) -> f64| {
        summary.operations.iter().map(|(operation, calls)| (labels(operation), time(calls))).collect()
    };
    [
        counter("calls", "Calls that ran, by where.", places.collect()),
        counter("declines", "Calls that were left to ImageMagick, by reason.", reasons(&summary.declines)),
        counter("failures", "Calls that could not finish, by reason.", reasons(&summary.failures)),
        counter("spent_seconds", "Time spent in magick-accel, on any call.", times(|calls| calls.seconds_spent)),
        counter(
            "estimated_host_seconds",
            "An estimate of ImageMagick's own time for the calls that ran. Less the time spent, it is the time saved.",
            times(|calls| calls.estimated_host_seconds),
        ),
    ]
    .concat()
}

fn counter(name: &str, help: &str, samples: Vec<(String, f64)>) -> String {
    let name = format!("magick_accel_{name}_total");
    let lines: String =
        samples.iter().map(|(labels, value)| format!("{name}{{{labels}}} {value}\n")).collect();
    format!("# HELP {name} {help}\n# TYPE {name} counter\n{lines}")
}
