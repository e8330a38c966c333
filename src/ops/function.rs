//! Function: a polynomial, sinusoid, arcsine or arctangent of each sample.
//!
//! Whole-number samples go through a table, made with the C library's functions as the host's
//! results are. Floats are computed on the device.

use super::colour::lookup::{Bins, Lookup};
use super::colour::{self, stored};
use crate::engine::{Band, Cost, Grid, Operation, Program};
use crate::error::{Error, Result, finite};
use crate::image::{Alpha, Channels, Sample, Shape};
use crate::limits::MAX_FUNCTION_PARAMETERS;
use std::f64::consts::{PI, TAU};
use std::sync::OnceLock;

/// Each with its parameters. Those left out have ImageMagick's defaults. The numbers are those of
/// `kernels/function.cl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Coefficients, highest power first.
    Polynomial = 0,
    /// Frequency, phase in degrees, amplitude, bias.
    Sinusoid = 1,
    /// Width, centre, range, bias.
    Arcsin = 2,
    /// Slope, centre, range, bias.
    Arctan = 3,
}

pub struct Function {
    shape: Shape,
    kind: Kind,
    /// The parameters, with whatever does not depend on the sample worked out.
    terms: Vec<f64>,
    lookup: OnceLock<Lookup>,
}

/// Refuses more parameters than the limit, before they are read.
pub fn check_count(count: usize) -> Result<()> {
    if count > MAX_FUNCTION_PARAMETERS {
        return Err(Error::unsupported(format!("there are over {MAX_FUNCTION_PARAMETERS} parameters")));
    }
    Ok(())
}

impl Function {
    pub fn new(shape: Shape, kind: Kind, parameters: &[f64]) -> Result<Self> {
        check_count(parameters.len())?;
        parameters.iter().try_for_each(|&value| finite("a value in parameters", value).map(drop))?;
        let defaults = if kind == Kind::Sinusoid { [1.0, 0.0, 0.5, 0.5] } else { [1.0, 0.5, 1.0, 0.5] };
        let [first, second, range, bias] = [0, 1, 2, 3].map(|i| *parameters.get(i).unwrap_or(&defaults[i]));
        let format = &shape.format;
        let terms = match kind {
            Kind::Polynomial => parameters.to_vec(),
            Kind::Sinusoid => vec![first * (1.0 / f64::from(format.range)), second / 360.0, range, bias],
            Kind::Arcsin => {
                vec![
                    2.0 * format.reciprocal(first),
                    second,
                    range / PI,
                    bias,
                    bias - range / 2.0,
                    bias + range / 2.0,
                ]
            }
            Kind::Arctan => vec![PI * first, second, range / PI, bias],
        };
        Ok(Self { shape, kind, terms, lookup: OnceLock::new() })
    }

    /// The function of a sample, before it is stored.
    fn at(&self, value: f64) -> f64 {
        let (range, terms) = (f64::from(self.shape.format.range), &self.terms);
        let scale = 1.0 / range;
        let centred = || terms[0] * (scale * value - terms[1]);
        range
            * match self.kind {
                Kind::Polynomial => terms.iter().fold(0.0, |sum, term| sum * scale * value + term),
                Kind::Sinusoid => terms[2] * (TAU * (terms[0] * value + terms[1])).sin() + terms[3],
                Kind::Arcsin if centred() <= -1.0 => terms[4],
                Kind::Arcsin if centred() >= 1.0 => terms[5],
                Kind::Arcsin => terms[2] * centred().asin() + terms[3],
                Kind::Arctan => terms[2] * centred().atan() + terms[3],
            }
    }

    /// The channel that holds opacity, if any. The function applies to its alpha.
    fn inverted(&self) -> Channels {
        let format = &self.shape.format;
        if format.alpha == Alpha::Opacity { format.alpha_channel() & format.update } else { 0 }
    }

    fn is_tabulated(&self) -> bool {
        self.shape.format.sample != Sample::F32
    }

    fn tabulate(&self) -> Lookup {
        let format = self.shape.format;
        let mut lookup = Lookup::new(Bins::new(format));
        let plain = lookup.add((0..=format.range).map(|sample| self.at(sample.into())));
        let opacity = |alpha: u32| f64::from(format.range) - stored(&format, self.at(alpha.into()));
        for c in (0..format.channels).filter(|c| format.update >> c & 1 != 0) {
            let inverted = self.inverted() >> c & 1 != 0;
            let table = if inverted { lookup.add((0..=format.range).rev().map(opacity)) } else { plain };
            lookup.assign(c, table);
        }
        lookup
    }
}

impl Operation for Function {
    fn output(&self) -> Shape {
        self.shape
    }

    fn program(&self) -> Program {
        colour::program(&self.shape.format)
    }

    fn cost(&self) -> Cost {
        let (format, terms) = (&self.shape.format, self.terms.len() as f64);
        let (host, cpu, gpu) = match self.kind {
            Kind::Polynomial => (2.0 + 0.7 * terms, 1.6 + 0.2 * terms, 0.005 + 0.0003 * terms),
            _ => (13.5, 6.0, 0.01),
        };
        let theirs = Cost::of(self.shape.pixels() * format.update.count_ones() as usize, host, 0.0, 0.0);
        match self.is_tabulated() {
            true => {
                let table = Cost::of(format.range as usize, 0.0, host, host);
                theirs + table + Cost::of(self.shape.samples(), 0.0, 1.0, 0.005)
            }
            false => theirs + Cost::of(self.shape.samples(), 0.0, cpu, gpu),
        }
    }

    fn enqueue<'a>(&'a self, band: &Band<'a>) -> Result<()> {
        if self.is_tabulated() {
            return self.lookup.get_or_init(|| self.tabulate()).enqueue(band);
        }
        let format = &self.shape.format;
        band.launch(
            c"function",
            Grid::Each(self.shape.width * format.channels, band.rows.len()),
            &[
                &band.sources[0],
                &band.target,
                &band.rows,
                &format.update,
                &self.inverted(),
                &(self.kind as i32),
                &band.reals(&self.terms)?,
                &(self.terms.len() as i32),
            ],
        )
    }
}
