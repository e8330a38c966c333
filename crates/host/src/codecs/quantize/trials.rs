//! The self-checks. Each [`Topic`] has a few *trials*: calls on tiny images, which are made with the host's code and with ours.
//! It passes if some choice among its behaviours gives the host's results in all of them, and that choice is then the host's.
//! The first check of a dither runs the host's own, and so takes its table of 128 MiB once.

use super::behaviours::{Behaviour, Behaviours};
use super::call::{Call, Operations, PALETTE_ALPHA};
use super::outer::Unfolding;
use super::steps::Steps;
use crate::codecs::trial::{byte, random};
use crate::magick::abi::{self, Code};
use crate::magick::{Image, Options, Owned};
use crate::self_check;
use base::error::{Reason, Result, decline_if};
use quantize::Method;

const YUV: Code = Code::new("YUVColorspace", 11, 32);

/// The width is a power of two, for which releases take different curves.
const SIZE: (usize, usize) = (32, 19);

/// A part of the quantizer that a call may depend on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Topic {
    Tree,
    /// Images that are gray, or have a palette already.
    GrayOrPalette,
    BlackAndWhite,
    OtherColourspace,
    List,
    Remap {
        is_list: bool,
    },
    Dither {
        method: Method,
        has_alpha: bool,
        has_amount: bool,
    },
    SetType(u32),
    Posterize {
        is_dithered: bool,
    },
    Compress,
}

/// Gives a sample as a share of the range, from its column, its row and its channel. Channel 3 is alpha.
type Painter = fn(usize, usize, usize) -> f64;

/// A test image.
#[derive(Clone, Copy)]
struct Look {
    painter: Painter,
    has_alpha: bool,
    space: Code,
    /// What else is to be done to it.
    finish: fn(&Image) -> Result<()>,
}

const COLOURED: Look = Look { painter: patchwork, has_alpha: false, space: abi::SRGB, finish: |_| Ok(()) };
const TRANSLUCENT: Look = Look { has_alpha: true, ..COLOURED };
const GRAY: Look = Look { painter: |x, y, channel| patchwork(x, y, channel / 3 * 3), ..COLOURED };
const INDEXED: Look = Look { finish: give_palette, ..COLOURED };
const PALETTE: Look = Look { painter: |x, _, channel| patchwork(x, 0, channel), ..COLOURED };
const LINEAR: Look = Look { space: abi::RGB, ..COLOURED };

/// Noise, a ramp and flat parts, whose values are no bytes. Its alpha has clear and opaque stripes.
fn patchwork(x: usize, y: usize, channel: usize) -> f64 {
    let (x, y) = (3 * x, 3 * y);
    match (channel, y / 12) {
        (3, 1) => 0.0,
        (3, 2) => 1.0,
        _ => (f64::from(byte(x, y, channel)) / 255.0).powf(1.1),
    }
}

/// Few and dark colours, of which many share a cell of the memo. So there are errors to pass on, but no tree to reduce.
fn crowded(x: usize, y: usize, channel: usize) -> f64 {
    let noise = random([x, y, channel]);
    match channel {
        3 => (251 + noise % 2) as f64 / 255.0,
        _ => (2.0 + (noise % 300) as f64 / 100.0) / 255.0,
    }
}

fn give_palette(image: &Image) -> Result<()> {
    succeeded(Call::Quantize(Options { colours: 40, ..Options::new(Method::None) }).by_host(image))
}

fn succeeded(outcome: Result<bool>) -> Result<()> {
    decline_if(!outcome?, Reason::HostFunctionFailed)
}

impl Look {
    fn paint(self, subject: &Image) -> Result<Owned> {
        let (image, scale) = (subject.blank(SIZE)?, subject.scale());
        image.switch_dither_off();
        image.relabel(self.space)?;
        if self.has_alpha {
            image.add_alpha()?;
        }
        let shape = image.stored_shape()?;
        image.paint(&shape, |x, y, channel| {
            let is_last = channel == shape.format.colours;
            let share = if is_last && !self.has_alpha {
                1.0
            } else {
                (self.painter)(x, y, if is_last { 3 } else { channel })
            };
            scale.stored(scale.range * if is_last && scale.has_opacity { 1.0 - share } else { share })
        })?;
        (self.finish)(&image).map(|()| image)
    }
}

/// The images of a list, and the call to make on it. A remap takes the last image as its palette.
struct Trial(Vec<Look>, Box<dyn Fn(&Image) -> Call>);

impl Trial {
    fn of(look: Look, call: Call) -> Self {
        Self(vec![look], Box::new(move |_| call.clone()))
    }

    /// The images after `make` has made the call.
    fn run(&self, subject: &Image, make: impl FnOnce(&Image, &Call) -> Result<bool>) -> Result<Vec<Owned>> {
        let images = self.0.iter().map(|look| look.paint(subject)).collect::<Result<Vec<_>>>()?;
        let call = self.1(&images[images.len() - 1]);
        let is_remap = matches!(call, Call::Remap(..) | Call::RemapList(..));
        Image::link_forwards(&images[..images.len() - usize::from(is_remap)]);
        succeeded(make(&images[0], &call))?;
        // An image cannot be compared while ImageMagick 7 has yet to drop its alpha.
        if images[0].has_a_pending_alpha() {
            let kind = images[0].get(abi::TYPE);
            images[0].touch()?;
            images[0].set(abi::TYPE, kind);
        }
        Ok(images)
    }
}

impl Topic {
    /// The behaviours that it decides.
    fn behaviours(self) -> &'static [Behaviour] {
        use Behaviour::*;
        match self {
            Self::Tree => &[SparesNodes, JoinsTransparent, RedAndGreenStayDouble, AllColoursStayDouble],
            Self::GrayOrPalette => &[ConvertsGrays],
            Self::BlackAndWhite => &[LightPairIsSwapped, LoneGrayMayBeWhite, LumaIsEncoded, LumaIsFloat],
            Self::Remap { .. } => &[RemapsInPaletteSpace],
            Self::Dither { .. } => &[GentleDither, DithersOnlyIfReduced],
            Self::SetType(_) => {
                &[TypeKeepsColourspace, BilevelHasThreshold, BilevelGoesByType, AlphaHasOwnSpace]
            }
            Self::Posterize { .. } => &[PosterizesAtFullDepth, PosterizesByRemapping],
            Self::OtherColourspace | Self::List | Self::Compress => &[],
        }
    }

    /// A trial with a dither has the host fill its memo, which is most of a check's time and memory.
    pub fn has_dither(self) -> bool {
        matches!(self, Self::Dither { .. } | Self::Posterize { is_dithered: true } | Self::Compress)
    }

    fn trials(self, subject: &Image) -> Vec<Trial> {
        let (host, plain) = (subject.host, Options { colours: 16, ..Options::new(Method::None) });
        let quantize = |look, options| Trial::of(look, Call::Quantize(options));
        match self {
            // A tree of two levels has too few nodes for so many colours.
            Self::Tree => vec![
                quantize(COLOURED, Options { colours: 100, depth: 2, ..plain }),
                quantize(COLOURED, Options { measures_error: true, ..plain }),
                quantize(TRANSLUCENT, Options { colours: 256, ..plain }),
                // With a palette that has no alpha, the colours of transparent pixels show.
                Trial(
                    vec![TRANSLUCENT, PALETTE],
                    Box::new(move |palette| Call::Remap(plain, palette.clone())),
                ),
            ],
            Self::GrayOrPalette => vec![
                quantize(GRAY, plain),
                quantize(Look { has_alpha: true, ..GRAY }, plain),
                quantize(INDEXED, Options { colours: 256, depth: 2, ..plain }),
            ],
            Self::BlackAndWhite => {
                let painters: [Painter; 4] =
                    [|_, _, _| 0.35, |_, _, _| 0.5, |_, _, _| 0.8, |x, _, _| 0.7 + 0.2 * (x % 2) as f64];
                let looks = painters.map(|painter| Look { painter, ..GRAY }).into_iter().chain([TRANSLUCENT]);
                looks
                    .map(|look| {
                        quantize(look, Options { colours: 2, space: Some(abi::GRAY.on(host)), ..plain })
                    })
                    .collect()
            }
            Self::OtherColourspace => {
                let in_yuv = Options { space: Some(YUV.on(host)), ..plain };
                vec![quantize(COLOURED, in_yuv), quantize(Look { space: YUV, ..COLOURED }, plain)]
            }
            Self::List => vec![Trial(vec![GRAY, TRANSLUCENT], Box::new(move |_| Call::QuantizeList(plain)))],
            Self::Remap { is_list } => {
                let call = if is_list { Call::RemapList } else { Call::Remap };
                let palette = Look { space: abi::RGB, ..PALETTE };
                vec![Trial(vec![COLOURED, palette], Box::new(move |palette| call(plain, palette.clone())))]
            }
            Self::Dither { method, has_alpha, has_amount } => {
                let with_amount = |image: &Image| {
                    image.set_artifact(c"dither:diffusion-amount", c"65%");
                    Ok(())
                };
                let look = Look {
                    has_alpha,
                    finish: if has_amount { with_amount } else { COLOURED.finish },
                    ..COLOURED
                };
                vec![
                    quantize(look, Options { colours: 16, ..Options::new(method) }),
                    quantize(Look { painter: crowded, ..look }, Options { depth: 8, ..Options::new(method) }),
                ]
            }
            Self::SetType(kind) => {
                let typed = |kind: u32| Look {
                    space: abi::LINEAR_GRAY,
                    finish: if kind == 0 { forget_type } else { call_gray },
                    ..GRAY
                };
                let looks = match kind {
                    _ if kind == abi::BILEVEL_TYPE.on(host) => vec![TRANSLUCENT, typed(0), typed(1)],
                    _ if kind == PALETTE_ALPHA.on(host) => {
                        vec![TRANSLUCENT, LINEAR, GRAY]
                    }
                    _ => vec![TRANSLUCENT, LINEAR],
                };
                looks.into_iter().map(|look| Trial::of(look, Call::SetType(kind))).collect()
            }
            Self::Posterize { is_dithered } => {
                let channels = abi::DEFAULT_CHANNELS.on(host);
                let posterize = |look, levels, method| {
                    Trial::of(look, Call::Posterize { levels, channels, options: Options::new(method) })
                };
                let mut trials =
                    vec![posterize(TRANSLUCENT, 3, Method::None), posterize(INDEXED, 136, Method::None)];
                trials.extend(is_dithered.then(|| posterize(COLOURED, 4, Method::Riemersma)));
                trials
            }
            Self::Compress => vec![Trial::of(INDEXED, Call::Compress)],
        }
    }

    /// The host's behaviours among those that this decides, or how our results differ with none of them. `known` has those
    /// of the topics before it.
    pub fn decide(
        self,
        subject: &Image,
        known: Behaviours,
        operations: Operations,
    ) -> Result<Result<Behaviours, String>> {
        subject.check_space_for(16, SIZE)?;
        let (trials, mut theirs, mut first_difference) = (self.trials(subject), Vec::new(), None);
        'choices: for choice in Behaviours::choices(self.behaviours()) {
            let behaviours = known.and(choice);
            for (i, trial) in trials.iter().enumerate() {
                if theirs.len() == i {
                    theirs.push(trial.run(subject, |image, call| call.by_host(image))?);
                }
                let ours = trial.run(subject, |image, call| make(image, call, behaviours, operations))?;
                for (ours, theirs) in ours.iter().zip(&theirs[i]) {
                    if let Some(difference) = difference(ours, theirs)? {
                        first_difference.get_or_insert(difference);
                        continue 'choices;
                    }
                }
            }
            return Ok(Ok(choice));
        }
        Ok(Err(first_difference.unwrap_or_default()))
    }
}

/// Even the last bit of an entry counts. A dither passes it on, and some million pixels later that chooses another entry.
fn difference(ours: &Image, theirs: &Image) -> Result<Option<String>> {
    let of_entries = || (ours.colormap() != theirs.colormap()).then(|| "the colormap differs".into());
    Ok(self_check::difference(ours, theirs)?.or_else(of_entries))
}

fn forget_type(image: &Image) -> Result<()> {
    image.set(abi::TYPE, 0);
    Ok(())
}

fn call_gray(image: &Image) -> Result<()> {
    image.set(abi::TYPE, abi::GRAYSCALE_TYPE.on(image.host));
    Ok(())
}

/// Our side of a trial. An unfolded call has the host's own quantizer inside it.
fn make(image: &Image, call: &Call, behaviours: Behaviours, operations: Operations) -> Result<bool> {
    match call.options() {
        Some(options) => Steps::new(options, behaviours, operations).make(image, call).map(|()| true),
        None => {
            Unfolding { behaviours, operations, inner: &|image, call| call.by_host(image).unwrap_or(false) }
                .make(image, call)
        }
    }
}

impl std::fmt::Display for Topic {
    fn fmt(&self, text: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Tree => write!(text, "the tree"),
            Self::GrayOrPalette => write!(text, "gray and palette images"),
            Self::BlackAndWhite => write!(text, "black and white"),
            Self::OtherColourspace => write!(text, "other colourspaces"),
            Self::List => write!(text, "lists"),
            Self::Remap { is_list } => write!(text, "remapping{}", if is_list { " a list" } else { "" }),
            Self::Dither { method, has_alpha, has_amount } => {
                let (alpha, amount) =
                    (if has_alpha { ", alpha" } else { "" }, if has_amount { ", an amount" } else { "" });
                write!(text, "{method:?}{alpha}{amount}")
            }
            Self::SetType(kind) => write!(text, "SetImageType {kind}"),
            Self::Posterize { is_dithered } => {
                write!(text, "PosterizeImage{}", if is_dithered { ", dithered" } else { "" })
            }
            Self::Compress => write!(text, "CompressImageColormap"),
        }
    }
}
