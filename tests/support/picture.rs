//! Reading back what a host made, and the bars that two results must meet.
//!
//! No image operation takes part in measuring, since any of them might be one of ours. The host only
//! writes the image twice: as MIFF for its description, and as MPC, which is its pixel cache as it is.

use super::hosts::Host;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// One step of 65535, and room for the rounding of a division by the range.
const STEP: f64 = 1.0 / 65535.0 + f64::EPSILON;

/// How close two results must be. Their descriptions are always the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Bar {
    Identical,
    /// Within a step, and at most one sample in 10,000 differs. `docs/reference/settings.md` promises this much.
    NearlyIdentical,
    /// No sample is more than a step away, or 1e-6 of its value beyond the range.
    WithinAStep,
}

pub struct Picture {
    /// Class, colourspace, type, page, properties and so on.
    header: Vec<String>,
    colormap: Vec<u8>,
    cache: Cache,
}

/// A pixel cache as the host keeps it.
#[derive(PartialEq)]
struct Cache {
    sample_bytes: usize,
    layout: Layout,
    bytes: Vec<u8>,
}

#[derive(PartialEq)]
enum Layout {
    /// ImageMagick 7 keeps each pixel's colours and then its alpha.
    InOrder,
    /// ImageMagick 6 keeps blue, green, red and opacity. Black lies in a plane of its own after them.
    Quartets { pixels: usize, has_black: bool },
}

/// The arguments that write the current image to `stem`, for [`Picture::read`].
pub fn dump(stem: &Path) -> Vec<String> {
    let write = |format| ["-write".into(), format!("{format}:{}", stem.with_extension(format).display())];
    [["-compress".into(), "None".into()], write("miff"), write("mpc")].concat()
}

const FILES: [&str; 3] = ["jpg", "png", "miff"];

/// The arguments that write the files for [`file_fault`], apart from the MIFF of [`dump`].
pub fn files(stem: &Path) -> Vec<String> {
    // ImageMagick 6 fails on some images if it may choose a palette.
    let write =
        |coder, format| ["-write".into(), format!("{coder}:{}", stem.with_extension(format).display())];
    [
        ["-define".into(), "png:exclude-chunks=date,time".into()],
        write("JPEG", FILES[0]),
        write("PNG64", FILES[1]),
    ]
    .concat()
}

/// Which of two results' files differ, if any do. The sign of a NaN is no part of the promise, and a MIFF keeps it.
pub fn file_fault(stems: &[PathBuf; 2], theirs: &Picture) -> Option<String> {
    let has_nan = || theirs.samples().iter().any(|sample| sample.is_nan());
    let differs =
        |format: &&str| read(&stems[0].with_extension(format)) != read(&stems[1].with_extension(format));
    FILES
        .into_iter()
        .filter(differs)
        .find(|&format| !(format == "miff" && has_nan()))
        .map(|format| format!("the {format} file differs"))
}

fn read(path: &Path) -> Vec<u8> {
    std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The header of a MIFF or MPC file, and the file from there on.
fn split(path: &Path) -> (String, BufReader<File>) {
    const END: &[u8] = b"\x0c\n:\x1a";
    let file = File::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let (mut file, mut header) = (BufReader::new(file), Vec::new());
    while !header.ends_with(END) {
        assert!(file.read_until(0x1a, &mut header).unwrap() > 0, "{} has no header", path.display());
    }
    (String::from_utf8_lossy(&header[..header.len() - END.len()]).into(), file)
}

impl Cache {
    fn read(host: &Host, stem: &Path) -> Self {
        let (header, bytes) = (split(&stem.with_extension("mpc")).0, read(&stem.with_extension("cache")));
        let field = |name| header.split_whitespace().find_map(|word| word.strip_prefix(name)).unwrap_or("");
        let number = |name| field(name).parse::<usize>().unwrap();
        let pixels = number("columns=") * number("rows=");
        let sample_bytes = if host.hdri { 4 } else { 2 - usize::from(host.q8) };
        assert!(pixels > 0, "{header}");
        let layout = if host.is7() {
            assert_eq!(bytes.len(), pixels * number("number-channels=") * sample_bytes, "{header}");
            Layout::InOrder
        } else {
            let has_black = field("colorspace=") == "CMYK";
            assert!(bytes.len() >= pixels * (4 + usize::from(has_black)) * sample_bytes, "{header}");
            Layout::Quartets { pixels, has_black }
        };
        Self { sample_bytes, layout, bytes }
    }
}

impl Picture {
    pub fn read(host: &Host, stem: &Path) -> Self {
        let ((header, mut body), mut colormap) = (split(&stem.with_extension("miff")), Vec::new());
        if header.contains("class=PseudoClass") {
            body.read_to_end(&mut colormap).unwrap();
        }
        let lasting = |line: &&str| !line.starts_with("date:") && !line.starts_with("Thumb::MTime");
        let header = header.lines().filter(lasting).map(String::from).collect();
        Self { header, colormap, cache: Cache::read(host, stem) }
    }

    /// Each pixel's colours and then its alpha, with 1 for the full range.
    pub fn samples(&self) -> Vec<f64> {
        let Cache { sample_bytes, layout, bytes } = &self.cache;
        let stored: Vec<f64> = match sample_bytes {
            4 => bytes.as_chunks().0.iter().map(|&sample| f32::from_ne_bytes(sample).into()).collect(),
            2 => bytes.as_chunks().0.iter().map(|&sample| u16::from_ne_bytes(sample).into()).collect(),
            _ => bytes.iter().map(|&sample| f64::from(sample) * 257.0).collect(),
        };
        let ordered: Vec<f64> = match *layout {
            Layout::InOrder => stored,
            Layout::Quartets { pixels, has_black } => {
                let (quartets, blacks) = stored.split_at(4 * pixels);
                // An opacity that is not in use counts too, since `-alpha on` brings it back.
                let pixel = |(i, &[blue, green, red, opacity]): (usize, &[f64; 4])| {
                    let more = [has_black.then(|| blacks[i]), Some(65535.0 - opacity)];
                    [red, green, blue].into_iter().chain(more.into_iter().flatten())
                };
                quartets.as_chunks().0.iter().enumerate().flat_map(pixel).collect()
            }
        };
        ordered.into_iter().map(|sample| sample / 65535.0).collect()
    }

    /// How this misses the bar, if it does.
    pub fn fault(&self, expected: &Self, bar: Bar) -> Option<String> {
        if self.header != expected.header {
            let only = |a: &Self, b: &Self| {
                a.header.iter().filter(|line| !b.header.contains(line)).cloned().collect::<Vec<_>>()
            };
            return Some(format!(
                "we have {:?} where the host has {:?}",
                only(self, expected),
                only(expected, self)
            ));
        }
        // Nearly all results end here, and converting their samples would take a twentieth of the tests' time.
        if self.colormap == expected.colormap && self.cache == expected.cache {
            return None;
        }
        let (ours, theirs) = (self.samples(), expected.samples());
        if self.colormap != expected.colormap || ours.len() != theirs.len() {
            return Some("the colormap, the indexes or the number of samples differ".into());
        }
        // Text and signatures show the sign of a zero.
        let differ = |a: f64, b: f64| a.to_bits() != b.to_bits() && !(a.is_nan() && b.is_nan());
        let pairs = ours.iter().zip(&theirs).enumerate();
        let different: Vec<_> = pairs.filter(|(_, (a, b))| differ(**a, **b)).collect();
        let near = |a: f64, b: f64| b.is_finite() && (a - b).abs() <= STEP.max(1e-6 * b.abs());
        let far = different.iter().find(|(_, (a, b))| !near(**a, **b));
        let too_many = match bar {
            Bar::Identical => true,
            Bar::NearlyIdentical => different.len() * 10_000 > ours.len(),
            Bar::WithinAStep => false,
        };
        let (count, all) = (different.len(), ours.len());
        let (i, (ours, theirs)) = far.or(different.first().filter(|_| too_many))?;
        Some(format!(
            "{count} of {all} samples differ; number {i} is {} for {}",
            *ours * 65535.0,
            *theirs * 65535.0
        ))
    }
}
