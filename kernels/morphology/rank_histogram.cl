// This file finds the median, the nonpeak and the mode of large windows. It follows ranks.cl, which has small ones. A
// worker slides a window along one channel of a line, and keeps a histogram of it. Each move takes out the edge that is
// left behind, and adds the one ahead. The window slides along its longer side, so that those edges are the short ones.
// HISTOGRAM_COUNTERS is generated from crates/plans/src/ops/morphology/ranks.rs.

// A histogram has three levels: a counter for each key, then one for each 16 keys from index SIXTEENS on, and one for
// each block of 256 keys from BLOCKS on. For the mode, those two upper levels hold the greatest count among their keys
// instead.
#define SIXTEENS 65536
#define BLOCKS (SIXTEENS + 4096)

// `block` is where the last search ended, and `below` the number of keys in the blocks before it.
typedef struct {
    __global uint *counts;
    int block, below;
} Histogram;

INLINE uint greatest_of_16(__global const uint *counts) {
    uint greatest = 0;
    UNROLLED(i, 16) greatest = counts[i] > greatest ? counts[i] : greatest;
    return greatest;
}

// Returns the place of the first of 16 counts that equals `count`.
INLINE int first_of_16(__global const uint *counts, const uint count) {
    int place = 0;
    UNROLLED(i, 16) place = counts[15 - i] == count ? 15 - i : place;
    return place;
}

// Adds `count` keys that lie `stride` apart, or with a `change` of -1 takes them out.
INLINE void count_edge(Histogram *histogram, const int rank, __global const cell *keys, const long stride,
                       const int count, const int change) {
    __global uint *counts = histogram->counts;
    _Pragma("nounroll") for (int i = 0; i < count; i++) {
        const int key = keys[i * stride];
        __global uint *sixteen = counts + SIXTEENS + (key >> 4), *block = counts + BLOCKS + (key >> 8);
        const uint now = counts[key] += change;
        if (rank != Rank_Mode) {
            *sixteen += change, *block += change;
            histogram->below += key >> 8 < histogram->block ? change : 0;
        } else if (change > 0) {
            *sixteen = now > *sixteen ? now : *sixteen, *block = now > *block ? now : *block;
        } else if (*sixteen == now + 1) {
            *sixteen = greatest_of_16(counts + (key & ~15));
            if (*block == now + 1) *block = greatest_of_16(counts + SIXTEENS + (key >> 4 & ~15));
        }
    }
}

// Returns the least of the commonest keys.
INLINE int commonest_key(__global const uint *counts) {
    uint most = 0;
    int found = 0;
    _Pragma("nounroll") for (int i = 0; i < 16; i++) {
        const uint greatest = greatest_of_16(counts + BLOCKS + 16 * i);
        found = greatest > most ? i : found, most = greatest > most ? greatest : most;
    }
    UNROLLED(level, 3) {
        found = 16 * found + first_of_16(counts + (level == 0 ? BLOCKS : level == 1 ? SIXTEENS : 0) + 16 * found, most);
    }
    return found;
}

// Returns the key that has `place` others before it in ascending order.
INLINE int key_at(Histogram *histogram, const int place) {
    __global const uint *counts = histogram->counts;
    while (histogram->below > place) histogram->below -= counts[BLOCKS + --histogram->block];
    while (histogram->below + (int)counts[BLOCKS + histogram->block] <= place) {
        histogram->below += counts[BLOCKS + histogram->block++];
    }
    // Each round picks one of 16 counters, with no branch to mispredict.
    int found = histogram->block, left = place - histogram->below;
    UNROLLED(round, 2) {
        __global const uint *sixteen = counts + (round ? 0 : SIXTEENS) + 16 * found;
        int sum = 0, passed = 0, before = 0;
        UNROLLED(i, 15) {
            sum += sixteen[i];
            passed += sum <= left;
            before = sum <= left ? sum : before;
        }
        found = 16 * found + passed, left -= before;
    }
    return found;
}

INLINE int rank_of(Histogram *histogram, const int rank, const int tap_count) {
    if (rank == Rank_Mode) return commonest_key(histogram->counts);
    const int median = key_at(histogram, tap_count / 2), count = histogram->counts[median];
    if (rank == Rank_Median || count == tap_count || count < tap_count / 2) return median;
    // The median may be the least or the greatest key only if it fills half of the window.
    if (key_at(histogram, 0) == median) return key_at(histogram, count);
    return key_at(histogram, tap_count - 1) == median ? key_at(histogram, tap_count - 1 - count) : median;
}

// Finds the rank `rank` in each window by sliding a histogram. `size` is the window's width and height.
__kernel void rank_by_histogram(FINISH, const int rank, const int2 size, __global uint *counters) {
    Histogram histogram = {counters + get_global_id(0) * HISTOGRAM_COUNTERS, 0, 0};
    const int channels = layout.s0, height = rows.s1 - rows.s0;
    const bool goes_down = size.s1 > size.s0;
    const long along = goes_down ? STRIDE(planes) : channels, across = goes_down ? channels : STRIDE(planes);
    const int length = goes_down ? size.s1 : size.s0, edge = goes_down ? size.s0 : size.s1;
    const int positions = goes_down ? height : WIDTH(dst);
    const int2 lines = share_of((int2)(0, (goes_down ? WIDTH(dst) : height) * channels));
    if (lines.s0 < lines.s1) {
        for (int i = 0; i < HISTOGRAM_COUNTERS; i++) histogram.counts[i] = 0;
    }
    for (int line = lines.s0; line < lines.s1; line++) {
        const int first = goes_down ? line : line % channels, top = rows.s0 + (goes_down ? 0 : line / channels);
        const bool is_changed = HAS(layout.s1, line % channels);
        __global const cell *start = ROW(planes, top) + first;
        // The histogram fills up before the first window, and is empty again after the last.
        for (int position = 1 - length; position < positions + length - 1; position++) {
            __global const cell *here = start + position * along;
            if (is_changed && position < positions) {
                count_edge(&histogram, rank, here + (length - 1) * along, across, edge, 1);
            }
            if (position >= 0 && position < positions) {
                const int i = first + (goes_down ? 0 : position * channels), y = top + (goes_down ? position : 0);
                ROW(dst, y)[i] = is_changed ? (sample)rank_of(&histogram, rank, tap_count) : ROW(src, y)[i];
            }
            if (is_changed && position >= 0) count_edge(&histogram, rank, here, across, edge, -1);
        }
    }
}
