//! Doing the work of the coder's loop that writes. The coder has made all its choices, has written the start of the file,
//! and has just offered libjpeg the first row.

use super::coder::Coder;
use super::hooks::Aftermath;
use super::{WRITE, admit, check, most_threads, samples_of, sampling_of};
use crate::codecs::gate::Call;
use crate::codecs::lending::{Direction, Lender};
use crate::codecs::narrowing::Narrowing;
use crate::magick::{Image, Progress, RowLoop};
use base::error::{Kind, Reason, Result, decline_if};
use executor::Pipeline;
use jpeg::libjpeg::Compressing;
use jpeg::{Libjpeg, Writing};

/// Nanoseconds for each sample of the file: in the host, and here on one thread.
const FIXED_TABLES_TIME: (f64, f64) = (3.5, 2.4);
const OPTIMAL_TABLES_TIME: (f64, f64) = (7.0, 2.5);
const PROGRESSIVE_TIME: (f64, f64) = (12.0, 5.0);

pub(super) fn run(
    (coder, library): (&Coder, &Libjpeg),
    view: &Compressing<'_>,
    image: &dyn Fn() -> Result<Image>,
    pipeline: &mut Pipeline,
    aftermath: &mut Aftermath,
) -> Result<()> {
    let mut writing = view.writing()?;
    let code = || coder.fingerprint(library);
    let call = call(&writing, &code);
    let image = &call.0.glance().and_then(|()| image())?;
    decline_if(image.size() != (writing.frame.width, writing.frame.height), Reason::JpegImageNotReady)?;
    let narrowing = Narrowing::new(image, writing.input)?;
    let division = admit(&call, image, false, pipeline, || check::writing(image, &writing))?;
    writing.input = narrowing.colours;
    let progress = Progress::new(c"Save/Image");
    let mut lender = Lender::new(image, Direction::ToFile(narrowing), &progress)?;
    let mut has_written = false;
    // Bytes cannot be taken back, so the monitor is asked about all the rows before the first of them.
    let mut send = |bytes: &[u8]| {
        progress.tell(image, image.size().1)?;
        has_written = true;
        view.send(bytes)
    };
    let outcome = pipeline.run_codec(image.size(), || {
        let strips = base::panics::catch(|| writing.run(library, &mut lender, &mut send, &division))?;
        view.close().map(|()| strips)
    });
    drop(lender);
    let steering = aftermath.steering.insert(RowLoop::after(image, progress));
    if outcome.is_ok() {
        steering.stop_at(1);
    } else if has_written {
        aftermath.failure = Some(view.failure().unwrap_or(library.cannot_write()));
        return outcome.map_err(|error| error.with_kind(Kind::Unfinished));
    }
    outcome
}

fn call<'a>(writing: &Writing, code: &'a dyn Fn() -> u64) -> (Call<'a>, String) {
    let (tables, (host_rate, own_rate)) = match (writing.is_progressive(), &writing.fixed_tables) {
        (true, _) => ("progressive", PROGRESSIVE_TIME),
        (false, None) => ("optimal tables", OPTIMAL_TABLES_TIME),
        (false, Some(_)) => ("fixed tables", FIXED_TABLES_TIME),
    };
    let samples = samples_of(&writing.frame);
    let call = Call {
        code,
        host_time: host_rate * samples,
        time: own_rate * samples,
        shared_time: own_rate * samples,
        check_time: super::CHECK_TIME,
        most_threads: most_threads((writing.frame.width, writing.frame.height)),
        // A coefficient has at most two tokens.
        replacing_bytes: if writing.fixed_tables.is_none() { 4 * samples as usize } else { 0 },
    };
    (call, format!("{WRITE} ({}, DCT {}, {tables})", sampling_of(&writing.frame), writing.dct))
}
