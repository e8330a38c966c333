//! Quantizing the frames of a GIF side by side.
//!
//! When the encoder asks for a frame's palette, we also work out those of the frames after it, without changing them. For
//! that we guess what the encoder will do to each first. A result is used only if the frame then has the very samples that
//! were guessed, so a wrong guess costs time and nothing else.

use super::behaviours::{Behaviour, Behaviours};
use super::recipe::Recipe;
use crate::codecs::{gate, trial};
use crate::magick::{Access, Image, Lent, Options, abi};
use base::error::Result;
use process::threads;
use quantize::{Area, Colour, Layout, Mapper, Method, Pixels, Tree};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::OnceLock;
use xxhash_rust::xxh3::xxh3_128;

/// The most pixels and frames of a batch. Its indices take two bytes for each pixel.
const BATCH_PIXELS: usize = 8 << 20;
const BATCH_FRAMES: usize = 256;

/// What the threads may take together, and what each takes besides a copy of its frame. All of this fits in the 128 MiB that
/// the host's own dither would have filled.
const THREADS_BYTES: usize = 108 << 20;
const THREAD_BYTES: usize = 6 << 20;

/// The nanoseconds that a pixel takes.
const PIXEL_TIME: f64 = 40.0;

/// All that a frame's result depends on.
#[derive(PartialEq)]
struct Input {
    recipe: Recipe,
    layout: Layout,
    width: usize,
    samples: u128,
}

impl Input {
    fn new(pixels: &Pixels<'_>, recipe: Recipe) -> Self {
        Self { recipe, layout: *pixels.layout, width: pixels.width, samples: xxh3_128(pixels.bytes) }
    }
}

pub(super) struct Frame {
    input: Input,
    pub entries: Vec<Colour>,
    pub indices: Vec<u16>,
}

#[derive(Default)]
struct Ahead {
    /// The address of the image that was asked for last.
    latest: usize,
    /// The frames to come, in order, each with its image's address.
    ready: VecDeque<(usize, Frame)>,
    has_guessed_wrong: bool,
}

thread_local!(static AHEAD: RefCell<Option<Ahead>> = const { RefCell::new(None) });

/// While this exists, this thread is in the GIF encoder.
pub(super) struct Writing(());

impl Writing {
    pub fn begin() -> Self {
        _ = AHEAD.try_with(|ahead| ahead.replace(Some(Ahead::default())));
        Self(())
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        _ = AHEAD.try_with(RefCell::take);
    }
}

/// The result for an image in colour, if it is a frame of the GIF that is being written.
pub(super) fn take(
    image: &Image,
    options: &Options,
    behaviours: Behaviours,
    recipe: &Recipe,
) -> Option<Frame> {
    // These are the encoder's calls. A progress monitor might make others.
    let is_plain =
        options.space.is_none() && options.method != Method::None && image.get(abi::PROGRESS_MONITOR) == 0;
    if !is_plain || crate::self_check::is_running() {
        return None;
    }
    let mut ahead = AHEAD.try_with(RefCell::take).ok()??;
    let frame = ahead.take(image, options, behaviours, recipe);
    AHEAD.set(Some(ahead));
    frame
}

impl Ahead {
    fn take(
        &mut self,
        image: &Image,
        options: &Options,
        behaviours: Behaviours,
        recipe: &Recipe,
    ) -> Option<Frame> {
        let address = image.as_word();
        // Only a second frame shows that the encoder is writing more than one.
        let is_later = ![0, address].contains(&std::mem::replace(&mut self.latest, address));
        if is_later && self.ready.is_empty() && !self.has_guessed_wrong {
            self.ready = batch(image, options, behaviours);
        }
        let place = self.ready.iter().position(|frame| frame.0 == address)?;
        let (_, frame) = self.ready.drain(..=place).next_back()?;
        let is_right =
            whole(image, behaviours).is_some_and(|lent| Input::new(&lent.pixels(), *recipe) == frame.input);
        if !is_right {
            self.has_guessed_wrong = true;
            trial::remark(format_args!("quantize has guessed wrong at a frame, and stops working ahead"));
        }
        is_right.then_some(frame)
    }
}

/// All of an image that needs a palette, if it can be had without a copy.
fn whole(image: &Image, behaviours: Behaviours) -> Option<Lent<'_>> {
    let is_plain = !image.has_palette() && image.is(abi::COLORSPACE, abi::SRGB);
    (is_plain && image.require_addressable().and_then(|()| image.check_lending()).is_ok()).then_some(())?;
    let mut lent = image.lend(Area::bands(image.size(), usize::MAX).first()?, Access::Read).ok()?;
    lent.layout.joins_transparent = behaviours.has(Behaviour::JoinsTransparent);
    Some(lent)
}

/// The results for this frame and some after it. There are none unless threads can share them.
fn batch(first: &Image, options: &Options, behaviours: Behaviours) -> VecDeque<(usize, Frame)> {
    let (mut pixels, area) = (0, |image: &Image| image.size().0 * image.size().1);
    if gate::threads_for(first.host, PIXEL_TIME * BATCH_PIXELS as f64) < 2
        || whole(first, behaviours).is_none()
    {
        return VecDeque::new();
    }
    let fits = |image: &Image| {
        pixels += area(image);
        pixels <= BATCH_PIXELS
    };
    let images: Vec<_> = first.and_following().take(BATCH_FRAMES).take_while(fits).collect();
    let job = |image| {
        let lent = whole(image, behaviours).filter(|_| image.identify_gray() == 0)?;
        Some((image.as_word(), lent, Recipe::new(image, options, behaviours, false).ok()?))
    };
    let lent: Vec<_> = images.iter().filter_map(job).collect();
    let jobs: Vec<_> =
        lent.iter().map(|(_, lent, recipe)| (lent.pixels(), *recipe, OnceLock::new())).collect();
    let largest = jobs.iter().map(|job| job.0.bytes.len()).max().unwrap_or(0);
    let time = PIXEL_TIME * images.iter().map(area).sum::<usize>() as f64;
    let threads =
        gate::threads_for(first.host, time).min(THREADS_BYTES / (THREAD_BYTES + largest)).min(jobs.len());
    if threads < 2 || gate::check_memory(threads * (THREAD_BYTES + largest)).is_err() {
        return VecDeque::new();
    }
    trial::remark(format_args!("quantize works ahead on {} frames, with {threads} threads", jobs.len()));
    threads::share_out(0..jobs.len(), threads, |i| _ = jobs[i].2.set(quantize(&jobs[i].0, jobs[i].1)));
    lent.iter().zip(jobs).filter_map(|(lent, job)| Some((lent.0, job.2.into_inner()?.ok()?))).collect()
}

fn quantize(pixels: &Pixels<'_>, recipe: Recipe) -> Result<Frame> {
    let (layout, mut copy) = (pixels.layout, Vec::<u32>::new());
    let mut pixels = *pixels;
    // A GIF has only two alphas, so the encoder applies a threshold.
    if let Some(last) = layout.last.filter(|_| layout.has_alpha) {
        copy.resize(pixels.bytes.len().div_ceil(4), 0);
        let (bytes, range) =
            (&mut bytemuck::cast_slice_mut(&mut copy)[..pixels.bytes.len()], layout.scale.range);
        bytes.copy_from_slice(pixels.bytes);
        layout.edit(bytes, &[last], |sample| if sample > range / 2.0 { range } else { 0.0 });
        pixels.bytes = bytes;
    }
    let mut tree = Tree::new(layout.scale, recipe.limits);
    tree.begin(recipe.has_alpha);
    tree.add(&pixels, 1)?;
    let (palette, dither) = recipe.finish(tree)?;
    let (mut mapper, mut indices) = (Mapper::new(&palette), vec![0; pixels.width * pixels.height]);
    let whole = mapper.begin((pixels.width, pixels.height), dither, usize::MAX)[0];
    mapper.map(&whole, &pixels, &mut indices, || 1);
    Ok(Frame { input: Input::new(&pixels, recipe), entries: palette.entries().into(), indices })
}
