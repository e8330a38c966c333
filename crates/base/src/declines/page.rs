//! Writes `docs/reference/declines.md` from the catalogue.

use super::Reason;
use super::catalogue::SECTIONS;

const OPENING: &str = "\
# Why a call declines

This page is generated from `crates/base/src/declines/catalogue.rs`: edit that, and run `make declines`.

A call *declines* when magick-accel leaves it to ImageMagick (the *host*), so only speed is lost. This page lists the
reasons that follow `declined:` in the [log](../guide/monitoring.md#the-log), and that `maccel_message` gives, word for word so
that you can search for one. `…` stands for a part that varies. [Terms](../internals/architecture.md#terms) explains the vocabulary.

Each reason has an id, for monitoring to key on. An id never changes once it has been released, though its text may.
The log gives only the text, and [`stats`](../guide/monitoring.md) and `profile --json` give both.
";

pub(super) struct Section {
    pub heading: &'static str,
    pub introduction: &'static str,
    pub entries: &'static [Entry],
}

pub(super) struct Entry {
    pub reason: Reason,
    /// What the entry is about. If this is empty, the label of the entry before it holds.
    pub label: &'static str,
    pub meaning: &'static str,
}

/// The whole of `docs/reference/declines.md`.
pub fn page() -> String {
    SECTIONS.iter().fold(OPENING.into(), |page, section| page + &section.markdown())
}

impl Section {
    fn markdown(&self) -> String {
        let mut text = format!("\n## {}\n\n", self.heading);
        if !self.introduction.is_empty() {
            text.extend(self.introduction.lines().flat_map(|line| [line.trim(), "\n"]));
            text.push('\n');
        }
        text + &self.table()
    }

    /// A row for each reason. A column that would be empty is left out.
    fn table(&self) -> String {
        let has_labels = self.entries.iter().any(|entry| !entry.label.is_empty());
        let has_meanings = self.entries.iter().any(|entry| !entry.meaning.is_empty());
        let row = |cells: [&str; 4]| {
            let shown = cells.into_iter().zip([has_labels, true, true, has_meanings]);
            let cells: Vec<_> = shown.filter_map(|(cell, is_shown)| is_shown.then_some(cell)).collect();
            format!("| {} |\n", cells.join(" | "))
        };
        let mut table = row(["About", "Id", "Text", "Meaning"]) + &row(["---"; 4]);
        let mut label = "";
        for entry in self.entries {
            if !entry.label.is_empty() {
                label = entry.label;
            }
            let (id, text) = (format!("`{}`", entry.reason.id()), entry.reason.shown());
            table += &row([label, &id, &text, entry.meaning.trim()]);
        }
        table
    }
}
