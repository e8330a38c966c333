//! Every program that a plan can ask for on the CPU schedule. The built-in device has exactly these, so a new program,
//! or a new choice of an old one, needs a line here.

use super::colour::Mixture;
use super::*;
use crate::image::{Alpha, Format, Sample};
use crate::program::Program;
use base::Source;
use base::settings::{Precision, Schedule};

const BOTH: [bool; 2] = [false, true];

/// One program, and the format of the images that it is for.
pub struct Listed {
    pub source: Source,
    pub format: Format,
}

/// Gray, RGB and CMYK, each without and with alpha, and then ImageMagick 6's two layouts.
fn layouts(sample: Sample, range: u32) -> Vec<Format> {
    let plain = [(1, false), (2, true), (3, false), (4, true), (4, false), (5, true)];
    let plain = plain.map(|(channels, alpha)| Format::new(sample, range, channels, alpha));
    let of_imagemagick_6 =
        [plain[3], plain[5]].map(|format| Format { bgr: true, alpha: Alpha::Opacity, ..format });
    [&plain[..], &of_imagemagick_6].concat()
}

/// These are the only programs that can follow a host whose arithmetic is fused, so they are also built that way.
fn convolutions_and_resizes(format: &Format) -> Vec<Program> {
    let ways = [(false, false), (true, false), (false, true)];
    let convolutions =
        ways.map(|(carries, has_long_reach)| convolution::plan::program(format, carries, has_long_reach));
    // A resize that keeps a host's palette takes the index for one more channel.
    let with_index = Format { channels: format.channels + usize::from(format.range != 1), ..*format };
    [&convolutions[..], &[format, &with_index].map(resample::resize::plan::program)].concat()
}

/// The other programs that both hosts and the pixel API need. The pixel API behaves as the newest ImageMagick 7 does.
fn for_hosts_and_pixel_api(format: &Format) -> Vec<Program> {
    let mut programs = vec![
        colour::program(format),
        tone::program(format),
        moving::program(format),
        noise::add::program(format),
        moving::reformat::program(),
        convolution::rotational_blur::program(format),
        noise::strips::program(format),
        convolution::local_contrast::program(format, false),
    ];
    programs.extend(BOTH.map(|is_opaque| composite::program(format, [false, true, is_opaque, false])));
    programs.extend(
        (format.sample == Sample::U8 && format.channels == 1)
            .then(|| convolution::rectangle::program(format)),
    );
    programs
}

/// The programs that the pixel API never asks for.
fn for_hosts_only(format: &Format) -> Vec<Program> {
    use Mixture::*;
    let mut programs = vec![
        resample::distort::plan::program(format),
        noise::enhance::program(format),
        noise::guided::program(format),
        convolution::local_contrast::program(format, true),
        tone::curve::program(format),
        tone::mapping::program(format),
        morphology::extremes::program(format),
        morphology::ranks::program(format),
        morphology::sums::program(format),
        morphology::threshold::program(format),
    ];
    let mixtures = [Colorize, Matrix, Flatten, Threshold, NegateGrays];
    programs.extend(mixtures.map(|mixture| colour::mixing::program(format, mixture)));
    for choice in BOTH {
        programs.push(colour::colorspace::program(format, choice));
        programs.extend((format.colours < 4).then(|| colour::hald::program(format, choice)));
        programs.extend(
            BOTH.map(|copies_alpha| composite::program(format, [format.bgr, false, choice, copies_alpha])),
        );
    }
    programs
}

/// All of them, in exact precision and each once.
pub fn all() -> Vec<Listed> {
    let types =
        [(Sample::U16, 65535), (Sample::F32, 65535), (Sample::U8, 255), (Sample::F32, 255), (Sample::F32, 1)];
    let mut listed: Vec<Listed> = Vec::new();
    let mut add = |format: Format, programs: Vec<Program>| {
        for source in programs.into_iter().map(|program| program.source(Precision::Exact, Schedule::Cpu)) {
            if !listed.iter().any(|earlier| {
                (earlier.source.name, &earlier.source.options) == (source.name, &source.options)
            }) {
                listed.push(Listed { source, format });
            }
        }
    };
    for format in types.into_iter().flat_map(|(sample, range)| layouts(sample, range)) {
        add(format, [convolutions_and_resizes(&format), for_hosts_and_pixel_api(&format)].concat());
        // Only the pixel API has floats from 0 to 1.
        if format.range != 1 {
            let fused = Format { fused: true, ..format };
            add(format, for_hosts_only(&format));
            add(fused, convolutions_and_resizes(&fused));
        }
    }
    listed
}
