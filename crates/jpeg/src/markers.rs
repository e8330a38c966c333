//! Writing the segments that describe a frame and a scan, in libjpeg's order and form.

use crate::frame::{Frame, Scan, ZIGZAG};
use crate::huffman::{Table, Tables};

/// Each of these follows a byte of 0xFF.
pub(crate) const START_OF_IMAGE: u8 = 0xd8;
pub(crate) const END_OF_IMAGE: u8 = 0xd9;
pub(crate) const FIRST_RESTART: u8 = 0xd0;
const BASELINE_FRAME: u8 = 0xc0;
const EXTENDED_FRAME: u8 = 0xc1;
const PROGRESSIVE_FRAME: u8 = 0xc2;
const HUFFMAN_TABLE: u8 = 0xc4;
const START_OF_SCAN: u8 = 0xda;
const QUANTIZER: u8 = 0xdb;

fn segment(file: &mut Vec<u8>, marker: u8, body: &[u8]) {
    file.extend([0xff, marker]);
    file.extend((body.len() as u16 + 2).to_be_bytes());
    file.extend(body);
}

/// Writes each quantizer that is used, and then the frame's header.
pub(crate) fn write_frame(file: &mut Vec<u8>, frame: &Frame, is_progressive: bool) {
    let (mut is_written, mut has_large_steps) = ([false; 4], false);
    for number in frame.components.iter().map(|component| component.quantizer) {
        if !std::mem::replace(&mut is_written[number], true) {
            let steps = ZIGZAG.map(|place| frame.quantizers[number][usize::from(place)]);
            let is_large = steps.iter().any(|&step| step > 255);
            let mut body = vec![u8::from(is_large) << 4 | number as u8];
            body.extend(
                steps.iter().flat_map(|step| step.to_be_bytes().into_iter().skip(usize::from(!is_large))),
            );
            segment(file, QUANTIZER, &body);
            has_large_steps |= is_large;
        }
    }
    let mut body = vec![8];
    body.extend([frame.height, frame.width].into_iter().flat_map(|side| (side as u16).to_be_bytes()));
    body.push(frame.components.len() as u8);
    for component in &frame.components {
        let (across, down) = component.sampling;
        body.extend([component.id, (across << 4 | down) as u8, component.quantizer as u8]);
    }
    let sequential = if has_large_steps { EXTENDED_FRAME } else { BASELINE_FRAME };
    segment(file, if is_progressive { PROGRESSIVE_FRAME } else { sequential }, &body);
}

impl Scan {
    /// The DC of a refining scan is a bare bit, with no code.
    pub(crate) fn codes_dc(&self) -> bool {
        self.coefficients.start == 0 && !self.refines
    }

    pub(crate) fn codes_ac(&self) -> bool {
        self.coefficients.end > 1
    }
}

/// Writes each Huffman table that the scan uses.
pub(crate) fn write_tables(file: &mut Vec<u8>, frame: &Frame, scan: &Scan, tables: &Tables) {
    let mut written = Vec::new();
    let mut write = |name: usize, table: &Table| {
        if !written.contains(&name) {
            written.push(name);
            segment(file, HUFFMAN_TABLE, &[&[name as u8], &table.counts[..], &table.symbols].concat());
        }
    };
    for component in scan.components.iter().map(|&i| frame.components[i]) {
        if scan.codes_dc() {
            write(component.dc_table, &tables.dc[component.dc_table]);
        }
        if scan.codes_ac() {
            write(0x10 | component.ac_table, &tables.ac[component.ac_table]);
        }
    }
}

pub(crate) fn write_scan(file: &mut Vec<u8>, frame: &Frame, scan: &Scan) {
    let mut body = vec![scan.components.len() as u8];
    for component in scan.components.iter().map(|&i| frame.components[i]) {
        let dc = if scan.codes_dc() { component.dc_table } else { 0 };
        let ac = if scan.codes_ac() { component.ac_table } else { 0 };
        body.extend([component.id, (dc << 4 | ac) as u8]);
    }
    let earlier_shift = if scan.refines { scan.shift + 1 } else { 0 };
    body.extend([
        scan.coefficients.start as u8,
        scan.coefficients.end as u8 - 1,
        (earlier_shift << 4 | scan.shift) as u8,
    ]);
    segment(file, START_OF_SCAN, &body);
}
