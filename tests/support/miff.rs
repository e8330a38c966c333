//! Reading back what a host made, and the bar that two results must meet.

use std::path::Path;

/// One step of 65535. The file holds floats from 0 to 1, so two samples carry its rounding too.
const STEP: f64 = 1.0 / 65535.0 + f32::EPSILON as f64 / 2.0;

pub struct Picture {
    /// Class, colourspace, type, page, properties and so on.
    header: Vec<String>,
    colormap: Vec<u8>,
    pub samples: Vec<f64>,
}

/// The arguments that write the current image to `stem`, for [`Picture::read`].
pub fn dump(stem: &Path) -> Vec<String> {
    let file = |extension| format!("miff:{}", stem.with_extension(extension).display());
    // The first file has the image as it is. The second has its samples, even those of a palette image.
    let lossless = "+channel -evaluate Multiply 1 +profile * -define quantum:format=floating-point -depth 32 -endian MSB";
    let mut arguments = vec!["-compress".into(), "None".into(), "-write".into(), file("head")];
    arguments.extend(lossless.split(' ').map(String::from));
    arguments.extend(["-write".into(), file("samples")]);
    arguments
}

fn split(path: &Path) -> (String, Vec<u8>) {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let end = bytes.windows(4).position(|window| window == b"\x0c\n:\x1a").expect("a MIFF header");
    (String::from_utf8_lossy(&bytes[..end]).into(), bytes[end + 4..].to_vec())
}

impl Picture {
    pub fn read(stem: &Path) -> Self {
        let (header, body) = split(&stem.with_extension("head"));
        let lasting = |line: &&str| !line.starts_with("date:") && !line.starts_with("Thumb::MTime");
        let samples = split(&stem.with_extension("samples")).1;
        assert!(!samples.is_empty() && samples.len().is_multiple_of(4));
        Self {
            colormap: if header.contains("class=PseudoClass") { body } else { Vec::new() },
            header: header.lines().filter(lasting).map(String::from).collect(),
            samples: samples.as_chunks().0.iter().map(|&bytes| f32::from_be_bytes(bytes).into()).collect(),
        }
    }

    /// How this misses the bar, if it does: the same description, no sample more than a step away
    /// (1e-6 of the value beyond the range), and at least the share `identical` of them the same.
    pub fn fault(&self, expected: &Self, identical: f64) -> Option<String> {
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
        if self.colormap != expected.colormap || self.samples.len() != expected.samples.len() {
            return Some("the colormap, the indexes or the number of samples differ".into());
        }
        let pairs = self.samples.iter().zip(&expected.samples).enumerate();
        let different: Vec<_> = pairs.filter(|(_, (a, b))| a != b && !(a.is_nan() && b.is_nan())).collect();
        let near = |a: f64, b: f64| b.is_finite() && (a - b).abs() <= STEP.max(1e-6 * b.abs());
        let far = different.iter().find(|(_, (a, b))| !near(**a, **b));
        let too_many = different.len() as f64 > (1.0 - identical) * self.samples.len() as f64;
        let (i, (ours, theirs)) = far.or(different.first().filter(|_| too_many))?;
        let (count, all) = (different.len(), self.samples.len());
        Some(format!(
            "{count} of {all} samples differ; number {i} is {} for {}",
            *ours * 65535.0,
            *theirs * 65535.0
        ))
    }
}
