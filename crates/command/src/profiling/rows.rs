//! Adds calls up into rows, whose times together are the command's wall time.

use super::timeline::{Call, Span, Timeline};
use base::error::{Kind, Reason};
use process::trace::{Outcome, Role};
use serde::Serialize;
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    Read,
    Write,
    Ran,
    Declined,
    NotCovered,
    /// The process ended during an attempt, so there is no saying whether the call would have run.
    Interrupted,
    /// The time outside all functions.
    #[default]
    Rest,
}

/// What the calls of one row have in common.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Subject {
    pub function: Option<String>,
    pub category: Category,
    pub operation: Option<String>,
    pub device: Option<String>,
    pub via_server: bool,
    pub reason: Option<String>,
    pub reason_id: Option<&'static str>,
    /// Whether the calls ran on a driver, rather than on the built-in device.
    #[serde(skip)]
    pub has_driver: bool,
    /// Whether they declined because a device or its compiler failed.
    #[serde(skip)]
    pub has_failed: bool,
}

/// The names of the fields are public, as `profile --help` lists them.
#[derive(Default, Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub subject: Subject,
    pub calls: usize,
    pub unfinished_calls: usize,
    /// Its part of the wall time. Calls that overlap share each moment equally.
    pub seconds: f64,
    /// The time that its calls took, each counted in full.
    pub call_seconds: f64,
}

pub fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

fn subject(call: Call) -> Subject {
    let category = match (&call.outcome, call.role) {
        (Some(Outcome::Ran { .. }), _) => Category::Ran,
        (Some(Outcome::Declined(_)), _) => Category::Declined,
        _ if call.operation.is_some() => Category::Interrupted,
        (_, Role::Reads) => Category::Read,
        (_, Role::Writes) => Category::Write,
        _ => Category::NotCovered,
    };
    let plain =
        Subject { function: Some(call.function), category, operation: call.operation, ..Subject::default() };
    match call.outcome {
        Some(Outcome::Ran { device, is_served, has_driver }) => {
            Subject { device, via_server: is_served, has_driver, ..plain }
        }
        Some(Outcome::Declined(error)) => Subject {
            // The cost model's estimates differ for each call, and would give each a row.
            reason: error.to_string().split(" (expected: ").next().map(String::from),
            reason_id: Some(error.reason().id()),
            has_failed: matches!(error.kind, Kind::DeviceFailed | Kind::Abandoned)
                || matches!(error.cause(), Reason::CompilingGivenUp | Reason::KernelsDoNotCompile),
            ..plain
        },
        None => plain,
    }
}

/// Each span's part of the wall time, in seconds. Of two spans that cover the same second, each gets half.
fn shares(spans: &[Span]) -> Vec<f64> {
    let mut edges: Vec<_> = (spans.iter().enumerate())
        .flat_map(|(i, span)| [(span.time.start, false, i), (span.time.end, true, i)])
        .collect();
    edges.sort_unstable();
    // `so_far` is what a span would have got that had been open from the beginning.
    let (mut shares, mut so_far, mut open, mut before) = (vec![0.0; spans.len()], 0.0, 0, 0);
    for (time, is_end, i) in edges {
        if open > 0 {
            so_far += seconds(time - before) / f64::from(open);
        }
        shares[i] = so_far - shares[i];
        open += if is_end { -1 } else { 1 };
        before = time;
    }
    shares
}

/// The longest row comes first, and the one for the rest comes last.
pub fn of(timeline: Timeline, wall: Range<u64>) -> Vec<Row> {
    let (calls, mut spans) = timeline.finish(wall.end);
    // A process in the background may outlive the command.
    spans
        .iter_mut()
        .for_each(|span| span.time = span.time.start.max(wall.start)..span.time.end.min(wall.end));
    spans.retain(|span| !span.time.is_empty());

    let (mut rows, mut places) = (Vec::new(), BTreeMap::new());
    let mut count = |call: Call| {
        let is_unfinished = !call.has_returned;
        let place = *places.entry(subject(call)).or_insert_with_key(|subject| {
            rows.push(Row { subject: subject.clone(), ..Row::default() });
            rows.len() - 1
        });
        rows[place].calls += 1;
        rows[place].unfinished_calls += usize::from(is_unfinished);
        place
    };
    let row_of_call: Vec<_> = calls.into_iter().map(&mut count).collect();
    for (span, share) in spans.iter().zip(shares(&spans)) {
        let row = &mut rows[row_of_call[span.call]];
        row.seconds += share;
        row.call_seconds += seconds(span.time.end - span.time.start);
    }
    rows.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let rest = (seconds(wall.end - wall.start) - rows.iter().map(|row| row.seconds).sum::<f64>()).max(0.0);
    rows.push(Row { seconds: rest, call_seconds: rest, ..Row::default() });
    for row in &mut rows {
        [row.seconds, row.call_seconds] =
            [row.seconds, row.call_seconds].map(|time| (time * 1e9).round() / 1e9);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use base::error::Reason;
    use process::trace::{Event, Record};

    const SECOND: u64 = 1_000_000_000;

    fn enter(function: &str, role: Role) -> Event {
        Event::Enter(function.into(), role)
    }

    fn ran() -> Event {
        Event::Outcome(Outcome::Ran { device: None, is_served: false, has_driver: false })
    }

    /// Each event has its thread and its second. The command takes 20 seconds.
    fn table(events: Vec<(i32, u64, Event)>) -> String {
        let mut timeline = Timeline::default();
        for (thread, time, event) in events {
            timeline.add(Record { process: 1, thread, time: time * SECOND, event });
        }
        let line = |row: &Row| {
            let function = row.subject.function.as_deref().unwrap_or("rest");
            format!("{function} {}/{}", row.seconds, row.call_seconds)
        };
        of(timeline, 0..20 * SECOND).iter().map(line).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn an_attempt_is_taken_out_of_the_outer_call_and_keeps_its_own_inner_calls() {
        let rows = table(vec![
            (1, 1, enter("Extent", Role::Other)),
            (1, 2, enter("Composite", Role::Hooked)),
            (1, 2, Event::Attempt("composite".into())),
            (1, 3, enter("Check", Role::Hooked)),
            (1, 5, Event::Leave),
            (1, 7, ran()),
            (1, 7, Event::Leave),
            (1, 9, Event::Leave),
        ]);
        assert_eq!(rows, "Composite 5/5, Extent 3/3, rest 12/12");
    }

    #[test]
    fn a_declined_call_includes_the_hosts_steps() {
        let rows = table(vec![
            (1, 1, enter("Blur", Role::Hooked)),
            (1, 1, Event::Attempt("blur".into())),
            (1, 2, Event::Outcome(Outcome::Declined(Reason::Cancelled.into()))),
            (1, 3, enter("Morphology", Role::Hooked)),
            (1, 3, Event::Attempt("convolve".into())),
            (1, 4, Event::Outcome(Outcome::Declined(Reason::Cancelled.into()))),
            (1, 8, Event::Leave),
            (1, 9, Event::Leave),
        ]);
        assert_eq!(rows, "Blur 8/8, rest 12/12");
    }

    #[test]
    fn calls_that_overlap_share_the_time_and_one_that_never_returns_lasts_to_the_end() {
        let rows = table(vec![
            (1, 2, enter("Read", Role::Reads)),
            (2, 4, enter("Write", Role::Writes)),
            (3, 5, Event::Leave),
            (1, 10, Event::Leave),
        ]);
        assert_eq!(rows, "Write 13/16, Read 5/8, rest 2/2");
    }

    #[test]
    fn an_attempt_that_never_ends_is_taken_out_too() {
        let rows = table(vec![
            (1, 1, enter("Extent", Role::Other)),
            (1, 5, enter("Composite", Role::Hooked)),
            (1, 5, Event::Attempt("composite".into())),
        ]);
        assert_eq!(rows, "Composite 15/15, Extent 4/4, rest 1/1");
    }

    #[test]
    fn an_attempt_outside_any_function_is_named_by_its_operation() {
        assert_eq!(table(vec![(1, 1, Event::Attempt("blur".into())), (1, 4, ran())]), "blur 3/3, rest 17/17");
    }
}
