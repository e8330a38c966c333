//! `FunctionImage`: a polynomial, sinusoid, arcsine or arctangent of each sample.
//!
//! Whole-number samples go through a table, which is made with the C library's functions, as the
//! host's results are. Floats are computed on the device.

use super::lookup::Lookup;
use crate::cost::Cost;
use crate::image::{Alpha, Channels, Format, Sample, Shape};
use crate::operation::{Draft, Outline};
use crate::per_pixel::{Formula, PerPixel, Pixels};
use crate::program::Program;
use crate::tables::{Bins, Tables};
use base::error::{Reason, Result, ensure, finite};
use base::limits::{MAX_CHANNELS, MAX_FUNCTION_PARAMETERS};
use serde::{Deserialize, Serialize};
use std::f64::consts::{PI, TAU};

kernel_enum! {
    /// Each curve, with its parameters. Those that are left out have ImageMagick's defaults.
    pub enum Curve {
        /// Coefficients, highest power first.
        Polynomial,
        /// Frequency, phase in degrees, amplitude, bias.
        Sinusoid,
        /// Width, centre, range, bias.
        Arcsin,
        /// Slope, centre, range, bias.
        Arctan,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    curve: Curve,
    /// The parameters, with whatever does not depend on the sample worked out.
    terms: Vec<f64>,
    /// The function of every possible sample, if those are whole numbers.
    lookup: Option<Lookup>,
}

/// Refuses more parameters than the limit. Call it before they are read.
pub fn check_count(count: usize) -> Result<()> {
    if count > MAX_FUNCTION_PARAMETERS {
        return Err(Reason::TooManyParameters.with(&[&MAX_FUNCTION_PARAMETERS]));
    }
    Ok(())
}

fn is_tabulated(format: &Format) -> bool {
    format.sample != Sample::F32
}

/// The channel that holds opacity, if there is one to change. The function applies to its alpha.
fn inverted(format: &Format) -> Channels {
    if format.alpha == Alpha::Opacity { format.alpha_channel() & format.update } else { 0 }
}

impl Function {
    pub fn draft(shape: Shape, curve: Curve, parameters: &[f64]) -> Result<Draft<PerPixel<Self>>> {
        check_count(parameters.len())?;
        parameters.iter().try_for_each(|&value| finite("a value in parameters", value).map(drop))?;
        let defaults = if curve == Curve::Sinusoid { [1.0, 0.0, 0.5, 0.5] } else { [1.0, 0.5, 1.0, 0.5] };
        let [first, second, range, bias] = [0, 1, 2, 3].map(|i| *parameters.get(i).unwrap_or(&defaults[i]));
        let format = shape.format;
        let terms = match curve {
            Curve::Polynomial => parameters.to_vec(),
            Curve::Sinusoid => vec![first * (1.0 / f64::from(format.range)), second / 360.0, range, bias],
            Curve::Arcsin => {
                let (low, high) = (bias - range / 2.0, bias + range / 2.0);
                vec![2.0 * format.reciprocal(first), second, range / PI, bias, low, high]
            }
            Curve::Arctan => vec![PI * first, second, range / PI, bias],
        };
        let mut plan = PerPixel { shape, formula: Self { curve, terms, lookup: None } };
        Ok(Draft::new(Outline::of(&plan), move || {
            plan.formula.lookup = is_tabulated(&format).then(|| plan.formula.tabulate(&format));
            Ok(plan)
        }))
    }

    /// The function of a sample, before it is stored. This is the host's `ApplyFunction`.
    fn at(&self, value: f64, range: f64) -> f64 {
        let (scale, terms) = (1.0 / range, &self.terms);
        let centred = || terms[0] * (scale * value - terms[1]);
        range
            * match self.curve {
                Curve::Polynomial => terms.iter().fold(0.0, |sum, term| sum * scale * value + term),
                Curve::Sinusoid => terms[2] * (TAU * (terms[0] * value + terms[1])).sin() + terms[3],
                Curve::Arcsin if centred() <= -1.0 => terms[4],
                Curve::Arcsin if centred() >= 1.0 => terms[5],
                Curve::Arcsin => terms[2] * centred().asin() + terms[3],
                Curve::Arctan => terms[2] * centred().atan() + terms[3],
            }
    }

    fn tabulate(&self, format: &Format) -> Lookup {
        let range = f64::from(format.range);
        let mut lookup = Lookup { tables: Tables::new(Bins::new(*format)), channels: [None; MAX_CHANNELS] };
        let plain = lookup.tables.add((0..=format.range).map(|sample| self.at(sample.into(), range)));
        let opacity = |alpha: u32| range - format.stored(self.at(alpha.into(), range));
        for c in (0..format.channels).filter(|c| format.update >> c & 1 != 0) {
            lookup.channels[c] = Some(match inverted(format) >> c & 1 != 0 {
                true => lookup.tables.add((0..=format.range).rev().map(opacity)),
                false => plain,
            });
        }
        lookup
    }
}

impl Formula for Function {
    fn validate(&self, format: &Format) -> Result<()> {
        let counts = match self.curve {
            Curve::Polynomial => 0..=MAX_FUNCTION_PARAMETERS,
            Curve::Sinusoid | Curve::Arctan => 4..=4,
            Curve::Arcsin => 6..=6,
        };
        ensure(counts.contains(&self.terms.len()), "the function has the wrong number of terms")?;
        ensure(self.lookup.is_some() == is_tabulated(format), "whole numbers, and only those, need a table")?;
        self.lookup.iter().try_for_each(|lookup| lookup.validate(format))
    }

    fn program(&self, format: &Format) -> Program {
        super::program(format)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let (format, terms) = (&shape.format, self.terms.len() as f64);
        let (host, cpu, gpu) = match self.curve {
            Curve::Polynomial => (2.0 + 0.7 * terms, 1.6 + 0.2 * terms, 0.005 + 0.0003 * terms),
            _ => (13.5, 6.0, 0.01),
        };
        let theirs = Cost::of(shape.pixels() * format.update.count_ones() as usize, host, 0.0, 0.0);
        if is_tabulated(format) {
            let table = Cost::of(format.range as usize, 0.0, host, host);
            return theirs + table + Cost::of(shape.samples(), 0.0, 1.0, 0.005);
        }
        theirs + Cost::of(shape.samples(), 0.0, cpu, gpu)
    }

    fn record<'a>(&'a self, pixels: Pixels<'_, 'a>) {
        if let Some(lookup) = &self.lookup {
            return lookup.record(pixels);
        }
        let (terms, count) = (pixels.band.reals(&self.terms), self.terms.len() as i32);
        pixels.launch_for_samples(
            c"function",
            &[&inverted(pixels.format), &(self.curve as i32), &terms, &count],
        );
    }
}
