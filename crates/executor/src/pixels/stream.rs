//! Copying large blocks past the cache, which saves reading the destination's lines first.
//! `memcpy` does this only for blocks far larger than the pieces that our threads take.

use std::ptr::copy_nonoverlapping;

/// # Safety
/// As for [`copy_nonoverlapping`].
pub(super) unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
    // Smaller blocks are likely to be used again while they are still in the cache.
    #[cfg(target_arch = "x86_64")]
    if bytes >= 512 << 10 && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has the instructions, and the caller vouches for the rest.
        return unsafe {
            let done = stream(from, to, bytes);
            copy_nonoverlapping(from.add(done), to.add(done), bytes - done)
        };
    }
    // SAFETY: as the caller promises.
    unsafe { copy_nonoverlapping(from, to, bytes) }
}

/// Copies all but a tail, and returns how much that was.
///
/// # Safety
/// As for [`copy_nonoverlapping`], with at least a cache line to copy.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn stream(from: *const u8, to: *mut u8, bytes: usize) -> usize {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch, _mm_sfence, _mm256_loadu_si256, _mm256_stream_si256};
    const LINE: usize = 64;
    const PAGE: usize = 4096;
    // Four pages at once keep four of the hardware's prefetchers busy.
    const STRIDE: usize = 4 * PAGE;
    let mut done = to.align_offset(LINE);
    // SAFETY: every access is below `bytes`, and each streamed store is aligned. A prefetch cannot fault.
    unsafe {
        copy_nonoverlapping(from, to, done);
        while done + STRIDE <= bytes {
            for line in 0..STRIDE / LINE {
                let at = done + line % 4 * PAGE + line / 4 * LINE;
                _mm_prefetch::<_MM_HINT_T1>(from.wrapping_add(at + STRIDE).cast());
                let halves = [at, at + 32].map(|at| _mm256_loadu_si256(from.add(at).cast()));
                _mm256_stream_si256(to.add(at).cast(), halves[0]);
                _mm256_stream_si256(to.add(at + 32).cast(), halves[1]);
            }
            done += STRIDE;
        }
    }
    _mm_sfence();
    done
}

#[cfg(test)]
mod tests {
    #[test]
    fn copies_exactly_the_bytes_asked_for_at_any_alignment() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut source = vec![0; 600 << 10];
        random.fill(&mut source);
        for (from, to, bytes) in [(0, 0, 512 << 10), (3, 61, 550_001), (17, 1, 5)] {
            let (mut target, mut expected) = (vec![7; source.len()], vec![7; source.len()]);
            expected[to..][..bytes].copy_from_slice(&source[from..][..bytes]);
            // SAFETY: the slices above show that both ranges fit.
            unsafe { super::copy(source[from..].as_ptr(), target[to..].as_mut_ptr(), bytes) };
            assert!(target == expected);
        }
    }
}
