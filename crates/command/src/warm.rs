//! `magick-accel warm`: compiles kernels ahead of time, by running each operation once.
//!
//! The hosts run the operations themselves, so the programs are exactly those that their releases
//! need. That also gives each compiler a process: PoCL's works on one program at a time.

use crate::hosts::{self, Host, Through};
use crate::warmth::{self, FOR_HOSTS, FOR_PIXELS, cache_is_usable, programs_in_cache};
use base::error;
use base::release::Version;
use base::settings::{self, Precision, Schedule};
use driver::env;
use executor::InProcess;
use host::bindings::OPERATIONS;
use host::{Descriptor, SampleCall};
use indicatif::{ProgressBar, ProgressStyle};
use plans::image::{Format, Sample, Shape};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const SIZE: (usize, usize) = (256, 192);
const MOST_COMPILERS: usize = 8;

/// The options that give an image each layout.
const COMMON_LAYOUTS: [&str; 3] = ["-alpha off", "-alpha set", "-alpha off -colorspace Gray"];
const RARE_LAYOUTS: [&str; 3] =
    ["-colorspace Gray -alpha set", "-alpha off -colorspace CMYK", "-colorspace CMYK -alpha set"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Only these operations [default: all]
    #[arg(value_name = "OPERATION", value_parser = operations())]
    operations: Vec<String>,
    /// Also compile for CMYK, and for gray with alpha
    #[arg(long)]
    all_layouts: bool,
    /// A magick or convert command, or a libMagickWand; can be repeated [default: those installed]
    #[arg(long = "host", value_name = "PATH")]
    hosts: Vec<PathBuf>,
    /// Compile for the pixel API instead: u8, u16 or f32, then x and 1 to 5 channels, as in u8x3
    #[arg(long, value_name = "FORMAT", value_parser = format, conflicts_with_all = ["hosts", "all_layouts"])]
    pixels: Vec<Format>,
}

fn operations() -> Vec<&'static str> {
    OPERATIONS.iter().map(|operation| operation.name).collect::<BTreeSet<_>>().into_iter().collect()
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

pub fn warm(arguments: &Arguments) -> Result<(), String> {
    let (began, before) = (Instant::now(), programs_in_cache());
    let found =
        env::context_if_any().map_err(|error| format!("{error}; `magick-accel doctor` gives the remedy"))?;
    let Some(executor) = found.map(InProcess) else {
        println!(
            "There is nothing to compile: with no GPU in use, calls run on the built-in device, which is ready."
        );
        return Ok(());
    };
    let folder = settings::get().cache.as_ref().filter(|_| cache_is_usable());
    let folder = folder.ok_or("the cache folder cannot be used; `magick-accel doctor` gives the remedy")?;
    process::cache::Compiler::forget_giving_up();
    let is_wanted = |operation: &&Descriptor| {
        arguments.operations.is_empty() || arguments.operations.iter().any(|name| name == operation.name)
    };
    let wanted: Vec<_> = OPERATIONS.iter().copied().filter(is_wanted).collect();
    println!("Device: {}", executor.0.device.name);
    let verdicts = match arguments.pixels[..] {
        [] => for_hosts(arguments, &wanted, executor.0.device.index)?,
        _ => for_pixels(&executor, &arguments.pixels, &wanted)?,
    };
    let (ran, others): (BTreeSet<_>, BTreeSet<_>) = verdicts.iter().partition(|line| line.contains(" ran "));
    others.iter().for_each(|line| println!("Left out: {line}"));
    if ran.is_empty() {
        return Err("nothing ran on the device; `magick-accel doctor` gives the remedy".into());
    }
    if arguments.operations.is_empty() {
        warmth::mark_done(
            &executor.0.device,
            if arguments.pixels.is_empty() { FOR_HOSTS } else { FOR_PIXELS },
        );
    }
    let (now, seconds) = (programs_in_cache(), began.elapsed().as_secs_f64());
    let new = now.saturating_sub(before);
    println!("Programs in {}: {now}, of which {new} are new ({seconds:.1} s)", folder.display());
    Ok(())
}

fn bar(tasks: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}");
    let bar = ProgressBar::new(tasks as u64).with_style(style.expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}

/// Where there is no terminal for the bar, each finished task gets a line.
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

type Group = Vec<(&'static Descriptor, &'static SampleCall)>;

/// Samples that share their programs go together, so that no two processes compile the same one. Those
/// with several programs come last, when other samples have compiled most of them.
fn by_program(operations: &[&'static Descriptor]) -> error::Result<Vec<Group>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let hooked = operations.iter().filter(|operation| !operation.hooks.is_empty());
    for (&operation, sample) in
        hooked.flat_map(|operation| operation.samples.iter().map(move |it| (operation, it)))
    {
        let work = sample.work(shape(Format::new(Sample::U16, 65535, 4, true)))?;
        let sources = work
            .outlines()
            .iter()
            .map(|outline| outline.program.clone().source(Precision::Exact, Schedule::Cpu));
        let programs: Vec<_> = sources.map(|source| (source.name, source.options)).collect();
        groups.entry((programs.len(), programs)).or_default().push((operation, sample));
    }
    Ok(groups.into_values().collect())
}

/// Makes calls in one command, and returns the log's lines. A call that the host cannot make even without us, as when
/// its policy forbids an input, is left out.
fn in_host(host: &Host, device: usize, calls: &[String]) -> Result<Vec<String>, String> {
    // ImageMagick 7.0.10 knows only this spelling, and every release knows it.
    let line = format!("-respect-parenthesis -size {}x{} {} xc: null:", SIZE.0, SIZE.1, calls.join(" "));
    match (host.accelerated(&line, Through::Driver(device)), calls) {
        (Ok(printed), _) => Ok(printed.log),
        (Err(problem), _) if host.plain(&line).is_ok() => Err(problem),
        (Err(problem), []) => Err(problem),
        (Err(problem), [call]) => Ok(vec![format!("{call}, on which {problem}")]),
        _ => Ok(calls
            .chunks(1)
            .map(|call| in_host(host, device, call))
            .collect::<Result<Vec<_>, _>>()?
            .concat()),
    }
}

/// Runs the operations' sample calls in each host, and returns the log's lines.
fn for_hosts(
    arguments: &Arguments,
    operations: &[&'static Descriptor],
    device: usize,
) -> Result<Vec<String>, String> {
    let groups = by_program(operations).map_err(|error| error.to_string())?;
    if groups.is_empty() {
        return Err(format!("{} is only in the pixel API, so it needs --pixels", operations[0].name));
    }
    let found = hosts::find(&arguments.hosts)?;
    found.failures.iter().for_each(|failure| println!("Left out: {failure}"));
    let hosts: Vec<_> = found.hosts.into_iter().filter(Host::is_supported).collect();
    if hosts.is_empty() {
        return Err("no supported ImageMagick was found; name one with --host, or use --pixels".into());
    }
    hosts.iter().for_each(|host| println!("Host: {}, {}", host.name, host.path.display()));
    let layouts = [&COMMON_LAYOUTS[..], if arguments.all_layouts { &RARE_LAYOUTS } else { &[] }].concat();
    let bar = bar(hosts.len() * groups.len());
    let run = |(host, group): (&Host, &Group)| {
        let is_known = |operation: &Descriptor| {
            Version::parse(&host.name).is_some_and(|version| operation.is_in(version))
        };
        let group: Vec<_> = group.iter().filter(|call| is_known(call.0)).collect();
        let mut calls = Vec::new();
        for layout in &layouts {
            let suited = group.iter().filter(|call| call.0.takes_cmyk || !layout.contains("CMYK"));
            calls.extend(suited.map(|call| format!("( gradient:red-blue {layout} {} )", call.1.options)));
        }
        let log = in_host(host, device, &calls)?;
        advance(&bar, group.iter().map(|call| call.1.name).collect::<Vec<_>>().join(", "));
        Ok(log)
    };
    let compilers = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_COMPILERS);
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(compilers).build().map_err(|error| error.to_string())?;
    let tasks = hosts.iter().flat_map(|host| groups.iter().map(move |group| (host, group)));
    let logs: Result<Vec<_>, String> = pool.install(|| tasks.par_bridge().map(run).collect());
    bar.finish_and_clear();
    Ok(logs?.concat())
}

/// Runs the operations' sample calls for the pixel API, and returns lines like the log's. An operation is left out
/// for any format that it does not take.
fn for_pixels(
    executor: &InProcess,
    formats: &[Format],
    operations: &[&Descriptor],
) -> Result<Vec<String>, String> {
    let operations: Vec<_> = operations.iter().copied().filter(|operation| operation.is_exported).collect();
    if operations.is_empty() {
        return Err("the pixel API has none of these operations".into());
    }
    let mut calls = Vec::new();
    for (&format, operation) in
        formats.iter().flat_map(|format| operations.iter().map(move |it| (format, it)))
    {
        let planned = operation
            .samples
            .iter()
            .filter_map(|sample| Some((sample.name, sample.work(shape(format)).ok()?)));
        calls.extend(planned.map(|(sample, work)| (operation.name, sample, work)));
    }
    if calls.is_empty() {
        // Only the integer convolution takes so few formats.
        return Err(format!("{} needs --pixels u8x1", operations[0].name));
    }
    executor::check_driver(executor).map_err(|error| error.to_string())?;
    let bar = bar(calls.len());
    let mut lines = Vec::new();
    for (name, sample, work) in calls {
        let pixels: Vec<u8> = (0..work.input().bytes()).map(|i| (i % 61) as u8).collect();
        let ran = work.finish().and_then(|sequence| {
            executor::run_on_bytes(
                executor,
                &sequence,
                &vec![&pixels[..]; sequence.inputs().len()],
                Default::default(),
            )
        });
        lines.push(match ran {
            Ok((_, report)) => format!("{name} ran {report}"),
            Err(error) => format!("{name} declined: {error}"),
        });
        advance(&bar, sample.into());
    }
    bar.finish_and_clear();
    Ok(lines)
}
