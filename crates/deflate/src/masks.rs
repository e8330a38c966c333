//! Comparing 64 numbers at once, with one bit for each result.

/// The numbers that are at most `limit`.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn at_most(numbers: &[u16; 64], limit: u16) -> u64 {
    use std::arch::x86_64::*;
    let (vectors, mut mask): ([__m128i; 8], _) = (bytemuck::cast(*numbers), 0);
    for i in 0..4 {
        // SAFETY: every x86-64 processor has SSE2.
        let bits = unsafe {
            let (limit, zero) = (_mm_set1_epi16(limit as i16), _mm_setzero_si128());
            let low = _mm_cmpeq_epi16(_mm_subs_epu16(vectors[2 * i], limit), zero);
            let high = _mm_cmpeq_epi16(_mm_subs_epu16(vectors[2 * i + 1], limit), zero);
            _mm_movemask_epi8(_mm_packs_epi16(low, high))
        };
        mask |= u64::from(bits as u16) << (16 * i);
    }
    mask
}

#[cfg(not(target_arch = "x86_64"))]
pub use portable_at_most as at_most;

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
pub fn portable_at_most(numbers: &[u16; 64], limit: u16) -> u64 {
    let flags = numbers.map(|number| u8::from(number <= limit));
    // The product gathers the low bits of eight bytes in its top byte.
    let gathered = |i: usize| crate::parse::eight(&flags, 8 * i).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    (0..8).fold(0, |mask, i| mask | gathered(i) << (8 * i))
}
