//! `quantize`.

mod calls;
mod inputs;
mod surroundings;
mod sweep;

use super::pair::{Outcome, Pair, program};

/// Keeps the time of day out of every file. A setting in parentheses ends with them.
const SETTINGS: &str = "-respect-parenthesis -define png:exclude-chunks=date,time";
const UNDATED: &str = "+set date:create +set date:modify +set date:timestamp";

impl Pair {
    /// The host fills 128 MiB for each dither, which takes a fifth of the time in huge pages.
    fn with_quick_memos(mut self) -> Self {
        self.set("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        self
    }

    /// Has `c-tests/codecs/quantizer.c` do these jobs.
    fn quantizer(&self, jobs: &[String]) -> Outcome {
        let outcome = self.run(&program(self.host, "quantizer"), jobs);
        assert_eq!(outcome.printed.matches(": status ").count(), jobs.len(), "{}", outcome.printed);
        outcome
    }
}

impl Outcome {
    /// At least so many calls have run, and none has declined but for one of these reasons.
    #[track_caller]
    fn assert_quantized(&self, least: usize, reasons: &[&str]) -> &Self {
        let is_unexpected =
            |line: &&str| line.contains("quantize declined") && !reasons.iter().any(|it| line.contains(it));
        assert_eq!(self.log.lines().find(is_unexpected), None);
        assert!(self.count("quantize ran") >= least, "{}{}", self.printed, self.log);
        self
    }
}

/// A host that fuses its arithmetic quantizes by itself.
fn unfused(pairs: impl Iterator<Item = Pair>) -> impl Iterator<Item = Pair> {
    pairs.filter(|pair| !pair.host.fuses).map(Pair::with_quick_memos)
}
