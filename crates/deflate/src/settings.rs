//! The settings of zlib that we can match, and what each level means for the search.

/// Which matches are looked for. The numbers are zlib's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// All matches, except distant ones of three bytes.
    Default = 0,
    /// Matches of six bytes or more.
    Filtered = 1,
    /// None.
    HuffmanOnly = 2,
    /// Repeats of the byte before.
    Rle = 3,
}

/// A level and a strategy, with zlib's largest window and tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    level: u8,
    strategy: Strategy,
}

/// How hard a level searches.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// A search for a rival to a match of this length tries only a quarter of the candidates.
    pub good: usize,
    /// A match of this length is taken without looking for a rival at the next byte.
    pub unrivalled: usize,
    /// A match of this length ends a search.
    pub enough: usize,
    /// How many candidates a search tries.
    pub tries: u16,
}

impl Settings {
    /// From the arguments of `deflateInit2`, if we can match zlib with them. Below level 4, the places that zlib enters
    /// in its tables depend on its parse, so no strip could make its own. A dictionary or an early flush is not matched
    /// either.
    pub fn of_zlib(level: i32, method: i32, window_bits: i32, mem_level: i32, strategy: i32) -> Option<Self> {
        let (strategy, lowest) = match strategy {
            0 => (Strategy::Default, 4),
            1 => (Strategy::Filtered, 4),
            2 => (Strategy::HuffmanOnly, 1),
            3 => (Strategy::Rle, 1),
            _ => return None,
        };
        let level = if level == -1 { 6 } else { level };
        let is_known = (method, window_bits, mem_level) == (8, 15, 9) && (lowest..=9).contains(&level);
        is_known.then_some(Self { level: level as u8, strategy })
    }

    /// From 1 to 9.
    pub fn level(self) -> i32 {
        self.level.into()
    }

    pub fn strategy(self) -> Strategy {
        self.strategy
    }

    /// Whether matches are searched for. zlib then decides on each symbol one byte after its start.
    pub(crate) fn is_lazy(self) -> bool {
        matches!(self.strategy, Strategy::Default | Strategy::Filtered)
    }

    /// The most matches that so many bytes can have.
    pub(crate) fn most_matches(self, bytes: usize) -> usize {
        match self.strategy {
            Strategy::Default => bytes / 3,
            Strategy::Filtered => bytes / 6,
            Strategy::HuffmanOnly => 0,
            Strategy::Rle => bytes / 4,
        }
    }

    pub(crate) fn effort(self) -> Effort {
        let (good, unrivalled, enough, tries) = match self.level {
            ..=4 => (4, 4, 16, 16),
            5 => (8, 16, 32, 32),
            6 => (8, 16, 128, 128),
            7 => (8, 32, 128, 256),
            8 => (32, 128, 258, 1024),
            _ => (32, 258, 258, 4096),
        };
        Effort { good, unrivalled, enough, tries }
    }

    /// The first two bytes of the stream.
    pub(crate) fn header(self) -> [u8; 2] {
        match self.level {
            _ if !self.is_lazy() => [0x78, 0x01],
            ..=5 => [0x78, 0x5e],
            6 => [0x78, 0x9c],
            _ => [0x78, 0xda],
        }
    }
}
