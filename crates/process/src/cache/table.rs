//! Small tables, in which processes leave what they have learnt for later ones.
//!
//! No lock is taken, so one of two simultaneous updates may be lost. Keep only estimates here.

use super::folder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;

/// A table forgets its oldest lines beyond these, unless it is given another number.
const MOST_LINES: usize = 256;

/// A file that maps keys to values of type `T`. Each line is a key, a space and the value as JSON,
/// and the newest line comes first.
pub struct Table<T> {
    file: &'static str,
    most_lines: usize,
    values: PhantomData<T>,
}

/// The time in seconds since 1970, by which entries are dated.
pub fn now() -> u64 {
    std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.split_once(' '))
}

fn updated(text: &str, key: &str, value: &str, most_lines: usize) -> String {
    let others = entries(text).filter(|entry| entry.0 != key);
    let lines = std::iter::once((key, value)).chain(others).take(most_lines);
    lines.map(|(key, value)| format!("{key} {value}\n")).collect()
}

impl<T: Serialize + DeserializeOwned> Table<T> {
    pub const fn new(file: &'static str) -> Self {
        Self::with_lines(file, MOST_LINES)
    }

    pub const fn with_lines(file: &'static str, most_lines: usize) -> Self {
        Self { file, most_lines, values: PhantomData }
    }

    /// Every value, newest first.
    pub fn values(&self) -> Vec<T> {
        entries(&self.text()).filter_map(|entry| serde_json::from_str(entry.1).ok()).collect()
    }

    pub fn clear(&self) {
        folder::write(self.file, b"");
    }

    fn text(&self) -> String {
        folder::read(self.file).and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default()
    }

    /// A value that another release wrote in another form counts as absent.
    pub fn get(&self, key: &str) -> Option<T> {
        serde_json::from_str(entries(&self.text()).find(|entry| entry.0 == key)?.1).ok()
    }

    /// Stores a value under a key that has no space in it, and says whether that worked.
    pub fn set(&self, key: &str, value: &T) -> bool {
        serde_json::to_string(value).is_ok_and(|value| {
            folder::write(self.file, updated(&self.text(), key, &value, self.most_lines).as_bytes())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_keeps_its_newest_entries_once_each() {
        assert_eq!(updated("a 1\nrubbish\nb 2 3\n", "b", "4", 9), "b 4\na 1\n");
        let full = (0..MOST_LINES + 5)
            .fold(String::new(), |text, i| updated(&text, &i.to_string(), "x", MOST_LINES));
        assert_eq!(entries(&full).count(), MOST_LINES);
        assert_eq!(entries(&full).last(), Some(("5", "x")));
    }
}
