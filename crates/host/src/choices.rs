//! The choices that select a call's formula, such as a resize's filter. Calls with different choices each get a
//! self-check of their own.

use std::fmt::{self, Write};

/// A choice that also changes how the self-check is made.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mark {
    /// The host has computed a table for every whole sample value, so the test image must have no fractions.
    TableOfWholeNumbers,
    /// The host has converted each distinct colour. The test image gets 8-bit colours, as a photo has.
    TableOfBytes,
    /// The operation looks for a margin of one colour, so the test image gets one.
    WithinAMargin,
    /// The operation looks for lines of text, so the test image gets some, as a scanner would see them.
    OfSlantedLines,
    /// The operation makes one image of a list, so it is checked on a list of test images.
    OfSeveralFrames,
    /// We add the terms in another order than the host does, which can change the last bit of a float.
    InTwoPasses,
    /// The canvas has one of ImageMagick 6's masks, so the test image gets one.
    ThroughAMask,
    /// The host adds up its rows in the order in which its threads finish, so the test image has too few to share out.
    RowByRow,
}

impl Mark {
    fn words(self) -> &'static str {
        match self {
            Self::TableOfWholeNumbers => "by the host's table of whole numbers",
            Self::TableOfBytes => "by the host's table of 8-bit colours",
            Self::WithinAMargin => "within a margin",
            Self::OfSlantedLines => "of slanted lines",
            Self::OfSeveralFrames => "of several frames",
            Self::InTwoPasses => "in two passes",
            Self::ThroughAMask => "through a mask",
            Self::RowByRow => "row by row",
        }
    }
}

/// All of one call's choices. They are displayed as they follow the operation's name in the log, as in " Lanczos to 50%".
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Choices {
    words: String,
    marks: Vec<Mark>,
}

impl Choices {
    pub fn add(&mut self, choice: fmt::Arguments<'_>) {
        let _ = write!(self.words, " {choice}");
    }

    pub fn mark(&mut self, mark: Mark) {
        self.add(format_args!("{}", mark.words()));
        self.marks.push(mark);
    }

    /// These choices and then `settings`, each of which starts with a space.
    pub fn followed_by(&self, settings: &str) -> Self {
        Self { words: self.words.clone() + settings, marks: self.marks.clone() }
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.marks.contains(&mark)
    }

    /// Whether the host itself has computed the samples, so that no arithmetic of ours takes part.
    pub fn are_by_the_hosts_table(&self) -> bool {
        self.has(Mark::TableOfWholeNumbers) || self.has(Mark::TableOfBytes)
    }
}

impl fmt::Display for Choices {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.words)
    }
}
