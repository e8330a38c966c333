//! Comparing our result with the host's: its samples, and all else that an operation may change.

use crate::magick::Image;
use crate::magick::abi;
use base::error::Result;
use plans::image::Alpha;
use std::collections::BTreeMap;

/// Under [`Bar::NearlyIdentical`], one sample in so many may be a step away. That is five times stricter than what
/// `docs/settings.md` promises, since another image may have more ties than this one.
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

pub(super) struct Snapshot {
    /// Fields and properties, by name.
    facts: BTreeMap<String, String>,
    samples: Vec<f32>,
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
            ("ICC profile", image.has_embedded_profile(c"icc").to_string()),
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
        let mut samples = Vec::with_capacity(shape.samples());
        image.every_pixel(&shape, |pixel| {
            samples.extend_from_slice(&pixel[..channels]);
            true
        })?;
        Ok(Self {
            facts,
            samples,
            colormap: image.colormap().concat(),
            step: f64::from(image.host.range) / 65535.0,
        })
    }

    /// Whether the samples that differ from those of `source` have more than one value.
    pub fn shows_work_on(&self, source: &Self) -> bool {
        let mut changed = self.samples.iter().zip(&source.samples).filter(|(a, b)| a != b).map(|pair| pair.0);
        changed.next().is_some_and(|first| changed.any(|other| other != first))
    }

    /// How this differs from the host's result, if it misses the bar.
    pub fn difference(&self, theirs: &Self, bar: &Bar<'_>) -> Option<String> {
        let mut names = self.facts.keys().chain(theirs.facts.keys());
        if let Some(name) = names.find(|&name| self.facts.get(name) != theirs.facts.get(name)) {
            return Some(format!("the {name} differs"));
        }
        if let Bar::SameDistribution(source) = bar {
            return [1, 2].into_iter().find_map(|power| {
                let [(a, a_variance), (b, b_variance)] =
                    [self, theirs].map(|result| result.added(source, power));
                let is_close =
                    (a - b).abs() <= STANDARD_ERRORS * (a_variance + b_variance).sqrt() + self.step;
                (!is_close).then(|| format!("moment {power} of the noise is {a:.4} for {b:.4}"))
            });
        }
        // Text and signatures show the sign of a zero.
        let differ = |&(a, b): &(f64, f64)| a.to_bits() != b.to_bits() && !(a.is_nan() && b.is_nan());
        let is_near = |&(a, b): &(f64, f64)| (a - b).abs() <= self.step.max(1e-6 * b.abs());
        if !self
            .colormap
            .iter()
            .copied()
            .zip(theirs.colormap.iter().copied())
            .filter(differ)
            .all(|pair| is_near(&pair))
        {
            return Some("the colormap differs".into());
        }
        let pairs = self.samples.iter().zip(&theirs.samples).map(|(&a, &b)| (f64::from(a), f64::from(b)));
        let different: Vec<_> = pairs.filter(differ).collect();
        let are_too_many = match bar {
            Bar::Identical => !different.is_empty(),
            Bar::NearlyIdentical => different.len() * RARE > self.samples.len(),
            _ => false,
        };
        (are_too_many || !different.iter().all(is_near)).then(|| {
            let steps = different.iter().map(|(a, b)| (a - b).abs() / self.step).fold(0.0, f64::max).ceil();
            format!("{} of {} samples differ, by up to {steps} in 65535", different.len(), self.samples.len())
        })
    }

    /// The mean of a power of what was added to `source`, and the variance of that mean. A palette's index
    /// puts the source's samples out of step, which only widens both.
    fn added(&self, source: &Self, power: i32) -> (f64, f64) {
        let terms = self.samples.iter().zip(&source.samples).map(|(&a, &b)| f64::from(a - b).powi(power));
        let (count, (sum, squares)) =
            (terms.len() as f64, terms.fold((0.0, 0.0), |sums, term| (sums.0 + term, sums.1 + term * term)));
        (sum / count, (squares / count - (sum / count).powi(2)).max(0.0) / count)
    }
}
