//! Comparing our result with the host's: its samples, and all else that an operation may change.

use crate::magick::Image;
use crate::magick::abi;
use base::error::Result;
use plans::image::{Alpha, Shape};
use std::collections::BTreeMap;

/// Under [`Bar::NearlyIdentical`], one sample in so many may be a step away. That is five times stricter than what
/// `docs/reference/settings.md` promises, since another image may have more ties than this one.
const RARE: usize = 50_000;

/// Two means of the same noise are never so many standard errors apart.
const STANDARD_ERRORS: f64 = 12.0;

pub(super) enum Bar<'a> {
    Identical,
    /// For a formula whose last bit may be the C library's.
    NearlyIdentical,
    WithinAStep,
    /// What was added to this image has the same mean and the same spread.
    SameDistribution(&'a Snapshot),
}

/// An image's fields and samples, ready to be compared. It must not outlive the image.
pub(super) struct Snapshot {
    /// Fields and properties, by name.
    facts: BTreeMap<String, String>,
    /// Its samples are read when they are needed. Copies would be most of the memory that a check takes.
    image: Image,
    shape: Shape,
    /// The leading samples of each pixel that count.
    channels: usize,
    colormap: Vec<f64>,
    /// One step of 65535, in the host's units.
    step: f64,
}

impl Snapshot {
    /// With `skips_unused`, an opacity that is not in use is left out. Otherwise it counts: `-alpha on` brings it back.
    pub fn of(image: &Image, skips_unused: bool) -> Result<Self> {
        let shape = image.stored_shape()?;
        let fields = [
            ("size", format!("{:?}", image.size())),
            ("layout", format!("{} channels, {:?}", shape.format.channels, shape.format.alpha)),
            ("class", image.get(abi::STORAGE_CLASS).to_string()),
            ("colourspace", image.get(abi::COLORSPACE).to_string()),
            ("type", image.get(abi::TYPE).to_string()),
            ("intensity method", image.get(abi::INTENSITY).to_string()),
            ("depth", image.get(abi::DEPTH).to_string()),
            ("gamma", image.get(abi::GAMMA).to_string()),
            ("rendering intent", image.get(abi::RENDERING_INTENT).to_string()),
            ("ICC profile", image.has_attachment(c"icc").to_string()),
            ("page", format!("{:?}", image.get(abi::PAGE))),
            ("orientation", image.get(abi::ORIENTATION).to_string()),
            ("virtual pixel method", image.virtual_pixel_method().to_string()),
            ("deskew angle", format!("{:?}", image.artifact(c"deskew:angle"))),
            ("colormap's length", image.colormap().len().to_string()),
        ];
        let properties = image.properties().into_iter().filter(|property| !property.0.starts_with("date:"));
        let facts = fields.into_iter().map(|(name, value)| (name.into(), value)).chain(properties).collect();
        let channels =
            shape.format.channels - usize::from(skips_unused && shape.format.alpha == Alpha::Unused);
        Ok(Self {
            facts,
            image: image.clone(),
            shape,
            channels,
            colormap: image.colormap().concat(),
            step: f64::from(image.host.range) / 65535.0,
        })
    }

    /// Shows `visit` each sample beside the one at the same place in `other`, a row at a time.
    fn beside(&self, other: &Self, mut visit: impl FnMut(f32, f32)) -> Result<()> {
        let mut rows = [Vec::new(), Vec::new()];
        for y in 0..self.shape.height.min(other.shape.height) {
            for (snapshot, row) in [self, other].into_iter().zip(&mut rows) {
                snapshot.image.read_row(&snapshot.shape, y, snapshot.channels, row)?;
            }
            rows[0].iter().zip(&rows[1]).for_each(|(&a, &b)| visit(a, b));
        }
        Ok(())
    }

    /// Whether the operation has visibly worked on `source`: the samples that it changed have at least two different
    /// values. A result that is unchanged, or all black, would come out of a wrong formula too.
    pub fn shows_work_on(&self, source: &Self) -> Result<bool> {
        let (mut first, mut has_more) = (None, false);
        self.beside(source, |own, old| has_more |= own != old && *first.get_or_insert(own) != own)?;
        Ok(has_more)
    }

    /// How this differs from the host's result, if it misses the bar.
    pub fn difference(&self, theirs: &Self, bar: &Bar<'_>) -> Result<Option<String>> {
        let mut names = self.facts.keys().chain(theirs.facts.keys());
        if let Some(name) = names.find(|&name| self.facts.get(name) != theirs.facts.get(name)) {
            return Ok(Some(format!("the {name} differs")));
        }
        if let Bar::SameDistribution(source) = bar {
            let mut moments = [1, 2].into_iter().zip(self.added(source)?).zip(theirs.added(source)?);
            return Ok(moments.find_map(|((power, (a, a_variance)), (b, b_variance))| {
                let allowed = 0.0..=STANDARD_ERRORS * (a_variance + b_variance).sqrt() + self.step;
                (!allowed.contains(&(a - b).abs()))
                    .then(|| format!("moment {power} of the noise is {a:.4} for {b:.4}"))
            }));
        }
        // Bits are compared, since a text file or an image's signature would show the difference between 0 and -0.
        let differ = |a: f64, b: f64| a.to_bits() != b.to_bits() && !(a.is_nan() && b.is_nan());
        let is_near = |a: f64, b: f64| (a - b).abs() <= self.step.max(1e-6 * b.abs());
        if self.colormap.iter().zip(&theirs.colormap).any(|(&a, &b)| differ(a, b) && !is_near(a, b)) {
            return Ok(Some("the colormap differs".into()));
        }
        let (mut different, mut are_near, mut farthest) = (0, true, 0.0f64);
        self.beside(theirs, |a, b| {
            let (a, b) = (f64::from(a), f64::from(b));
            if differ(a, b) {
                (different, are_near, farthest) =
                    (different + 1, are_near && is_near(a, b), farthest.max((a - b).abs()));
            }
        })?;
        let all = self.shape.pixels() * self.channels;
        let are_too_many = match bar {
            Bar::Identical => different > 0,
            Bar::NearlyIdentical => different * RARE > all,
            _ => false,
        };
        let steps = (farthest / self.step).ceil();
        Ok((are_too_many || !are_near)
            .then(|| format!("{different} of {all} samples differ, by up to {steps} in 65535")))
    }

    /// For what was added to `source` and for its square: the mean, and the variance of that mean. If the source has a
    /// palette's index, its samples do not line up with ours, which only widens both.
    fn added(&self, source: &Self) -> Result<[(f64, f64); 2]> {
        let (mut count, mut sums) = (0.0, [0.0; 3]);
        self.beside(source, |own, old| {
            let term = f64::from(own - old);
            (count, sums) = (count + 1.0, [sums[0] + term, sums[1] + term.powi(2), sums[2] + term.powi(4)]);
        })?;
        let means = sums.map(|sum| sum / count);
        Ok([0, 1].map(|i| (means[i], (means[i + 1] - means[i].powi(2)).max(0.0) / count)))
    }
}
