//! Deciding on a call, and making its self-check. That cannot be later than the making of libpng's object, since the coder then
//! holds a lock which a trial would wait for. Only the choice of a deflate comes later, whose check does not need the coder.

use super::hooks::Coder;
use super::{READ, WRITE, check};
use crate::codecs::gate::Call;
use crate::codecs::trial;
use crate::kind;
use crate::magick::{Blob, Host, Image, Unidentified};
use crate::names;
use base::error::{Reason, Result, decline_if};
use deflate::{Settings, Zlib};
use executor::{HostTime, Pipeline, Span};
use png::Header;
use std::ffi::c_int;

/// Nanoseconds of reading, for each byte of the rows, and for each pixel of a palette image: in the host, and here on one thread.
const HOST_TIME: (f64, f64) = (4.0, 10.0);
const OWN_TIME: (f64, f64) = (2.0, 1.0);

/// Nanoseconds of writing, in the host, and here on one thread: for each pixel of an image, and for each byte that is deflated. A photo
/// takes several times as long on both sides.
const PIXEL_TIME: (f64, f64) = (60.0, 20.0);
const BYTE_TIME: (f64, f64) = (25.0, 8.0);

/// What the self-checks take: that of reading, and either of the two of writing.
const CHECK_TIME: (f64, f64) = (2e6, 5e6);

/// What our hooks add to each row.
const ROW_TIME: f64 = 150.0;

/// We keep several copies of a row, so one that is longer would not fit the bound on memory.
const ROW_BYTES: usize = 1 << 20;

pub(super) fn check_width(header: &Header) -> Result<()> {
    decline_if(header.unpacked_row_bytes() > ROW_BYTES, Reason::PngTooWide)
}

/// A file that we may read.
pub(super) struct Admitted {
    pub image: Image,
    pub blob: Blob,
    pub header: Header,
    pub threads: usize,
    pub host_time: HostTime,
}

/// libpng has yet to read the file's header, so we look ahead at it.
pub(super) fn reading(coder: &Coder, image: Unidentified, blob: Blob) -> Result<Admitted> {
    names::check_wanted(READ)?;
    let (position, mut chunk) = (blob.position().ok_or(Reason::PngNotSeekable)?, [0; 21]);
    let has_header = blob.read(&mut chunk);
    decline_if(!blob.move_to(position), Reason::PngNotSeekable)?;
    let header = Header::parse(&chunk).filter(|_| has_header).ok_or(Reason::PngHeader)?;
    check_width(&header)?;
    let indices = if header.is_indexed() { header.width as f64 * header.height as f64 } else { 0.0 };
    let time = |rates: (f64, f64)| rates.0 * header.stream_bytes() as f64 + rates.1 * indices;
    let call = Call {
        code: &|| coder.fingerprint(),
        host_time: time(HOST_TIME),
        time: time(OWN_TIME) + ROW_TIME * header.turns() as f64,
        shared_time: time(OWN_TIME),
        check_time: CHECK_TIME.0,
        most_threads: 2,
        replacing_bytes: 0,
    };
    let image = call.glance().and_then(|()| image.identify())?;
    let mut pipeline = Pipeline::default();
    let threads = match trial::is_on() {
        true => 1,
        false => call.admit(image.host, kind::in_host(READ, image.host), &mut pipeline, || {
            Span::prepare(READ, || check::reading(&image))
        })?,
    };
    Ok(Admitted { image, blob, header, threads, host_time: pipeline.host_time() })
}

pub(super) fn writing(coder: &Coder, image: Unidentified) -> Result<Image> {
    names::check_wanted(WRITE)?;
    let code = || coder.fingerprint();
    let call = call(&code, PIXEL_TIME, image.pixels());
    let image = call.glance().and_then(|()| image.identify())?;
    if !trial::is_on() {
        call.admit(image.host, kind::in_host(WRITE, image.host), &mut Pipeline::default(), || {
            Span::prepare(WRITE, || check::writing(&image, coder.has_survey()))
        })?;
    }
    Ok(image)
}

fn call<'a>(code: &'a dyn Fn() -> u64, rates: (f64, f64), amount: usize) -> Call<'a> {
    let (host_time, time) = (rates.0 * amount as f64, rates.1 * amount as f64);
    Call {
        code,
        host_time,
        time,
        shared_time: time,
        check_time: CHECK_TIME.1,
        most_threads: usize::MAX,
        replacing_bytes: 0,
    }
}

/// Whether this is zlib itself, of a series that we know. A fork adds its own name to the version.
fn is_original(zlib: &Zlib) -> bool {
    let version = zlib.version();
    ["1.2.", "1.3"].iter().any(|series| version.starts_with(series))
        && version.chars().all(|it| it == '.' || it.is_ascii_digit())
}

/// The settings and the threads of our deflater, if it may stand in for zlib with these arguments of `deflateInit2`, and
/// what zlib would take.
pub(super) fn deflating(
    coder: &Coder,
    host: &'static Host,
    header: &Header,
    arguments: [c_int; 5],
) -> Result<(Settings, usize, HostTime)> {
    let [level, method, window_bits, memory, strategy] = arguments;
    let bytes = header.stream_bytes();
    let is_wide_enough =
        window_bits == 15 || (9..15).contains(&window_bits) && bytes + 262 <= 1 << window_bits;
    let settings = Settings::of_zlib(level, method, 15, memory, strategy).filter(|_| is_wide_enough);
    let settings = settings.ok_or(Reason::PngLevel)?;
    // SAFETY: libpng takes this library for zlib, and it stays loaded.
    let zlib = unsafe { Zlib::new(&|name| coder.zlib.symbol(name)) };
    let zlib = zlib.filter(is_original).ok_or(Reason::PngZlib)?;
    let kind = kind::in_host(&format!("deflate (level {level}, strategy {strategy})"), host);
    let check = || Ok(deflate::difference(&zlib, settings));
    let code = || coder.fingerprint();
    let mut call = call(&code, BYTE_TIME, bytes);
    call.time += ROW_TIME * header.height as f64;
    let mut pipeline = Pipeline::default();
    let threads = call.admit(host, kind, &mut pipeline, check)?;
    Ok((settings, threads, pipeline.host_time()))
}
