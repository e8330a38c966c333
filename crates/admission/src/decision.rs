//! The decision itself. It reads a call, a device and a history, and changes nothing.

use crate::device_estimate::DeviceEstimate;
use crate::offer::Offer;
use crate::rates::CAUTION;
use base::Source;
use base::error::Result;

/// The share of a time limit that may go on a start-up which only later calls can repay.
const SHARE_OF_TIME_LIMIT: f64 = 0.05;

pub(crate) const NO_SAVING: &str = "the CPU is as fast for this job";
const START_UP: &str = "the job is too small to start the device for";
const LOADING: &str = "the job is too small to load kernels for";
const TIME_LIMIT: &str = "kernels are never compiled under a time limit; run `magick-accel warm`";
pub(crate) const COMPILING: &str =
    "the job is too small to compile kernels for; `magick-accel warm` compiles them";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramState {
    /// It is ready in the running driver.
    Built,
    /// Its binary is in the cache folder.
    Cached,
    Missing,
}

/// What has happened before this call. A saving is *missed* when a call stays in the host only because
/// something that is paid once, a start-up or a program, has not been paid for yet.
pub trait History {
    fn is_started(&self) -> bool;

    fn state_of(&self, program: &Source) -> ProgramState;

    /// What this process has missed for want of a running device.
    fn missed_before_start_up(&self) -> f64;

    /// What this process has missed for want of a program.
    fn missed_for(&self, program: &Source) -> f64;

    /// What all processes will have missed for want of a program, once this one misses `more`. This is
    /// `None` if no process should be asked to compile it now.
    fn missed_by_all(&self, program: &Source, more: f64) -> Option<f64>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// This process gains by running the call, or has missed as much as that costs.
    Run,
    /// Processes have together missed as much as compiling costs, so this one should compile for the rest.
    CompileForOthers,
    /// The host should do the call, for this reason.
    Decline(&'static str),
}

/// A verdict, and what to add to the history because of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub verdict: Verdict,
    /// The saving that waits for a start-up.
    pub start_up_saving: f64,
    /// The programs that are not built yet, and the saving that waits for them.
    pub programs: Vec<(Source, ProgramState)>,
    pub program_saving: f64,
}

/// What the device saves once it has started and has the programs. It may be negative.
pub(crate) fn saving(offer: &Offer<'_>, device: &DeviceEstimate) -> f64 {
    offer.host_time - CAUTION * offer.device_time(device)
}

/// Fails only if the device cannot run the call at all.
pub fn decide(offer: &Offer<'_>, device: &DeviceEstimate, history: &dyn History) -> Result<Decision> {
    let (saving, rates, time_limit) = (saving(offer, device), device.rates(), offer.circumstances.time_limit);
    let mut decision =
        Decision { verdict: Verdict::Run, start_up_saving: 0.0, programs: Vec::new(), program_saving: 0.0 };
    if saving <= 0.0 {
        return Ok(Decision { verdict: Verdict::Decline(NO_SAVING), ..decision });
    }

    // The gain is what is left of the saving after a start-up, or all of it once earlier calls have
    // missed as much as a start-up costs.
    let mut gain = saving;
    if !history.is_started() {
        decision.start_up_saving = saving;
        let price = CAUTION * device.start_up + rates.first_call;
        let affordable = time_limit.is_none_or(|limit| price <= f64::from(limit) * 1e9 * SHARE_OF_TIME_LIMIT);
        if !(affordable && history.missed_before_start_up() >= price) {
            gain -= price;
        }
        if gain <= 0.0 {
            return Ok(Decision { verdict: Verdict::Decline(START_UP), ..decision });
        }
    }

    let programs = offer.programs(device)?.into_iter().map(|program| {
        let state = history.state_of(&program);
        (program, state)
    });
    let programs: Vec<_> = programs.filter(|program| program.1 != ProgramState::Built).collect();
    let missing: Vec<_> = programs.iter().filter(|program| program.1 == ProgramState::Missing).collect();
    let price = missing.len() as f64 * rates.compile + (programs.len() - missing.len()) as f64 * rates.load;
    let missed = programs.iter().map(|program| history.missed_for(&program.0)).fold(f64::INFINITY, f64::min);
    let pays = gain.max(missed) >= price;
    let is_due = |program: &Source| history.missed_by_all(program, gain) >= Some(rates.compile);
    let verdict = match (missing.is_empty(), pays) {
        (true, true) => Verdict::Run,
        (true, false) => Verdict::Decline(LOADING),
        (false, _) if time_limit.is_some() => Verdict::Decline(TIME_LIMIT),
        (false, true) => Verdict::Run,
        (false, false) if missing.iter().all(|program| is_due(&program.0)) => Verdict::CompileForOthers,
        (false, false) => Verdict::Decline(COMPILING),
    };
    Ok(Decision { verdict, programs, program_saving: gain, ..decision })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::offer::Circumstances;
    use crate::rates::{CPU, MS};
    use ProgramState::{Built, Cached, Missing};
    use Verdict::{CompileForOthers, Decline, Run};
    use base::settings::Precision;
    use plans::image::{Border, Format, Sample, Shape};
    use plans::ops::contrast::Contrast;
    use plans::ops::convolve::Convolution;
    use plans::per_pixel::PerPixel;
    use plans::{Outline, Work};

    /// Whether the device has started, the state of every program, and the milliseconds that this
    /// process and all processes have missed.
    #[derive(Clone, Copy)]
    struct Past(bool, ProgramState, f64, f64);

    impl History for Past {
        fn is_started(&self) -> bool {
            self.0
        }

        fn state_of(&self, _: &Source) -> ProgramState {
            self.1
        }

        fn missed_before_start_up(&self) -> f64 {
            self.2 * MS
        }

        fn missed_for(&self, _: &Source) -> f64 {
            self.2 * MS
        }

        fn missed_by_all(&self, _: &Source, more: f64) -> Option<f64> {
            Some(self.3 * MS + more)
        }
    }

    fn shape() -> Shape {
        Shape::new(8, 8, Format::new(Sample::U8, 255, 3, false)).unwrap()
    }

    fn blur() -> Work {
        Convolution::blur(shape(), Border::EDGE, 0.0, 1.0).unwrap().into()
    }

    /// The verdict on work that takes next to no time on a CPU device, and `host_ms` in the host.
    fn verdict(outlines: &[Outline], host_ms: f64, time_limit: Option<u32>, past: Past) -> Verdict {
        let circumstances = Circumstances {
            kind: 0,
            precision: Precision::Exact,
            in_place: false,
            host_threads: 1,
            thread_limit: None,
            time_limit,
        };
        let offer = Offer { outlines, circumstances, cores: 2, host_time: host_ms * MS };
        let device = DeviceEstimate { is_cpu: true, start_up: CPU.start_up, ..DeviceEstimate::guess() };
        decide(&offer, &device, &past).unwrap().verdict
    }

    #[test]
    fn each_price_is_paid_by_the_call_or_by_what_was_missed() {
        for (host_ms, time_limit, past, expected) in [
            (0.1, None, Past(true, Built, 1e9, 0.0), Decline(NO_SAVING)),
            (1.0, None, Past(true, Built, 0.0, 0.0), Run),
            (50.0, None, Past(false, Cached, 0.0, 0.0), Decline(START_UP)),
            (50.0, None, Past(false, Cached, 100.0, 0.0), Run),
            (50.0, Some(1), Past(false, Cached, 100.0, 0.0), Decline(START_UP)),
            (95.0, None, Past(false, Cached, 0.0, 0.0), Decline(LOADING)),
            (200.0, Some(1), Past(false, Cached, 0.0, 0.0), Run),
            (200.0, None, Past(false, Missing, 0.0, 0.0), Decline(COMPILING)),
            (200.0, None, Past(false, Missing, 0.0, 2450.0), CompileForOthers),
            (200.0, None, Past(true, Missing, 2500.0, 0.0), Run),
            (3000.0, None, Past(false, Missing, 0.0, 0.0), Run),
            (3000.0, Some(600), Past(false, Missing, 0.0, 9e9), Decline(TIME_LIMIT)),
        ] {
            assert_eq!(verdict(blur().outlines(), host_ms, time_limit, past), expected, "{host_ms} ms");
        }
    }

    #[test]
    fn a_sequence_pays_for_each_of_its_programs_once() {
        let contrast = PerPixel::new(shape(), Contrast { sharpen: true }).unwrap();
        let cold = |work: Work| verdict(work.outlines(), 3000.0, None, Past(true, Missing, 0.0, -9e9));
        assert_eq!(cold(blur().then(blur())), Run);
        assert_eq!(cold(blur().then(contrast)), Decline(COMPILING));
    }
}
