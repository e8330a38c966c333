// This file has the median, the nonpeak and the mode of `StatisticImage`, for small windows. It follows planes.cl, and
// the taps are the whole window. The Rank_* names are generated from crates/plans/src/ops/morphology/ranks.rs.
//
// A key is a sample that has been rounded to a whole number within the range. The host sorts keys, not samples.

#define TOP_KEY ((cells)65535)
#define KEY(t) LOAD_RUN(CELL, here + taps[t])

// A true comparison is -1 in a vector's lane, but 1 in a scalar.
#if CPU_SCHEDULE
#define TALLY(count, comparison) ((count) -= as_ushort16(comparison))
#else
#define TALLY(count, comparison) ((count) += (comparison))
#endif

INLINE cells cells_of(const samples run, const int phase, const float half_step) {
    return CAST(ushort, CAST(int, keys_of(run, half_step)));
}

PAD_KERNEL(float)

INLINE void order(cells *low, cells *high) {
    const cells a = *low, b = *high;
    *low = a < b ? a : b;
    *high = a < b ? b : a;
}

// Returns the median of a window that has at most `size` keys, where `size` is 9 or 25. A smaller window is made up
// with least and greatest keys.
//
// Of any `size / 2 + 2` keys, the least and the greatest cannot be the median. So those two are dropped, and one new
// key is taken, until a single one is left.
INLINE cells median_of_few(__global const cell *here, TAPS, const int size) {
    const int held = size / 2 + 2, lows_end = tap_count + size / 2 - tap_count / 2;
    cells keys[14];
    UNROLLED(t, 25) {
        if (t >= size) continue;
        const int first = t < held ? 0 : t - held + 1;
        keys[t < held ? t : held - 1] = t < tap_count ? KEY(t) : t < lows_end ? (cells)0 : TOP_KEY;
        if (t < held - 1) continue;
        // The keys from `first` on are in play. Each pair's lesser key may be the least, and its greater the greatest.
        const int count = held - first, last = held - 1;
        UNROLLED(k, 7) if (k < count / 2) order(&keys[first + k], &keys[last - k]);
        UNROLLED(k, 7) if (k > 0 && k < (count + 1) / 2) order(&keys[first], &keys[first + k]);
        UNROLLED(k, 7) if (k > 0 && k < (count + 1) / 2) order(&keys[last - k], &keys[last]);
    }
    return keys[held - 2];
}

// Moves a median that is its window's least or greatest key to the next key, if there is one.
INLINE cells off_peak(__global const cell *here, TAPS, const cells median) {
    cells above = median, below = median;
    _Pragma("nounroll") for (int t = 0; t < tap_count; t++) {
        const cells key = KEY(t);
        above = (key > median) & ((key < above) | (above == median)) ? key : above;
        below = (key < median) & ((key > below) | (below == median)) ? key : below;
    }
    return below == median ? above : above == median ? below : median;
}

// Returns the median, which is the greatest number that at most half of the keys are below. It finds that number one
// bit at a time, from the highest.
INLINE cells median_of_many(__global const cell *here, TAPS) {
    cells median = (cells)0;
    _Pragma("nounroll") for (int bit = RANGE / 2 + 1; bit > 0; bit >>= 1) {
        const cells guess = median | (cells)bit;
        cells below = (cells)0;
        _Pragma("unroll 4") for (int t = 0; t < tap_count; t++) TALLY(below, KEY(t) < guess);
        median = below <= (cells)(tap_count / 2) ? guess : median;
    }
    return median;
}

// Returns the commonest key. Among keys that are equally common, the least wins.
INLINE cells commonest(__global const cell *here, TAPS) {
    cells best = TOP_KEY, most = (cells)0;
    _Pragma("nounroll") for (int t = 0; t < tap_count; t++) {
        const cells key = KEY(t);
        cells count = (cells)0;
        _Pragma("nounroll") for (int other = t; other < tap_count; other++) TALLY(count, KEY(other) == key);
        best = (count > most) | ((count == most) & (key < best)) ? key : best;
        most = count > most ? count : most;
    }
    return best;
}

#define RANK_KERNEL(name, found)                                                                          \
    __kernel void name(FINISH, const int rank) {                                                          \
        FOR_BATCHES(i, y, ROW_SAMPLES, rows) {                                                               \
            __global const cell *here = ROW(planes, y) + i;                                               \
            cells keys = found;                                                                           \
            if (rank == Rank_Nonpeak) keys = off_peak(here, taps, tap_count, keys);                       \
            store_results(PASS(src), PASS(dst), layout, i, y, CAST(SAMPLE, CAST(int, keys)));   \
        }                                                                                                 \
    }

RANK_KERNEL(median_of_9, median_of_few(here, taps, tap_count, 9))
RANK_KERNEL(median_of_25, median_of_few(here, taps, tap_count, 25))
RANK_KERNEL(median_by_bits, median_of_many(here, taps, tap_count))
RANK_KERNEL(mode_by_pairs, commonest(here, taps, tap_count))
