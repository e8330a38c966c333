//! The macro that declares the reasons, and the tables that it builds.

/// Declares `Reason`, its tables, and the sections of its page.
///
/// A section is a heading and its entries, and its doc comment is its introduction. An entry is
/// `Name: Kind = "text",` with `{}` for each part of the text that varies, and its doc comment is its meaning.
/// `["label"]` says what the entries after it are about, up to the section's next label.
macro_rules! catalogue {
    ($(
        $(#[doc = $introduction:literal])*
        $heading:literal {$(
            $([$label:literal])?
            $(#[doc = $meaning:literal])*
            $name:ident: $kind:ident = $text:literal,
        )*}
    )*) => {
        use super::declare::{Lines, kebab_case, kebab_case_length};
        use super::page::{Entry, Section};
        use crate::declines::Kind;

        /// Why a call declines.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Reason {
            $($(#[doc = $text] $name,)*)*
        }

        impl Reason {
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];
        }

        const COUNT: usize = Reason::ALL.len();
        const NAMES: &str = concat!($($(stringify!($name), "\n",)*)*);

        pub(super) static IDS: Lines<COUNT> = Lines::new(&kebab_case::<{ kebab_case_length(NAMES) }>(NAMES));
        pub(super) static TEXTS: Lines<COUNT> = Lines::new(concat!($($($text, "\n",)*)*).as_bytes());
        pub(super) static KINDS: [Kind; COUNT] = [$($(Kind::$kind,)*)*];

        /// Only the page writer may use this, so that the linker leaves it out of the libraries.
        pub(super) const SECTIONS: &[Section] = &[$(Section {
            heading: $heading,
            introduction: concat!($($introduction, "\n",)*),
            entries: &[$(Entry {
                reason: Reason::$name,
                label: concat!($($label)?),
                meaning: concat!($($meaning,)*),
            },)*],
        },)*];
    };
}

pub(super) use catalogue;

/// `N` strings, kept as the lines of one. An array of strings would hold `N` pointers, which the dynamic loader
/// would have to adjust in every process.
pub(super) struct Lines<const N: usize> {
    text: &'static str,
    ends: [u16; N],
}

impl<const N: usize> Lines<N> {
    pub const fn new(bytes: &'static [u8]) -> Self {
        let Ok(text) = str::from_utf8(bytes) else { panic!("the lines are not UTF-8") };
        assert!(bytes.len() <= u16::MAX as usize, "the lines are too long");
        let (mut ends, mut line, mut i) = ([0; N], 0, 0);
        while i < bytes.len() {
            if bytes[i] == b'\n' {
                ends[line] = i as u16;
                line += 1;
            }
            i += 1;
        }
        Self { text, ends }
    }

    pub fn get(&self, line: usize) -> &'static str {
        let start = line.checked_sub(1).map_or(0, |previous| self.ends[previous] + 1);
        &self.text[start.into()..self.ends[line].into()]
    }
}

/// Whether a word other than its line's first starts at `i`.
const fn needs_hyphen(names: &[u8], i: usize) -> bool {
    i > 0 && names[i].is_ascii_uppercase() && names[i - 1] != b'\n'
}

pub(super) const fn kebab_case_length(names: &str) -> usize {
    let (mut length, mut i) = (names.len(), 0);
    while i < names.len() {
        length += needs_hyphen(names.as_bytes(), i) as usize;
        i += 1;
    }
    length
}

/// Turns each line from `CamelCase` into `kebab-case`. `N` is what [`kebab_case_length`] gives.
pub(super) const fn kebab_case<const N: usize>(names: &str) -> [u8; N] {
    let (names, mut ids, mut from, mut to) = (names.as_bytes(), [b'-'; N], 0, 0);
    while from < names.len() {
        to += needs_hyphen(names, from) as usize;
        ids[to] = names[from].to_ascii_lowercase();
        (from, to) = (from + 1, to + 1);
    }
    ids
}
