//! The decision itself. It reads a call, a device and a history, and changes nothing.

use crate::device_estimate::DeviceEstimate;
use crate::offer::Offer;
use crate::rates::CAUTION;
use base::Source;
use base::error::Result;

/// The share of a time limit that may go on a start-up which only later calls can repay.
const SHARE_OF_TIME_LIMIT: f64 = 0.05;

pub(crate) const NO_SAVING: &str = "the CPU is as fast for this job";
const SOFTWARE: &str = "the device is a software renderer, which is slower than the host";
const CHECKING: &str = "the job is too small to make the self-check for";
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

/// A self-check that has still to be made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DueCheck {
    pub key: u64,
    pub price: f64,
    /// What this process has missed for want of it.
    pub missed: f64,
}

/// What has happened before this call. A saving is *missed* when a call stays in the host only because
/// something that is paid once, a start-up or a program, has not been paid for yet.
pub trait History {
    fn is_started(&self) -> bool;

    /// This fails if the program is missing, and compiling it has been given up on.
    fn state_of(&self, program: &Source) -> Result<ProgramState>;

    /// This fails if the call's self-check has found a mismatch.
    fn due_check(&self, offer: &Offer<'_>) -> Result<Option<DueCheck>>;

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
    /// The programs that are not built yet, the check that is not made yet, and the saving that waits for them.
    pub programs: Vec<(Source, ProgramState)>,
    pub check: Option<DueCheck>,
    pub program_saving: f64,
}

/// What the device saves once it has started and has the programs. It may be negative.
pub(crate) fn saving(offer: &Offer<'_>, device: &DeviceEstimate) -> f64 {
    offer.host_time - CAUTION * offer.device_time(device)
}

pub(crate) fn start_up_price(device: &DeviceEstimate) -> f64 {
    CAUTION * device.start_up + device.rates().first_call
}

/// The call's programs that are not built yet, and the price of building them.
pub(crate) fn unbuilt(
    offer: &Offer<'_>,
    device: &DeviceEstimate,
    history: &dyn History,
) -> Result<(Vec<(Source, ProgramState)>, f64)> {
    let (mut programs, mut price) = (Vec::new(), 0.0);
    for program in offer.programs(device)? {
        let state = history.state_of(&program)?;
        price += match state {
            ProgramState::Built => continue,
            ProgramState::Cached => device.rates().load,
            ProgramState::Missing => device.rates().compile,
        };
        programs.push((program, state));
    }
    Ok((programs, price))
}

/// Fails only if the device cannot run the call at all.
pub fn decide(offer: &Offer<'_>, device: &DeviceEstimate, history: &dyn History) -> Result<Decision> {
    let (saving, rates, time_limit) = (saving(offer, device), device.rates(), offer.circumstances.time_limit);
    let mut decision = Decision {
        verdict: Verdict::Run,
        start_up_saving: 0.0,
        programs: Vec::new(),
        check: None,
        program_saving: 0.0,
    };
    if device.is_software_renderer {
        return Ok(Decision { verdict: Verdict::Decline(SOFTWARE), ..decision });
    }
    if saving <= 0.0 {
        return Ok(Decision { verdict: Verdict::Decline(NO_SAVING), ..decision });
    }

    // The gain is what is left of the saving after a start-up, or all of it once earlier calls have
    // missed as much as a start-up costs.
    let mut gain = saving;
    if !history.is_started() {
        decision.start_up_saving = saving;
        let price = start_up_price(device);
        let affordable = time_limit.is_none_or(|limit| price <= f64::from(limit) * 1e9 * SHARE_OF_TIME_LIMIT);
        if !(affordable && history.missed_before_start_up() >= price) {
            gain -= price;
        }
        if gain <= 0.0 {
            return Ok(Decision { verdict: Verdict::Decline(START_UP), ..decision });
        }
    }

    let ((programs, price), check) = (unbuilt(offer, device, history)?, history.due_check(offer)?);
    let missing: Vec<_> = programs.iter().filter(|program| program.1 == ProgramState::Missing).collect();
    let missed = programs.iter().map(|program| history.missed_for(&program.0));
    let missed = missed.chain(check.map(|check| check.missed)).fold(f64::INFINITY, f64::min);
    let pays = gain.max(missed) >= price + check.map_or(0.0, |check| check.price);
    let is_due = |program: &Source| history.missed_by_all(program, gain) >= Some(rates.compile);
    let verdict = match (missing.is_empty(), pays) {
        (true, true) => Verdict::Run,
        (true, false) => Verdict::Decline(if check.is_some() { CHECKING } else { LOADING }),
        (false, _) if time_limit.is_some() => Verdict::Decline(TIME_LIMIT),
        (false, true) => Verdict::Run,
        (false, false) if missing.iter().all(|program| is_due(&program.0)) => Verdict::CompileForOthers,
        (false, false) => Verdict::Decline(COMPILING),
    };
    Ok(Decision { verdict, programs, check, program_saving: gain, ..decision })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::CallKind;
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

        fn state_of(&self, _: &Source) -> Result<ProgramState> {
            Ok(self.1)
        }

        fn due_check(&self, offer: &Offer<'_>) -> Result<Option<DueCheck>> {
            Ok(offer.kind.map(|kind| DueCheck { key: 1, price: kind.price, missed: self.2 * MS }))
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
        let device = DeviceEstimate { is_cpu: true, start_up: CPU.start_up, ..DeviceEstimate::guess() };
        decide(&offer(outlines, host_ms, time_limit), &device, &past).unwrap().verdict
    }

    fn offer(outlines: &[Outline], host_ms: f64, time_limit: Option<u32>) -> Offer<'_> {
        let circumstances = Circumstances {
            kind: 0,
            precision: Precision::Exact,
            in_place: false,
            preparation: 0.0,
            host_threads: 1,
            thread_limit: None,
            time_limit,
        };
        Offer { cores: 2, host_time: host_ms * MS, ..Offer::new(outlines, circumstances, None) }
    }

    #[test]
    fn a_self_check_has_a_price_too() {
        let (work, kind) = (blur(), CallKind { description: "".into(), code: &|| 0, price: 30.0 * MS });
        for (host_ms, missed_ms, expected) in
            [(20.0, 0.0, Decline(CHECKING)), (20.0, 30.0, Run), (40.0, 0.0, Run)]
        {
            let offer = Offer { kind: Some(&kind), ..offer(work.outlines(), host_ms, None) };
            let decision = decide(&offer, &DeviceEstimate::guess(), &Past(true, Built, missed_ms, 0.0));
            assert_eq!(decision.unwrap().verdict, expected);
        }
    }

    #[test]
    fn each_price_is_paid_by_the_call_or_by_what_was_missed() {
        for (host_ms, time_limit, past, expected) in [
            (0.1, None, Past(true, Built, 1e9, 0.0), Decline(NO_SAVING)),
            (1.0, None, Past(true, Built, 0.0, 0.0), Run),
            (50.0, None, Past(false, Cached, 0.0, 0.0), Decline(START_UP)),
            (50.0, None, Past(false, Cached, 100.0, 0.0), Run),
            (50.0, Some(1), Past(false, Cached, 100.0, 0.0), Decline(START_UP)),
            (88.0, None, Past(false, Cached, 0.0, 0.0), Decline(LOADING)),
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
