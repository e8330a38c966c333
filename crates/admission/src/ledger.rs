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

/// The savings that the server's clients, and calls on plain threads, have missed for want of each
/// self-check. Most processes make one call of a kind, which may never pay for its check alone.
const UNCHECKED: Table<u64> = Table::new("unchecked.table");

pub struct Ledger<'a> {
    pub device: DeviceEstimate,
    pub driver: Driver<'a>,
}

/// The driver that a call would run on.
#[derive(Clone, Copy)]
pub enum Driver<'a> {
    NotStarted,
    /// The function says whether a program is built.
    Started(&'a dyn Fn(&Source) -> bool),
    /// The server's, whose start-up and programs cost this process nothing. The function gives a program's
    /// slowdown, if the server knows that.
    Served(&'a dyn Fn(&Source) -> Option<f64>),
    /// There is none, since the work runs on plain threads.
    Unneeded,
}

impl Ledger<'_> {
    /// Decides on a call, and records what that misses. A decline is a `NotWorthIt` error.
    pub fn weigh(&self, offer: &Offer<'_>) -> Result<Verdict> {
        let slowdowns = self.slowdowns(offer)?;
        let offer = &Offer { slowdowns: &slowdowns, is_served: self.is_served(), ..*offer };
        let decision = decision::decide(offer, &self.device, self)?;
        match self.record(&decision) {
            Verdict::Decline(reason) => Err(self.decline(offer, reason)),
            verdict => Ok(verdict),
        }
    }

    /// Whether this process should start a CPU device of its own although a server has one, which saves the
    /// copies. That must pay for the start-up, now or over the calls so far, and needs no compiling.
    pub fn beats_the_server(&self, offer: &Offer<'_>) -> Result<bool> {
        let slowdowns = self.slowdowns(offer)?;
        let time = |is_served| Offer { slowdowns: &slowdowns, is_served, ..*offer }.device_time(&self.device);
        let gain = (offer.host_time.min(time(true)) - time(false)).max(0.0);
        missed::BEFORE_START_UP.add(gain);
        let (missed, start_up) = (missed::BEFORE_START_UP.get(), decision::start_up_price(&self.device));
        Ok(gain > 0.0 && missed >= start_up + self.device.rates().load && !self.needs_compiling(offer)?)
    }

    pub fn needs_compiling(&self, offer: &Offer<'_>) -> Result<bool> {
        let (programs, _) = decision::unbuilt(offer, &self.device, self)?;
        Ok(programs.iter().any(|program| program.1 == ProgramState::Missing))
    }

    fn is_served(&self) -> bool {
        matches!(self.driver, Driver::Served(_))
    }

    /// Whether this process has neither a start-up nor programs to pay for. It then makes few enough calls,
    /// as a rule, that only several processes together can pay for a self-check.
    fn is_free(&self) -> bool {
        matches!(self.driver, Driver::Served(_) | Driver::Unneeded)
    }

    fn slowdowns(&self, offer: &Offer<'_>) -> Result<Vec<f64>> {
        let slowdown = |outline| {
            let program = self.device.program(outline, offer.circumstances.precision)?;
            let told = match self.driver {
                Driver::Served(slowdown) => slowdown(&program),
                Driver::Unneeded => Some(1.0),
                _ => None,
            };
            Ok(told.unwrap_or_else(|| Speed::of(&self.device, &program).expected()))
        };
        let looked_up = if offer.host_time >= LEAST_ESTIMATE { offer.outlines } else { &[] };
        looked_up.iter().map(slowdown).collect()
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
        if let Some(check) = decision.check {
            // A check that reaches no lasting verdict is made again, and must then be paid for again.
            let missed =
                if decision.verdict == Verdict::Run { 0.0 } else { check.missed + decision.program_saving };
            Account::of(check.key).missed.set(missed);
            if self.is_free() && missed != check.missed {
                UNCHECKED.set(&check.key.to_string(), &(missed as u64));
            }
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
            unreported.set(0.0);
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
        !matches!(self.driver, Driver::NotStarted)
    }

    fn state_of(&self, program: &Source) -> Result<ProgramState> {
        if self.is_free() || matches!(self.driver, Driver::Started(has_built) if has_built(program)) {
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
        let due = || {
            let by_all = self.is_free().then(|| UNCHECKED.get(&check.key.to_string())).flatten();
            let missed = Account::of(check.key).missed.get().max(by_all.unwrap_or(0) as f64);
            DueCheck { key: check.key, price: kind.price, missed }
        };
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
