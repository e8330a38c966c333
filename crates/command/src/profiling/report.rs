//! The profile, as a table for people and as JSON for programs.

use super::advice::Advice;
use super::rows::{Category, Row, Subject};
use serde::Serialize;

/// The table has at most this many rows for functions, and adds up any shorter ones in one more row.
const MOST_ROWS: usize = 15;

/// The names of the fields are public, as `profile --help` lists them.
#[derive(Serialize)]
pub struct Report {
    pub command: Vec<String>,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub seconds: f64,
    pub rows: Vec<Row>,
    pub advice: Vec<Advice>,
}

fn what_happened(row: &Row) -> String {
    let Subject { category, device, via_server, reason, .. } = &row.subject;
    let text = match (category, device) {
        (Category::Read, _) => "reading".into(),
        (Category::Write, _) => "writing".into(),
        (Category::Ran, Some(device)) if *via_server => format!("ran on {device} via server"),
        (Category::Ran, Some(device)) => format!("ran on {device}"),
        (Category::Ran, None) => "ran, and needed no device".into(),
        // A compiler's complaint has many lines.
        (Category::Declined, _) => {
            format!("declined: {}", reason.iter().flat_map(|text| text.lines()).next().unwrap_or_default())
        }
        (Category::NotCovered, _) => "not covered".into(),
        (Category::Interrupted, _) => return "interrupted while magick-accel had it".into(),
        (Category::Rest, _) => String::new(),
    };
    if row.unfinished_calls > 0 { format!("{text} ({} unfinished)", row.unfinished_calls) } else { text }
}

impl Report {
    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("the report has only text and numbers") + "\n"
    }

    pub fn table(&self) -> String {
        let (rest, functions) = self.rows.split_last().expect("there is always a row for the rest");
        let (shown, others) = functions.split_at(functions.len().min(MOST_ROWS));
        let name = |row: &Row| row.subject.function.clone().unwrap_or_default();
        let width = shown.iter().map(|row| name(row).len()).fold("Function".len(), usize::max);
        let columns = |time: &str, share: &str, calls: &str, function: &str, note: &str| {
            format!("{time:>9} {share:>6} {calls:>6}  {function:width$}  {note}").trim_end().to_owned() + "\n"
        };
        let line = |seconds: f64, calls: Option<usize>, function: &str, note: &str| {
            let (time, share) =
                (format!("{:.1}", seconds * 1e3), format!("{:.0}%", 100.0 * seconds / self.seconds));
            columns(&time, &share, &calls.map(|calls| calls.to_string()).unwrap_or_default(), function, note)
        };

        let mut text = columns("ms", "Share", "Calls", "Function", "");
        text.extend(
            shown.iter().map(|row| line(row.seconds, Some(row.calls), &name(row), &what_happened(row))),
        );
        if !others.is_empty() {
            let (seconds, calls) =
                others.iter().fold((0.0, 0), |sum, row| (sum.0 + row.seconds, sum.1 + row.calls));
            text += &line(seconds, Some(calls), "shorter ones, which --json lists", "");
        }
        text += &line(rest.seconds, None, "start-up and the rest", "");
        text += &line(self.seconds, None, "in all", "");
        let paragraphs = self.remark().into_iter().chain(self.advice.iter().map(|advice| &*advice.text));
        text.extend(paragraphs.map(|paragraph| format!("\n{paragraph}\n")));
        text
    }

    /// What a reader needs to know to make sense of this table.
    fn remark(&self) -> Option<&'static str> {
        let overlap: f64 = self.rows.iter().map(|row| row.call_seconds - row.seconds).sum();
        if self.rows.len() == 1 {
            Some(
                "No call of ImageMagick was seen. One that is linked statically, or runs as another user, is hidden.",
            )
        } else {
            (overlap > 0.01 * self.seconds)
                .then_some("Some calls ran at the same time, and share that time equally.")
        }
    }
}
