//! Undoing a row's filter. Each pixel needs the one to its left, so only the bytes of one pixel are worked on at once.

/// Says whether there is such a filter. `above` is the row above, with its own filter undone.
pub(crate) fn run(filter: u8, row: &mut [u8], above: &[u8], pixel_bytes: usize) -> bool {
    match (filter, pixel_bytes) {
        (0, _) => {}
        (2, _) => row.iter_mut().zip(above).for_each(|(byte, up)| *byte = byte.wrapping_add(*up)),
        (5.., _) => return false,
        (_, 1) => along::<1, 1>(filter, row, above),
        (_, 2) => along::<2, 2>(filter, row, above),
        (_, 3) => along::<3, 8>(filter, row, above),
        (_, 4) => along::<4, 8>(filter, row, above),
        (_, 6) => along::<6, 8>(filter, row, above),
        _ => along::<8, 8>(filter, row, above),
    }
    true
}

/// For pixels of `N` bytes, which are worked on as `LANES` numbers.
fn along<const N: usize, const LANES: usize>(filter: u8, row: &mut [u8], above: &[u8]) {
    match filter {
        1 => add::<N, LANES>(row, above, |left, _, _| left),
        3 => add::<N, LANES>(row, above, |left, up, _| (left + up) >> 1),
        _ => add::<N, LANES>(row, above, paeth),
    }
}

/// Adds to each byte what `guess` makes of its neighbours: to the left, above, and in the corner between those.
#[inline(always)]
fn add<const N: usize, const LANES: usize>(
    row: &mut [u8],
    above: &[u8],
    guess: impl Fn(i16, i16, i16) -> i16,
) {
    let wide = |pixel: &[u8; N]| {
        let mut bytes = [0; LANES];
        bytes[..N].copy_from_slice(pixel);
        bytes.map(i16::from)
    };
    let (mut left, mut corner) = ([0; LANES], [0; LANES]);
    for (pixel, up) in row.as_chunks_mut::<N>().0.iter_mut().zip(above.as_chunks().0) {
        let (own, up) = (wide(pixel), wide(up));
        left = std::array::from_fn(|i| (own[i] + guess(left[i], up[i], corner[i])) & 255);
        corner = up;
        pixel.copy_from_slice(&left.map(|byte| byte as u8)[..N]);
    }
}

/// The same guess as `filter::paeth`, in fewer steps that wait for `left`. The corner is nearest only if this threshold
/// lies strictly between the other two. Otherwise the one that is further from the threshold is.
#[inline(always)]
pub(crate) fn paeth(left: i16, up: i16, corner: i16) -> i16 {
    let (threshold, low, high) = (3 * corner - up - left, left.min(up), left.max(up));
    let unless_high = std::hint::select_unpredictable(high <= threshold, low, corner);
    std::hint::select_unpredictable(threshold <= low, high, unless_high)
}
