//! The plan: the passes, with their weights.

use super::axis::{Axis, Table};
use super::blocks::Blocks;
use super::filter::{Curve, Filter, Tuned, Tuning};
use super::passes::{Passes, Sizes};
use crate::argument::{Arg, Arguments, Memory};
use crate::band::{Band, Grid};
use crate::cost::Cost;
use crate::image::{Format, Shape};
use crate::operation::{Draft, Operation, Outline};
use crate::ops::moving::Remap;
use crate::program::Program;
use base::error::Result;
use base::settings::Schedule;
use serde::{Deserialize, Serialize};
use std::ops::Range;

const HOST_SERIAL_SHARE: f64 = 0.2;

pub(in crate::ops) fn program(format: &Format) -> Program {
    Program::new(
        "resize",
        &[
            kernel!("shared/vector.cl"),
            kernel!("resample/resize.cl"),
            kernel!("resample/resize_packed.cl"),
            kernel!("resample/resize_rows.cl"),
        ],
        format,
    )
    .fused_as(format)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resize {
    /// The size of the image that is read. It is smaller than the passes' own if it stands for an enlargement of itself.
    source: [usize; 2],
    passes: Passes,
    /// The weights across, and those down.
    tables: [Table; 2],
}

impl Resize {
    /// Resizes as the newest ImageMagick 7 does. With no filter it chooses one, and an unchanged size
    /// is then a copy.
    pub fn to_size(input: Shape, width: usize, height: usize, filter: Option<Filter>) -> Result<Draft<Self>> {
        let sizes = Sizes::new(input, width, height)?;
        let copies = filter.is_none() && sizes.are_equal();
        let filter = if copies { Filter::Point } else { filter.unwrap_or(sizes.default_filter(false)) };
        let curve = Tuned::new(filter, &Tuning::default())?;
        let format = if copies { Format { update: 0, weighted: 0, ..input.format } } else { input.format };
        Ok(Self::draft(Passes::new(sizes, curve.reach())?.with_format(format), Box::new(curve)))
    }

    /// `curve` may be the host's own filter. It is used up in making the tables, and is not in the plan.
    pub fn draft(passes: Passes, curve: Box<dyn Curve>) -> Draft<Self> {
        Self::draft_after(None, passes, curve)
    }

    /// The same for the result of a `sampling` that [only repeats pixels](Remap::only_repeats). That result is never
    /// made: the passes read each repeated pixel from the sampling's own source.
    pub fn draft_after(sampling: Option<Remap>, passes: Passes, curve: Box<dyn Curve>) -> Draft<Self> {
        let (format, axes) = (passes.output.format, [passes.across, passes.down]);
        let Shape { width, height, .. } = sampling.as_ref().map_or(passes.input(), |it| it.inputs()[0]);
        let input = Shape { width, height, format };
        let host = sampling.as_ref().map_or(0.0, |it| it.cost().host);
        let outline = Outline {
            inputs: vec![input],
            given: vec![input],
            is_plain: false,
            works_in_place: false,
            output: passes.output,
            program: program(&format),
            cost: passes.cost() + Cost::of(1, host, 0.0, 0.0),
            host_serial_share: HOST_SERIAL_SHARE,
            is_repeated: false,
            tolerates_fast: passes.tolerate_fast(axes.map(|axis| axis.likely_gain(&*curve, &format))),
        };
        Draft::new(outline, move || {
            let table = |axis: &Axis| axis.table(&*curve, &format);
            let mut tables = [table(&axes[0])?, table(&axes[1])?];
            for (table, places) in tables.iter_mut().zip(sampling.iter().flat_map(Remap::places)) {
                table.places.clone_from(places);
            }
            Ok(Self { source: [width, height], passes, tables })
        })
    }

    /// The sizes for the kernel that does both passes, where it applies.
    fn blocks(&self, schedule: Schedule) -> Option<Blocks> {
        let Format { update, weighted, channels, .. } = self.passes.output.format;
        let alike = weighted == 0 || weighted == update & !(1 << (channels - 1));
        Blocks::new(&self.passes).filter(|_| schedule == Schedule::Cpu && alike)
    }
}

/// The kernels' `TABLE` arguments.
struct Uploaded([Memory; 3]);

impl Arg for Uploaded {
    fn set(&self, arguments: &mut Arguments) {
        self.0.iter().for_each(|memory| memory.set(arguments));
    }
}

impl Operation for Resize {
    fn inputs(&self) -> Vec<Shape> {
        vec![Shape { width: self.source[0], height: self.source[1], ..self.passes.output }]
    }

    fn output(&self) -> Shape {
        self.passes.output
    }

    fn validate(&self) -> Result<()> {
        self.passes.validate()?;
        self.passes.across.check(&self.tables[0], self.source[0])?;
        self.passes.down.check(&self.tables[1], self.source[1])
    }

    fn program(&self) -> Program {
        program(&self.passes.output.format)
    }

    fn cost(&self) -> Cost {
        self.passes.cost()
    }

    fn host_serial_share(&self) -> f64 {
        HOST_SERIAL_SHARE
    }

    fn record<'a>(&'a self, band: &Band<'a>) {
        let upload = |table: &'a Table| {
            Uploaded([band.table(&table.spans), band.reals(&table.weights), band.table(&table.places)])
        };
        let [across, down] = self.tables.each_ref().map(upload);
        let (source, target, rows) = (&band.sources[0], &band.target, &band.rows);
        let Passes { output: Shape { ref format, .. }, across_first, .. } = self.passes;
        if let Some(blocks) = self.blocks(band.device.schedule) {
            let (workers, scratch) = band.workers(blocks.bytes);
            let [layout, places] = blocks.arguments(across_first);
            return band.launch(
                c"resize_rows",
                workers,
                &[source, target, rows, format, &across, &down, &scratch, &layout, &places],
            );
        }
        let middle_rows = if across_first { self.source_rows(0, rows.clone()) } else { rows.clone() };
        let middle = band.scratch_image(&self.passes.between(self.inputs()[0]), &middle_rows);
        for (from, to, rows, vertical) in
            [(source, &middle, &middle_rows, !across_first), (&middle, target, rows, across_first)]
        {
            let table = if vertical { &down } else { &across };
            let grid = Grid::Each(to.width, rows.len());
            band.launch(c"resize_pass", grid, &[from, to, rows, format, table, &i32::from(vertical)]);
        }
    }

    fn source_rows(&self, _: usize, rows: Range<usize>) -> Range<usize> {
        self.tables[1].places_of(self.passes.down.read_by(rows))
    }

    /// A band should read at least two windows' worth of source rows.
    fn least_band_rows(&self) -> usize {
        let down = &self.passes.down;
        (2 * down.most_taps() * down.to).div_ceil(down.from)
    }

    fn tolerates_fast(&self) -> bool {
        self.passes.tolerate_fast(self.tables.each_ref().map(|table| table.gain))
    }
}
