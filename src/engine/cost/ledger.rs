//! What processes tell later ones, in small tables in the cache folder.
//!
//! No lock is taken, so one of two simultaneous updates may be lost. That only delays a decision.

use crate::opencl::cache;

/// A table forgets its oldest lines beyond these.
const MOST_LINES: usize = 256;

/// A file of lines, each a key, a space and a value. The newest comes first.
pub struct Table(&'static str);

/// The device that each set of surroundings led to.
pub const DEVICES: Table = Table("devices.table");
/// The ratio of a host's real time to its estimate, for each kind of call.
pub const PACES: Table = Table("paces.table");
/// The savings forgone for want of each program.
const SAVINGS: Table = Table("savings.table");
/// The programs that a process was picked to compile. It is apart from the savings, whose frequent
/// updates could lose an entry.
const ATTEMPTS: Table = Table("attempts.table");

fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.split_once(' '))
}

fn updated(text: &str, key: &str, value: &str) -> String {
    let others = entries(text).filter(|entry| entry.0 != key);
    let lines = std::iter::once((key, value)).chain(others).take(MOST_LINES);
    lines.map(|(key, value)| format!("{key} {value}\n")).collect()
}

impl Table {
    fn text(&self) -> String {
        cache::read(self.0).and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default()
    }

    pub fn get(&self, key: &str) -> Option<String> {
        entries(&self.text()).find(|entry| entry.0 == key).map(|entry| entry.1.to_owned())
    }

    /// Says whether that worked.
    pub fn set(&self, key: &str, value: &str) -> bool {
        cache::write(self.0, updated(&self.text(), key, value).as_bytes())
    }
}

/// Adds to a program's forgone savings, and returns their sum. Returns nothing if the program has
/// had its attempt, or if the folder cannot be written: it would not keep the binary either.
pub fn add(program: &str, saving: f64) -> Option<f64> {
    if ATTEMPTS.get(program).is_some() {
        return None;
    }
    let earlier: u64 = SAVINGS.get(program).and_then(|sum| sum.parse().ok()).unwrap_or(0);
    let sum = earlier.saturating_add(saving as u64);
    SAVINGS.set(program, &sum.to_string()).then_some(sum as f64)
}

/// Notes, before it begins, that a process is compiling for the sake of others. If it is killed or
/// fails, no other is made to try. Says whether the note is this call's.
pub fn note_attempt(program: &str) -> bool {
    ATTEMPTS.get(program).is_none() && ATTEMPTS.set(program, "attempted")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_keeps_its_newest_entries_once_each() {
        assert_eq!(updated("a 1\nrubbish\nb 2 3\n", "b", "4"), "b 4\na 1\n");
        let full = (0..MOST_LINES + 5).fold(String::new(), |text, i| updated(&text, &i.to_string(), "x"));
        assert_eq!(entries(&full).count(), MOST_LINES);
        assert_eq!(entries(&full).last(), Some(("5", "x")));
    }
}
