//! The counts, added up by operation and by reason. The names of the fields are public, as `stats --help` lists them.

use base::error::Reason;
use process::counts::{self, Outcome, Place, Snapshot, Sums};
use serde::Serialize;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

#[derive(Serialize)]
pub struct Summary {
    /// The files that were read, and the user whose they are.
    pub files: Vec<String>,
    pub uid: u32,
    /// The time of the first count.
    pub since: Option<String>,
    pub total: Calls,
    pub operations: BTreeMap<&'static str, Calls>,
    /// Both have the most frequent first.
    pub declines: Vec<Setback>,
    pub failures: Vec<Setback>,
}

#[derive(Serialize)]
pub struct Calls {
    pub ran: u64,
    /// The same by [`Place::id`].
    pub ran_on: BTreeMap<&'static str, u64>,
    pub declined: u64,
    pub failed: u64,
    pub seconds_spent: f64,
    pub estimated_host_seconds: f64,
    pub estimated_seconds_saved: f64,
}

/// The calls of one operation that did not run, for one reason.
#[derive(Serialize)]
pub struct Setback {
    pub operation: &'static str,
    pub reason_id: &'static str,
    pub reason: String,
    pub calls: u64,
}

type Count = (&'static str, Outcome, Sums);

impl Calls {
    fn of(counts: &[Count]) -> Self {
        let sum = |is_meant: &dyn Fn(Outcome) -> bool| {
            let mut sums = Sums::default();
            counts.iter().filter(|count| is_meant(count.1)).for_each(|count| sums += count.2);
            sums
        };
        let Sums { spent, spared, .. } = sum(&|_| true);
        Self {
            ran: sum(&|outcome| matches!(outcome, Outcome::Ran(_))).calls,
            ran_on: Place::ALL
                .map(|place| (place.id(), sum(&|outcome| outcome == Outcome::Ran(place)).calls))
                .into(),
            declined: sum(&|outcome| matches!(outcome, Outcome::Declined(_))).calls,
            failed: sum(&|outcome| matches!(outcome, Outcome::Failed(_))).calls,
            seconds_spent: spent as f64 / 1e9,
            estimated_host_seconds: spared as f64 / 1e9,
            estimated_seconds_saved: (spared as f64 - spent as f64) / 1e9,
        }
    }
}

fn setbacks(counts: &[Count], reason_of: fn(Outcome) -> Option<Reason>) -> Vec<Setback> {
    let describe = |&(operation, outcome, sums): &Count| {
        let reason = reason_of(outcome)?;
        Some(Setback { operation, reason_id: reason.id(), reason: reason.shown(), calls: sums.calls })
    };
    let mut setbacks: Vec<_> = counts.iter().filter_map(describe).collect();
    setbacks.sort_by_key(|setback| std::cmp::Reverse(setback.calls));
    setbacks
}

/// Every count that is not zero, in the order of the operations' names.
fn counts_in(snapshots: &[Snapshot]) -> Vec<Count> {
    let count = |operation, outcome| {
        let mut sums = Sums::default();
        snapshots.iter().for_each(|snapshot| sums += snapshot.get(operation, outcome));
        (operation, outcome, sums)
    };
    let all = host::names::all()
        .into_iter()
        .flat_map(|name| Outcome::all().map(move |outcome| count(name, outcome)));
    all.filter(|count| count.2.calls > 0).collect()
}

impl Summary {
    /// A file that cannot be read is named on standard error, and left out. If that leaves none, this fails, so that a
    /// monitor does not take the answer for zeros.
    pub fn read() -> Result<Self, String> {
        let (mut files, mut snapshots, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        for path in counts::paths() {
            match Snapshot::of(&path) {
                Ok(Some(snapshot)) => {
                    snapshots.push(snapshot);
                    files.push(path);
                }
                Ok(None) => {}
                Err(error) => faults.push(format!("cannot read {}: {error}", path.display())),
            }
        }
        if files.is_empty() && !faults.is_empty() {
            return Err(faults.join("; "));
        }
        faults.iter().for_each(|fault| eprintln!("magick-accel: {fault}"));
        let owner = files.first().and_then(|path| path.metadata().ok()).map(|about| about.uid());
        let since = snapshots.iter().filter_map(Snapshot::since).min().map(Duration::from_secs);
        let counts = counts_in(&snapshots);
        Ok(Self {
            files: files.iter().map(|path| path.display().to_string()).collect(),
            uid: owner.unwrap_or(rustix::process::geteuid().as_raw()),
            since: since
                .map(|since| humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + since).to_string()),
            total: Calls::of(&counts),
            operations: counts
                .chunk_by(|a, b| a.0 == b.0)
                .map(|counts| (counts[0].0, Calls::of(counts)))
                .collect(),
            declines: setbacks(
                &counts,
                |outcome| if let Outcome::Declined(why) = outcome { Some(why) } else { None },
            ),
            failures: setbacks(
                &counts,
                |outcome| if let Outcome::Failed(why) = outcome { Some(why) } else { None },
            ),
        })
    }
}
