//! What needs no host. `tests/parity/codecs/quantize` compares the results with ImageMagick's.

use crate::curve::{Square, TILE};
use crate::lanes::{Lanes, Plain, with_lanes};
use crate::*;
use base::error::Reason;
use fastrand::Rng;

pub(crate) const FLOATS: Layout = Layout {
    scale: Scale { range: 65535.0, rounding: Rounding::Float, has_opacity: false },
    pitch: 4,
    colours: [0, 1, 2],
    last: Some(3),
    has_alpha: false,
    black: None,
    index: None,
    tolerance: 1e-12,
    joins_transparent: false,
};

pub(crate) fn pixels_of<'a>(layout: &'a Layout, samples: &'a [f32], width: usize) -> Pixels<'a> {
    Pixels {
        layout,
        bytes: bytemuck::cast_slice(samples),
        stride: width,
        width,
        height: samples.len() / 4 / width,
    }
}

fn tree_of(pixels: &Pixels<'_>, colours: usize) -> Tree {
    let mut tree = Tree::new(FLOATS.scale, Limits { colours, depth: 8, spares_nodes: false });
    tree.begin(false);
    tree.add(pixels, 1).unwrap();
    tree
}

/// The index of each pixel, when they are taken in areas of this size.
fn indices_of(palette: &Palette, pixels: &Pixels<'_>, dither: Dither, area_pixels: usize) -> Vec<u16> {
    let (mut mapper, mut all) = (Mapper::new(palette), vec![0; pixels.width * pixels.height]);
    for area in mapper.begin((pixels.width, pixels.height), dither, area_pixels) {
        let (first, mut indices) = (area.y * pixels.width + area.x, vec![0; area.pixels()]);
        let part =
            Pixels { bytes: &pixels.bytes[16 * first..], width: area.width, height: area.height, ..*pixels };
        mapper.map(&area, &part, &mut indices, || 3);
        for (to, from) in all[first..].chunks_mut(pixels.width).zip(indices.chunks(area.width)) {
            to[..area.width].copy_from_slice(from);
        }
    }
    all
}

#[test]
fn the_curve_reaches_every_pixel_in_single_steps() {
    let mut places = Vec::new();
    Square::whole(64).parts(TILE, (64, 64), &mut |tile| {
        places.extend(tile.steps().map(usize::from).map(|step| (tile.x + step % TILE, tile.y + step / TILE)));
    });
    assert!(places.windows(2).all(|pair| pair[0].0.abs_diff(pair[1].0) + pair[0].1.abs_diff(pair[1].1) == 1));
    assert_eq!(places.into_iter().collect::<std::collections::BTreeSet<_>>().len(), 64 * 64);
}

#[test]
fn the_size_of_the_areas_changes_nothing() {
    let mut random = Rng::with_seed(2);
    for method in [Method::None, Method::Riemersma, Method::FloydSteinberg].repeat(8) {
        let (width, height) = (random.usize(1..150), random.usize(20..150));
        let samples: Vec<_> = (0..4 * width * height).map(|_| 65535.0 * random.f32()).collect();
        let (pixels, dither) =
            (pixels_of(&FLOATS, &samples, width), Dither { method, amount: 1.0, is_gentle: random.bool() });
        let mut tree = tree_of(&pixels, 12);
        tree.reduce().unwrap();
        let palette = tree.into_palette(Colormap { room: 256, doubles: 0 }).unwrap();
        let whole = indices_of(&palette, &pixels, dither, usize::MAX);
        assert!(whole.iter().any(|&index| index != whole[0]));
        assert_eq!(indices_of(&palette, &pixels, dither, random.usize(1..2000)), whole);
    }
}

#[test]
fn threads_give_the_same_sums() {
    let mut random = Rng::with_seed(5);
    let samples: Vec<_> = (0..4 * 300 * 250).map(|_| 65535.0 * random.f32().powi(3)).collect();
    let sums = |threads| {
        let mut tree = Tree::new(FLOATS.scale, Limits { colours: 20_000, depth: 4, spares_nodes: false });
        tree.add(&pixels_of(&FLOATS, &samples, 300), threads).unwrap();
        assert_eq!(tree.depth(), 4);
        tree.nodes.iter().map(|node| (node.error, node.total, node.count)).collect::<Vec<_>>()
    };
    assert!(sums(1) == sums(3));
}

#[test]
fn quick_rounds_merge_what_walks_do() {
    let mut random = Rng::with_seed(6);
    for _ in 0..300 {
        // Few levels make for equal errors.
        let (levels, spread) = (random.u32(3..40), random.f32());
        let mut sample = |_| 65535.0 * spread * random.u32(..levels) as f32 / levels as f32;
        let samples: Vec<_> = (0..4 * 600).map(&mut sample).collect();
        let limits =
            Limits { colours: random.usize(1..500), depth: random.usize(2..9), spares_nodes: random.bool() };
        let entries = |shortcut| {
            let mut tree = Tree::new(FLOATS.scale, limits);
            tree.add(&pixels_of(&FLOATS, &samples, 30), 1).unwrap();
            tree.reduce_with(shortcut).unwrap();
            (tree.colours(), tree.nodes.iter().map(|node| (node.count, node.total)).collect::<Vec<_>>())
        };
        assert!(entries(Tree::quick_rounds) == entries(|_, threshold| threshold));
    }
}

#[test]
fn the_last_of_65536_entries_decides_its_cell() {
    // These are in different cells, but for the last two. The one that comes first is the palette's last entry.
    let cell = |i: usize| [i % 64 * 4, i / 64 % 64 * 4, i / 4096 * 4, 255];
    let bytes = (0..65534).map(cell).chain([[255; 4], [253; 4]]);
    let samples: Vec<_> = bytes.flatten().map(|byte| 257.0 * byte as f32).collect();
    let palette = tree_of(&pixels_of(&FLOATS, &samples, 256), 65536)
        .into_palette(Colormap { room: 65536, doubles: 0 })
        .unwrap();
    let dither = Dither { method: Method::FloydSteinberg, amount: 1.0, is_gentle: true };
    let pair = pixels_of(&FLOATS, &samples[4 * 65534..], 2);
    assert_eq!(indices_of(&palette, &pair, dither, 9), [65535, 65535]);
    assert_eq!(indices_of(&palette, &pair, Dither { method: Method::None, ..dither }, 9), [65535, 65534]);
}

#[test]
fn a_reduction_that_would_never_end_declines() {
    let mut random = Rng::with_seed(4);
    let samples = [0; 4000].map(|_| 65535.0 * random.f32());
    let mut tree = tree_of(&pixels_of(&FLOATS, &samples, 10), 200);
    // No later threshold gets above the root's error less 1.
    tree.nodes.iter_mut().for_each(|node| (node.error, node.count) = (node.error * 1e-9, 1));
    assert_eq!(tree.reduce().unwrap_err().reason(), Reason::QuantizeUndefined);
}

#[test]
fn the_best_lanes_equal_the_plain_ones() {
    #[inline(always)]
    fn results<L: Lanes>(a: [f64; 4], b: [f32; 4]) -> ([[f64; 4]; 5], [u32; 2]) {
        let (floats, a, b) = ((a.map(|value| value as f32), b), L::of(a), L::of_floats(b));
        let lanes = [
            (a * b - a.sqrt() / b).rounded_to_floats(),
            a.floor().with_last_of(b.lane::<1>()),
            a.at_least(b) + a.lane::<3>(),
            a.at_most(b) + a.lane::<2>(),
            a.if_at_most(b, b.lane::<0>(), a),
        ];
        (lanes.map(L::values), [a.bytes(), L::likeness(floats.0, floats.1, [90.0; 4])])
    }
    let mut random = Rng::with_seed(3);
    for _ in 0..1000 {
        let (a, b) = ([0; 4].map(|_| 255.0 * random.f64()), [0; 4].map(|_| 1.0 + 250.0 * random.f32()));
        assert_eq!(with_lanes!(L => results::<L>(a, b)), results::<Plain>(a, b));
    }
}
