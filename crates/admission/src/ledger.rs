//! The real history: what this process has missed, and what others have noted in the cache folder.

use crate::decision::{self, Decision, History, ProgramState, Verdict};
use crate::device_estimate::DeviceEstimate;
use crate::missed::{self, Account, LEAST_REPORT};
use crate::offer::Offer;
use crate::rates::MS;
use base::Source;
use base::error::{Error, Kind, Result};
use cache::Table;

/// The savings that processes have missed for want of each program.
const SAVINGS: Table<u64> = Table::new("savings.table");
/// The programs that a process was picked to compile. This is apart from the savings, whose frequent
/// updates could lose an entry.
const ATTEMPTS: Table<()> = Table::new("attempts.table");

pub struct Ledger<'a> {
    pub device: DeviceEstimate,
    /// Once the device has started, this says whether a program is built.
    pub has_built: Option<&'a dyn Fn(&Source) -> bool>,
}

impl Ledger<'_> {
    /// Decides on a call, and records what that misses. A decline is a `NotWorthIt` error.
    pub fn weigh(&self, offer: &Offer<'_>) -> Result<Verdict> {
        let decision = decision::decide(offer, &self.device, self)?;
        match self.record(&decision) {
            Verdict::Decline(reason) => Err(self.decline(offer, reason)),
            verdict => Ok(verdict),
        }
    }

    /// For a process that was picked to compile while the device was only expected. Checks that the
    /// device which was found saves anything, and notes the attempt under that device's own name.
    pub fn confirm_compilation(&self, offer: &Offer<'_>) -> Result<()> {
        if decision::saving(offer, &self.device) <= 0.0 {
            return Err(self.decline(offer, decision::NO_SAVING));
        }
        offer.programs(&self.device)?.iter().for_each(|program| _ = self.note_attempt(program));
        Ok(())
    }

    fn decline(&self, offer: &Offer<'_>, reason: &str) -> Error {
        let [host, device] = [offer.host_time, offer.device_time(&self.device)].map(|time| time / MS);
        let text =
            format!("{reason} (expected: {host:.1} ms in the host, {device:.1} ms on a running device)");
        Error::new(Kind::NotWorthIt, text)
    }

    /// Returns the verdict that stands, which differs if another process has just been picked to compile.
    fn record(&self, decision: &Decision) -> Verdict {
        missed::BEFORE_START_UP.add(decision.start_up_saving);
        let mut verdict = decision.verdict;
        for (program, state) in &decision.programs {
            Account::of(program).missed.add(decision.program_saving);
            if *state == ProgramState::Missing && decision.verdict != Verdict::Run {
                self.report(program, decision.program_saving);
                if verdict == Verdict::CompileForOthers && !self.note_attempt(program) {
                    verdict = Verdict::Decline(decision::COMPILING);
                }
            }
        }
        verdict
    }

    /// Tells other processes what this one has missed, once that is worth a write.
    fn report(&self, program: &Source, more: f64) {
        let (unreported, sum) = (&Account::of(program).unreported, self.missed_by_all(program, more));
        unreported.add(more);
        if let Some(sum) = sum {
            unreported.take();
            SAVINGS.set(&self.device.compiler.file(program), &(sum as u64));
        }
    }

    /// Notes, before it begins, that this process is compiling for the sake of others. If it is killed
    /// or fails, no other is made to try. Returns false if another process was first, or if the folder
    /// cannot be written: it would not keep the binary either.
    fn note_attempt(&self, program: &Source) -> bool {
        let file = self.device.compiler.file(program);
        ATTEMPTS.get(&file).is_none() && ATTEMPTS.set(&file, &())
    }
}

impl History for Ledger<'_> {
    fn is_started(&self) -> bool {
        self.has_built.is_some()
    }

    fn state_of(&self, program: &Source) -> ProgramState {
        if self.has_built.is_some_and(|has_built| has_built(program)) {
            ProgramState::Built
        } else if cache::read(&self.device.compiler.file(program)).is_some() {
            ProgramState::Cached
        } else {
            ProgramState::Missing
        }
    }

    fn missed_before_start_up(&self) -> f64 {
        missed::BEFORE_START_UP.get()
    }

    fn missed_for(&self, program: &Source) -> f64 {
        Account::of(program).missed.get()
    }

    fn missed_by_all(&self, program: &Source, more: f64) -> Option<f64> {
        let unreported =
            Some(Account::of(program).unreported.get() + more).filter(|&sum| sum >= LEAST_REPORT)?;
        let file = self.device.compiler.file(program);
        ATTEMPTS.get(&file).is_none().then(|| SAVINGS.get(&file).unwrap_or(0) as f64 + unreported)
    }
}
