//! Times this crate beside zlib, zlib-ng and libdeflate, and checks that it gives zlib's bytes.
//!
//! Each argument is `FILE:PIECE:LEVEL:STRATEGY`: a file of raw bytes, the length of its pieces, and zlib's numbers. `ZLIB`,
//! `ZLIB_NG` and `LIBDEFLATE` name the libraries, and one that cannot be loaded is left out. `RUNS` says how many runs give
//! a median.

use magick_accel_deflate::{Deflater, Settings, Zlib};
use process::loader::Symbol;
use std::ffi::{CStr, CString, c_int, c_uint, c_void};
use std::mem::transmute;
use std::time::Instant;

/// The symbols of the library that a variable names.
fn open(variable: &str, soname: &str) -> Option<impl Fn(&CStr) -> Option<Symbol> + use<>> {
    let path = CString::new(std::env::var(variable).unwrap_or(soname.into())).ok()?;
    // SAFETY: the user has named a compression library, which is never closed.
    let handle = Symbol::new(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_DEEPBIND) })?;
    // SAFETY: the handle is open.
    Some(move |name: &CStr| Symbol::new(unsafe { libc::dlsym(handle.as_ptr(), name.as_ptr()) }))
}

/// zlib-ng's own `zng_stream`.
#[repr(C)]
struct NgStream {
    next_in: *const u8,
    avail_in: c_uint,
    total_in: usize,
    next_out: *mut u8,
    avail_out: c_uint,
    total_out: usize,
    rest: [usize; 7],
}

fn zlib_ng(find: &dyn Fn(&CStr) -> Option<Symbol>, settings: Settings, pieces: &[&[u8]]) -> Option<Vec<u8>> {
    type Begin = unsafe extern "C" fn(*mut NgStream, c_int, c_int, c_int, c_int, c_int) -> c_int;
    type Deflate = unsafe extern "C" fn(*mut NgStream, c_int) -> c_int;
    type End = unsafe extern "C" fn(*mut NgStream) -> c_int;
    let mut out = vec![0; pieces.iter().map(|piece| piece.len()).sum::<usize>() * 9 / 8 + 1024];
    // SAFETY: these are the types of zlib-ng's functions, and the buffers have the sizes that the stream gives.
    unsafe {
        // A build that stands in for zlib has zlib's names.
        let Some(begin) = find(c"zng_deflateInit2") else {
            return Zlib::new(find)?.deflate(settings, pieces);
        };
        let deflate = transmute::<Symbol, Deflate>(find(c"zng_deflate")?);
        let mut stream: NgStream = std::mem::zeroed();
        transmute::<Symbol, Begin>(begin)(
            &mut stream,
            settings.level(),
            8,
            15,
            9,
            settings.strategy() as c_int,
        );
        (stream.next_out, stream.avail_out) = (out.as_mut_ptr(), out.len().try_into().ok()?);
        for piece in pieces {
            (stream.next_in, stream.avail_in) = (piece.as_ptr(), piece.len().try_into().ok()?);
            deflate(&mut stream, 0);
        }
        assert_eq!(deflate(&mut stream, 4), 1);
        out.truncate(stream.total_out);
        transmute::<Symbol, End>(find(c"zng_deflateEnd")?)(&mut stream);
    }
    Some(out)
}

/// libdeflate has no strategies, and takes all its input at once.
fn libdeflate(find: &dyn Fn(&CStr) -> Option<Symbol>, settings: Settings, bytes: &[u8]) -> Option<Vec<u8>> {
    type New = unsafe extern "C" fn(c_int) -> *mut c_void;
    type Compress = unsafe extern "C" fn(*mut c_void, *const u8, usize, *mut u8, usize) -> usize;
    type Free = unsafe extern "C" fn(*mut c_void);
    let mut out = vec![0; bytes.len() * 9 / 8 + 1024];
    // SAFETY: these are the types of libdeflate's functions, and the buffers have the sizes that are given.
    unsafe {
        let compressor =
            Symbol::new(transmute::<Symbol, New>(find(c"libdeflate_alloc_compressor")?)(settings.level()))?;
        let compress = transmute::<Symbol, Compress>(find(c"libdeflate_zlib_compress")?);
        let size = compress(compressor.as_ptr(), bytes.as_ptr(), bytes.len(), out.as_mut_ptr(), out.len());
        out.truncate(size);
        transmute::<Symbol, Free>(find(c"libdeflate_free_compressor")?)(compressor.as_ptr());
    }
    Some(out)
}

fn ours(settings: Settings, threads: usize, pieces: &[&[u8]]) -> Vec<u8> {
    let (mut deflater, mut out) = (Deflater::new(settings, threads), Vec::new());
    for piece in pieces {
        deflater.push(piece);
        if deflater.is_due() {
            deflater.compress(&mut out);
        }
    }
    deflater.finish(&mut out);
    out
}

/// The processor time that all threads have taken so far, in milliseconds.
fn processor_time() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only fills in the time.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

/// Prints a line for one way to compress, and returns its stream.
fn measure(name: &str, compress: impl Fn() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let runs = std::env::var("RUNS").map_or(7, |runs| runs.parse().expect("RUNS is a number"));
    let (mut times, mut out) = ([Vec::new(), Vec::new()], Vec::new());
    for _ in 0..runs {
        let (wall, processor) = (Instant::now(), processor_time());
        out = compress()?;
        times[0].push(wall.elapsed().as_secs_f64() * 1e3);
        times[1].push(processor_time() - processor);
    }
    let [wall, processor] = times.map(|mut times| *times.select_nth_unstable_by(runs / 2, f64::total_cmp).1);
    println!("  {name:<14}{wall:>9.1} ms{processor:>9.1} ms of CPU{:>11} bytes", out.len());
    Some(out)
}

fn main() {
    // SAFETY: the library is zlib.
    let zlib = open("ZLIB", "libz.so.1").and_then(|find| unsafe { Zlib::new(&find) });
    let (ng, other) = (open("ZLIB_NG", "libz-ng.so.2"), open("LIBDEFLATE", "libdeflate.so.0"));
    let mut counts = vec![1, 2, process::threads::within(None).max(2)];
    counts.dedup();
    for argument in std::env::args().skip(1) {
        let [strategy, level, piece, path] = argument.rsplitn(4, ':').collect::<Vec<_>>()[..] else {
            panic!("{argument} is not FILE:PIECE:LEVEL:STRATEGY");
        };
        let number = |text: &str| text.parse::<i32>().expect("a number");
        let settings = Settings::of_zlib(number(level), 8, 15, 9, number(strategy)).expect("known settings");
        let bytes = std::fs::read(path).expect("a readable file");
        let pieces: Vec<_> = bytes.chunks(number(piece) as usize).collect();
        println!("{path}: {} bytes, level {level}, {:?}", bytes.len(), settings.strategy());
        let expected = measure("zlib", || zlib?.deflate(settings, &pieces));
        for &threads in &counts {
            let found = measure(&format!("ours on {threads}"), || Some(ours(settings, threads, &pieces)));
            assert!(expected.is_none() || found == expected, "the bytes differ from zlib's");
        }
        measure("zlib-ng", || zlib_ng(ng.as_ref()?, settings, &pieces));
        measure("libdeflate", || libdeflate(other.as_ref()?, settings, &bytes));
    }
}
