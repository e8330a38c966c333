//! The real history: what this process has missed, and what others have noted in the cache folder.

use crate::calibration::LEAST_ESTIMATE;
use crate::decision::{self, Decision, DueCheck, History, ProgramState, Verdict};
use crate::device_estimate::DeviceEstimate;
use crate::missed::{self, Account, LEAST_REPORT};
use crate::offer::Offer;
use crate::rates::MS;
use crate::speed::Speed;
use base::Source;
use base::error::{Error, Kind, Result};
use base::settings;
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
        let slowdown = |outline| {
            Ok(Speed::of(&self.device, &self.device.program(outline, offer.circumstances.precision)?)
                .expected())
        };
        let looked_up = if offer.host_time >= LEAST_ESTIMATE { offer.outlines } else { &[] };
        let slowdowns = looked_up.iter().map(slowdown).collect::<Result<Vec<_>>>()?;
        let offer = &Offer { slowdowns: &slowdowns, ..*offer };
        let decision = decision::decide(offer, &self.device, self)?;
        match self.record(&decision) {
            Verdict::Decline(reason) => Err(self.decline(offer, reason)),
            verdict => Ok(verdict),
        }
    }

    /// For a process that was picked to compile while the device was only expected. Checks that the
    /// device which was found saves anything, and notes the attempt under that device's own name.
    pub fn confirm_compilation(&self, offer: &Offer<'_>) -> Result<()> {
        if self.device.is_software_renderer || decision::saving(offer, &self.device) <= 0.0 {
            return Err(self.decline(offer, decision::NO_SAVING));
        }
        offer.programs(&self.device)?.iter().for_each(|program| _ = self.note_attempt(program));
        Ok(())
    }

    fn decline(&self, offer: &Offer<'_>, reason: &str) -> Error {
        let [host, device] = [offer.host_time, offer.device_time(&self.device)].map(|time| time / MS);
        // Only the log shows them, and they take longer to find than the decision did.
        let prices = settings::get().log.then(|| self.prices(offer).ok()).flatten().unwrap_or_default();
        let text = format!(
            "{reason} (expected: {host:.1} ms in the host, {device:.1} ms on a running device{prices})"
        );
        Error::new(Kind::NotWorthIt, text)
    }

    /// What would still have to be paid once.
    fn prices(&self, offer: &Offer<'_>) -> Result<String> {
        let start_up = if self.is_started() { 0.0 } else { decision::start_up_price(&self.device) };
        let kernels = decision::unbuilt(offer, &self.device, self)?.1;
        let check = self.due_check(offer)?.map_or(0.0, |check| check.price);
        let [start_up, kernels, check] = [start_up, kernels, check].map(|price| price / MS);
        Ok(format!("; unpaid: start-up {start_up:.0} ms, kernels {kernels:.0} ms, self-check {check:.0} ms"))
    }

    /// Returns the verdict that stands, which differs if another process has just been picked to compile.
    fn record(&self, decision: &Decision) -> Verdict {
        missed::BEFORE_START_UP.add(decision.start_up_saving);
        match decision.check.map(|check| &Account::of(check.key).missed) {
            // A check that reaches no lasting verdict is made again, and must then be paid for again.
            Some(missed) if decision.verdict == Verdict::Run => _ = missed.take(),
            Some(missed) => missed.add(decision.program_saving),
            None => {}
        }
        let mut verdict = decision.verdict;
        for (program, state) in &decision.programs {
            Account::of(program.key()).missed.add(decision.program_saving);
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
        let (unreported, sum) = (&Account::of(program.key()).unreported, self.missed_by_all(program, more));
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

    fn state_of(&self, program: &Source) -> Result<ProgramState> {
        if self.has_built.is_some_and(|has_built| has_built(program)) {
            Ok(ProgramState::Built)
        } else if cache::read(&self.device.compiler.file(program)).is_some() {
            Ok(ProgramState::Cached)
        } else {
            self.device.compiler.check_not_given_up(program).map(|()| ProgramState::Missing)
        }
    }

    fn due_check(&self, offer: &Offer<'_>) -> Result<Option<DueCheck>> {
        let Some(kind) = offer.kind else { return Ok(None) };
        let check = kind.on(&self.device, &offer.programs(&self.device)?);
        let due =
            || DueCheck { key: check.key, price: kind.price, missed: Account::of(check.key).missed.get() };
        Ok(check.is_due()?.then(due))
    }

    fn missed_before_start_up(&self) -> f64 {
        missed::BEFORE_START_UP.get()
    }

    fn missed_for(&self, program: &Source) -> f64 {
        Account::of(program.key()).missed.get()
    }

    fn missed_by_all(&self, program: &Source, more: f64) -> Option<f64> {
        let unreported =
            Some(Account::of(program.key()).unreported.get() + more).filter(|&sum| sum >= LEAST_REPORT)?;
        let file = self.device.compiler.file(program);
        ATTEMPTS.get(&file).is_none().then(|| SAVINGS.get(&file).unwrap_or(0) as f64 + unreported)
    }
}
