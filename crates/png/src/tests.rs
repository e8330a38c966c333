//! Seeded comparisons with the plain forms of the specification. `TEST_SEED` draws other cases.

use crate::{Decoder, Filtering, Header, chunks, filter, unfilter};
use base::error::Result;
use fastrand::Rng;

fn cases(count: u64) -> impl Iterator<Item = (Header, Rng)> {
    let first = std::env::var("TEST_SEED").map_or(0, |seed| seed.parse::<u64>().unwrap() * count);
    (first..first + count).map(Rng::with_seed).map(|mut rng| {
        let mut draw = || {
            let longest = if rng.u8(..10) == 0 { 400 } else { 40 };
            Header::new(
                (rng.u32(1..longest), rng.u32(1..longest)),
                1 << rng.u32(..5),
                rng.u32(..7),
                rng.u32(..2),
            )
        };
        (std::iter::repeat_with(&mut draw).flatten().next().unwrap(), rng)
    })
}

/// Smooth or rough, by the row.
fn byte(i: usize, y: usize) -> u8 {
    (i * (y % 3) + y * (y / 7 % 3)) as u8 ^ Rng::with_seed((y << 20 | i) as u64).u8(..) >> (y / 3 % 8)
}

fn plain_guess(filter: u8, [left, up, corner]: [u8; 3]) -> u8 {
    let estimate = i32::from(left) + i32::from(up) - i32::from(corner);
    let nearest = [left, up, corner].into_iter().min_by_key(|&it| (estimate - i32::from(it)).abs()).unwrap();
    [0, left, up, ((u32::from(left) + u32::from(up)) / 2) as u8, nearest][usize::from(filter)]
}

#[test]
fn both_quick_forms_of_paeths_guess_equal_the_plain_one() {
    for [left, up, corner, _] in (0..1u32 << 24).map(u32::to_le_bytes) {
        let expected = plain_guess(4, [left, up, corner]);
        assert_eq!(filter::paeth(left, up, corner), expected);
        assert_eq!(unfilter::paeth(left.into(), up.into(), corner.into()), i16::from(expected));
    }
}

#[test]
fn each_row_gets_the_first_filter_with_the_least_sum() {
    let mut chosen = [0; 5];
    for (header, mut rng) in cases(200) {
        let (mut filtering, mut round, mut expected, mut above) =
            (Filtering::new(header), Vec::new(), Vec::new(), Vec::new());
        let (last, threads) = (header.rows().count() - 1, rng.usize(1..4));
        for (y, row) in header.rows().enumerate() {
            let own: Vec<_> = (0..row.bytes).map(|i| byte(i, y)).collect();
            if row.is_top {
                above = vec![0; row.bytes];
            }
            let before = |row: &[u8], i: usize| i.checked_sub(header.pixel_bytes()).map_or(0, |i| row[i]);
            let with = |filter| {
                let guess = |i| plain_guess(filter, [before(&own, i), above[i], before(&above, i)]);
                [filter]
                    .into_iter()
                    .chain((0..row.bytes).map(|i| own[i].wrapping_sub(guess(i))))
                    .collect::<Vec<_>>()
            };
            let cost = |row: &Vec<u8>| {
                row[1..].iter().map(|&it| usize::from(it).min(256 - usize::from(it))).sum::<usize>()
            };
            let best = (0..5).map(with).min_by_key(cost).unwrap();
            chosen[usize::from(best[0])] += 1;
            round.extend(with(if y == 0 { rng.u8(..5) } else { 0 }));
            expected.extend(best);
            if y == last || rng.u8(..100) == 0 {
                filtering.run(&mut round, threads);
                assert!(std::mem::take(&mut round) == std::mem::take(&mut expected), "{header:?}");
            }
            above = own;
        }
    }
    assert!(chosen.iter().all(|&count| count > 100), "{chosen:?}");
}

fn decode(header: Header, file: &[u8], threads: usize) -> Result<Vec<Vec<u8>>> {
    let mut rest = &file[file.windows(4).position(|it| it == b"IDAT").unwrap() - 4..];
    let mut source = |bytes: &mut [u8]| std::io::Read::read_exact(&mut rest, bytes).is_ok();
    let mut decoder = Decoder::new(header, &mut source, threads, true)?;
    let mut rows = vec![vec![0; header.width * header.pixel_bytes()]; header.height];
    (0..header.turns())
        .try_for_each(|turn| decoder.next_row(&mut source, &mut rows[turn % header.height]))?;
    Ok(rows)
}

#[test]
fn each_pixel_comes_back_in_its_place() {
    for (header, mut rng) in cases(200) {
        let (rows, size) =
            (decode(header, &chunks::sample(header, byte), rng.usize(1..3)).unwrap(), header.pixel_bytes());
        let in_pass = |&pass: &crate::header::Pass| {
            (0..header.size_of(pass).1).map(move |y| (pass, pass.start.1 + y * pass.step.1))
        };
        for (stored, (pass, y)) in header.passes().iter().flat_map(in_pass).enumerate() {
            for (i, x) in (pass.start.0..header.width).step_by(pass.step.0).enumerate() {
                let expected: Vec<_> = match header.depth {
                    depth @ ..8 => {
                        vec![byte(i * depth / 8, stored) >> (8 - depth - i * depth % 8) & ((1 << depth) - 1)]
                    }
                    _ => (0..size).map(|j| byte(i * size + j, stored)).collect(),
                };
                assert_eq!(rows[y][x * size..][..size], expected, "{header:?}");
            }
        }
    }
}

#[test]
fn any_change_to_the_data_is_noticed() {
    for (header, mut rng) in cases(300) {
        let mut file = chunks::sample(header, byte);
        let start = file.windows(4).position(|it| it == b"IDAT").unwrap() + 4;
        let at = rng.usize(start..file.len() - 12);
        match rng.bool() {
            true => file.truncate(at),
            false => file[at] ^= 1 << rng.u8(..8),
        }
        assert!(decode(header, &file, rng.usize(1..3)).is_err(), "{header:?}");
    }
}

/// Its last few bytes stand for several blocks.
#[test]
fn a_flat_image_is_not_taken_for_one_that_ends_early() {
    for (header, mut rng) in cases(200) {
        assert!(decode(header, &chunks::sample(header, |_, _| 0), rng.usize(1..3)).is_ok(), "{header:?}");
    }
}
