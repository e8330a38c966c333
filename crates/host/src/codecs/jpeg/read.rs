//! Doing the work of the coder's loop that reads. libjpeg has read the headers, and the host has checked its limits and
//! opened the pixel cache.

use super::coder::Coder;
use super::hooks::Aftermath;
use super::{READ, admit, check, most_threads, samples_of, sampling_of};
use crate::codecs::gate::Call;
use crate::codecs::lending::{Direction, Lender};
use crate::codecs::widening::Widening;
use crate::magick::{Image, Progress, RowLoop};
use base::error::{Kind, Reason, Result, decline_if};
use executor::Pipeline;
use jpeg::libjpeg::Decompressing;
use jpeg::{Division, Libjpeg, Reading};

/// Nanoseconds for each sample of the file, and for each pixel of the image: in the host, and here on one thread.
const HOST_TIME: (f64, f64) = (2.0, 3.0);
const OWN_TIME: (f64, f64) = (1.3, 1.0);

pub(super) fn run(
    (coder, library): (&Coder, &Libjpeg),
    mut view: Decompressing<'_>,
    image: &dyn Fn() -> Result<Image>,
    pipeline: &mut Pipeline,
    aftermath: &mut Aftermath,
) -> Result<()> {
    let (mut reading, has_several_scans) = (view.reading()?, view.has_several_scans()?);
    let code = || coder.fingerprint(library);
    let call = call(&reading, has_several_scans, &code);
    let image = &call.0.glance().and_then(|()| image())?;
    decline_if(image.size() != reading.size(), Reason::JpegImageNotReady)?;
    let widening = Widening::new(image, reading.output.colours, !has_several_scans)?;
    let check = || check::reading(library, image, &reading, has_several_scans);
    let division = admit(&call, image, reading.needs_a_walk(), pipeline, check)?;
    // On disk, rounds are too low for strips, and one thread keeps up with the file's writing.
    let division = if image.is_on_disk() { Division::among(1) } else { division };
    image.reserve_space()?;
    reading.output.colours = widening.colours;
    let progress = Progress::new(c"Load/Image");
    let mut lender = Lender::new(image, Direction::FromFile(widening), &progress)?;
    let outcome = pipeline.run_codec(image.size(), || {
        base::panics::catch(|| match has_several_scans {
            true => from_coefficients(&view, &mut lender).map(|()| 1),
            false => from_file(library, &reading, &mut view, &mut lender, &division),
        })
    });
    drop(lender);
    let steering = aftermath.steering.insert(RowLoop::after(image, progress));
    match &outcome {
        Ok(()) => steering.stop_at(0),
        Err(error) if error.kind == Kind::Unfinished => {
            aftermath.failure = Some(view.failure().unwrap_or(library.out_of_memory()))
        }
        Err(_) => {}
    }
    outcome
}

fn call<'a>(reading: &Reading, has_several_scans: bool, code: &'a dyn Fn() -> u64) -> (Call<'a>, String) {
    let (Reading { frame, output, restart_interval, .. }, (width, height)) = (reading, reading.size());
    let pixels = (width * height) as f64;
    let time = |rates: (f64, f64)| if has_several_scans { 0.0 } else { rates.0 * samples_of(frame) } + rates.1 * pixels;
    let scans = match (has_several_scans, restart_interval) {
        (true, _) => ", in several scans",
        (false, 0) => "",
        (false, _) => ", with restarts",
    };
    let repeats = if output.interpolates { "" } else { ", not interpolated" };
    let formula = format!(
        "{READ} ({} at {}/8, DCT {}{repeats}{scans})",
        sampling_of(frame),
        output.eighths,
        output.dct
    );
    let call = Call {
        code,
        host_time: time(HOST_TIME),
        time: time(OWN_TIME),
        shared_time: if has_several_scans { 0.0 } else { time(OWN_TIME) },
        check_time: super::CHECK_TIME,
        most_threads: most_threads((width, height)),
        replacing_bytes: 0,
    };
    (call, formula)
}

/// Decodes the file's one scan. If that fails, the host's object is as we found it. Rows that we have written by then do
/// no harm, since the host's loop overwrites them all: nothing in a scan's data is fatal to libjpeg, and the monitor has
/// agreed to those rows.
fn from_file(
    library: &Libjpeg,
    reading: &Reading,
    view: &mut Decompressing<'_>,
    lender: &mut Lender<'_>,
    division: &Division,
) -> Result<usize> {
    let blob = lender.image.blob();
    let (position, bookmark) = (blob.position().ok_or(Reason::JpegNotSeekable)?, view.bookmark());
    base::panics::catch(|| reading.run(library, view, lender, division)).map_err(|error| {
        // SAFETY: the bookmark is this object's, and the coder's source has one buffer.
        unsafe { view.return_to(&bookmark) };
        if blob.move_to(position) { error } else { error.with_kind(Kind::Unfinished) }
    })
}

/// libjpeg has read all the scans when it was started, so only its last stages are left. Its rows cannot be had twice, so
/// the monitor is asked about all of them first.
fn from_coefficients(view: &Decompressing<'_>, lender: &mut Lender<'_>) -> Result<()> {
    let image = lender.image;
    lender.progress.tell(image, image.size().1)?;
    image.touch()?;
    // Past its time limit the host refuses its own loop's first row too, and raises the right error.
    base::panics::catch(|| view.make_rows(lender)).map_err(|error| match image.touch() {
        Ok(()) => error.with_kind(Kind::Unfinished),
        Err(_) => error,
    })
}
