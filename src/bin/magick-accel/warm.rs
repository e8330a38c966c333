//! `magick-accel warm`: compiles kernels ahead of time, by running each operation once.
//!
//! The hosts run the operations themselves, so the programs are exactly those that their releases
//! need. That also gives each compiler a process: PoCL's works on one program at a time.

use crate::hosts::{self, Host};
use indicatif::{ProgressBar, ProgressStyle};
use magick_accel::engine::{self, HostPixels, Operation, Options, Pixels, cost};
use magick_accel::error;
use magick_accel::image::{Border, Format, Sample, Shape};
use magick_accel::opencl::{Compiler, Context, Device, cache};
use magick_accel::ops::catalog::{CATALOG, Entry};
use magick_accel::ops::rectangle::{Coefficients, Frame, Rectangle};
use magick_accel::settings::{self, Precision, Schedule};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

const SIZE: (usize, usize) = (256, 192);
const MOST_COMPILERS: usize = 8;

/// The options that give an image each layout.
const COMMON_LAYOUTS: [&str; 3] = ["-alpha off", "-alpha set", "-alpha off -colorspace Gray"];
const RARE_LAYOUTS: [&str; 3] =
    ["-colorspace Gray -alpha set", "-alpha off -colorspace CMYK", "-colorspace CMYK -alpha set"];

/// The files in the cache that say what it was last warmed for.
pub const FOR_HOSTS: &str = "warmed";
pub const FOR_PIXELS: &str = "warmed-pixels";

/// The operation that only the pixel API has, and only for one channel of 8 bits.
const RECTANGLE: &str = "convolve-rectangle";

#[derive(clap::Args)]
pub struct Arguments {
    /// Only these operations [default: all]
    #[arg(value_name = "OPERATION", value_parser = operations())]
    operations: Vec<String>,
    /// Also compile for CMYK, and for gray with alpha
    #[arg(long)]
    all_layouts: bool,
    /// A magick or convert command, or a libMagickWand [default: those installed]
    #[arg(long = "host", value_name = "PATH")]
    hosts: Vec<PathBuf>,
    /// Compile for the pixel API instead: u8, u16 or f32, then x and the channels, as in u8x3
    #[arg(long, value_name = "FORMAT", value_parser = format, conflicts_with_all = ["hosts", "all_layouts"])]
    pixels: Vec<Format>,
}

fn operations() -> Vec<&'static str> {
    CATALOG
        .iter()
        .map(|entry| entry.operation)
        .chain([RECTANGLE])
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

fn format(text: &str) -> Result<Format, &'static str> {
    let (sample, range, channels) = match text.split_once('x') {
        Some(("u8", channels)) => (Sample::U8, 255, channels),
        Some(("u16", channels)) => (Sample::U16, 65535, channels),
        Some(("f32", channels)) => (Sample::F32, 1, channels),
        _ => return Err("it must start with u8x, u16x or f32x"),
    };
    let channels =
        channels.parse().ok().filter(|n| (1..=5).contains(n)).ok_or("1 to 5 channels are possible")?;
    Ok(Format::new(sample, range, channels, !matches!(channels, 1 | 3)))
}

fn note(device: &Device) -> Vec<u8> {
    format!("{} {}", env!("CARGO_PKG_VERSION"), Compiler::of(device).identity).into()
}

/// Whether all operations were warmed for this device, driver and release. `purpose` is [`FOR_HOSTS`] or
/// [`FOR_PIXELS`].
pub fn is_done(device: &Device, purpose: &str) -> bool {
    cache::read(purpose) == Some(note(device))
}

/// Whether the cache folder can be written, and is trusted.
pub fn cache_is_usable() -> bool {
    cache::write(FOR_HOSTS, &cache::read(FOR_HOSTS).unwrap_or_default())
}

pub fn programs_in_cache() -> usize {
    let entries = settings::get().cache.iter().flat_map(std::fs::read_dir).flatten().flatten();
    entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "bin")).count()
}

pub fn warm(arguments: &Arguments) -> Result<(), String> {
    let (began, before) = (Instant::now(), programs_in_cache());
    let context =
        cost::start().map_err(|error| format!("{error}; `magick-accel doctor` gives the remedy"))?;
    let folder = settings::get().cache.as_ref().filter(|_| cache_is_usable());
    let folder = folder.ok_or("the cache folder cannot be used; `magick-accel doctor` gives the remedy")?;
    let is_wanted =
        |name| arguments.operations.is_empty() || arguments.operations.iter().any(|it| it == name);
    let wanted: Vec<_> = CATALOG.iter().filter(|entry| is_wanted(entry.operation)).collect();
    let rectangle = arguments.pixels.iter().find(|format| format.pixel_bytes() == 1 && is_wanted(RECTANGLE));
    if wanted.is_empty() && rectangle.is_none() {
        return Err(format!("{RECTANGLE} needs --pixels u8x1"));
    }
    println!("Device: {}", context.device.name);
    let mut verdicts = match arguments.pixels[..] {
        [] => for_hosts(arguments, &wanted)?,
        _ => for_pixels(&context, &arguments.pixels, &wanted),
    };
    verdicts.extend(rectangle.map(|&format| verdict(&context, RECTANGLE, format, 1, plan_rectangle)));
    let (ran, others): (BTreeSet<_>, BTreeSet<_>) = verdicts.iter().partition(|line| line.contains(" ran "));
    others.iter().for_each(|line| println!("Left out: {line}"));
    if ran.is_empty() {
        return Err("nothing ran on the device; `magick-accel doctor` gives the remedy".into());
    }
    if arguments.operations.is_empty() {
        cache::write(
            if arguments.pixels.is_empty() { FOR_HOSTS } else { FOR_PIXELS },
            &note(&context.device),
        );
    }
    let (now, seconds) = (programs_in_cache(), began.elapsed().as_secs_f64());
    let new = now.saturating_sub(before);
    println!("Programs in {}: {now}, of which {new} are new ({seconds:.1} s)", folder.display());
    Ok(())
}

fn bar(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}");
    let bar = ProgressBar::new(steps as u64).with_style(style.expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}

/// Where there is no terminal for the bar, each step gets a line.
fn advance(bar: &ProgressBar, done: String) {
    bar.inc(1);
    if !std::io::stderr().is_terminal() {
        eprintln!("[{}/{}] {done}", bar.position(), bar.length().unwrap_or(0));
    }
    bar.set_message(done);
}

fn shape(format: Format) -> Shape {
    Shape { width: SIZE.0, height: SIZE.1, format }
}

/// Entries that share a program go together, so that no two processes compile the same one.
fn by_program<'a>(entries: &[&'a Entry]) -> Result<Vec<Vec<&'a Entry>>, String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &entry in entries {
        let planned = entry.plan(shape(Format::new(Sample::U16, 65535, 4, true)));
        let program = planned.map_err(|error| error.to_string())?.program();
        let source = program.source(Precision::Exact, Schedule::Cpu);
        groups.entry((source.name, source.options)).or_default().push(entry);
    }
    Ok(groups.into_values().collect())
}

/// Returns the log's lines.
fn for_hosts(arguments: &Arguments, entries: &[&Entry]) -> Result<Vec<String>, String> {
    let found = hosts::find(&arguments.hosts)?;
    found.failures.iter().for_each(|failure| println!("Left out: {failure}"));
    let hosts: Vec<_> = found.hosts.into_iter().filter(Host::is_supported).collect();
    if hosts.is_empty() {
        return Err("no supported ImageMagick was found; name one with --host, or use --pixels".into());
    }
    hosts.iter().for_each(|host| println!("Host: {}, {}", host.name, host.path.display()));
    let layouts = [&COMMON_LAYOUTS[..], if arguments.all_layouts { &RARE_LAYOUTS } else { &[] }].concat();
    let groups = by_program(entries)?;
    let bar = bar(hosts.len() * groups.len());
    let run = |(host, group): (&Host, &Vec<&Entry>)| {
        let mut line = format!("-respect-parentheses -size {}x{}", SIZE.0, SIZE.1);
        for layout in &layouts {
            line.extend(
                group.iter().map(|entry| format!(" ( gradient:red-blue {layout} {} )", entry.options)),
            );
        }
        let log = host.accelerated(&(line + " null:"))?.log;
        advance(&bar, group.iter().map(|entry| entry.name).collect::<Vec<_>>().join(", "));
        Ok(log)
    };
    let compilers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_COMPILERS);
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(compilers).build().map_err(|error| error.to_string())?;
    let steps = hosts.iter().flat_map(|host| groups.iter().map(move |group| (host, group)));
    let logs: Result<Vec<_>, String> = pool.install(|| steps.par_bridge().map(run).collect());
    bar.finish_and_clear();
    Ok(logs?.concat())
}

fn plan_rectangle(shape: Shape) -> error::Result<Arc<dyn Operation>> {
    let coefficients = Coefficients::new(3, 3, &[1; 9], 0)?;
    Ok(Arc::new(Rectangle::new(shape, false, coefficients, Frame::Computed(Border::EDGE))?))
}

/// Runs an operation on this many images, and returns a line like the log's.
fn verdict(
    context: &Arc<Context>,
    name: &str,
    format: Format,
    inputs: usize,
    plan: impl Fn(Shape) -> error::Result<Arc<dyn Operation>>,
) -> String {
    let shape = shape(format);
    let mut samples: Vec<u8> = (0..shape.bytes()).map(|i| (i % 61) as u8).collect();
    // SAFETY: the samples fill the shape and outlive the call, and they are not lent to the device.
    let input = unsafe { HostPixels::new(samples.as_mut_ptr(), shape.row_bytes() as isize, shape) };
    let inputs = vec![Pixels::Host(input); inputs];
    match plan(shape).and_then(|operation| engine::gather(context, operation, inputs, Options::default())) {
        Ok((_, report)) => format!("{name} ran {report}"),
        Err(error) => format!("{name} declined: {error}"),
    }
}

/// Returns lines like the log's.
fn for_pixels(context: &Arc<Context>, formats: &[Format], entries: &[&Entry]) -> Vec<String> {
    let bar = bar(formats.len() * entries.len());
    let mut lines = Vec::new();
    for &format in formats {
        for entry in entries {
            lines.push(verdict(context, entry.operation, format, entry.inputs, |shape| entry.plan(shape)));
            advance(&bar, entry.name.into());
        }
    }
    bar.finish_and_clear();
    lines
}
