// This file counts the histograms that equalisation and contrast stretching start from. It follows batch.cl,
// intensity.cl and lookup.cl, which defines the bins. Each schedule has its own version of the kernel `count`.

#if CPU_SCHEDULE

// Adds the pixels of `rows` to the histograms in `totals`, as the counting loops of `EqualizeImage` and
// `ContrastStretchImage` do. If `shared_table` is set, there is one histogram, of the intensity. Otherwise there is
// one of BINS counters for each channel. `half_step` is explained in lookup.cl.
//
// Each worker counts in its own part of `scratch`, and adds that to the totals once, at the end.
__kernel void count(SOURCE(source), const int2 rows, const Format format, INTENSITY, const int shared_table,
                    const float half_step, __global uint *restrict totals, __global uint *restrict scratch) {
    const int size = (shared_table ? 1 : CHANNELS) * BINS, width = WIDTH(source);
    __global uint *own = scratch + get_global_id(0) * size;
    for (int i = 0; i < size; i++) own[i] = 0;
    if (shared_table) {
        FOR_BATCHES(x, y, width, rows) {
            samples pixels[CHANNELS];
            read_batch(ROW(source, y), x, width, pixels);
            const LANES_OF(int) bins = {bins_of(intensity_of(format, pixels, formula, numbers), half_step)};
            FOR_LANES(i) own[bins.lane[i]] += x + i < width;
        }
    } else {
        FOR_EACH(x, y, width, rows) {
            FOR_CHANNELS(c) own[c * BINS + bin_of(ROW(source, y)[x * CHANNELS + c], half_step)]++;
        }
    }
    for (int i = 0; i < size; i++) {
        if (own[i]) atomic_add(totals + i, own[i]);
    }
}

#else

// A histogram does not fit in local memory, so each work-group keeps a small cache of counters there. A bin is
// hashed to a slot, and the first bin to reach a slot owns it. The common bins, whose updates would otherwise queue
// up at one global counter, nearly always arrive first. The others go straight to the totals, where they rarely
// collide.
#define SLOT_BITS 11
#define SLOTS (1 << SLOT_BITS)
#define VACANT 0xffffffffu

INLINE void tally(const uint bin, volatile __local uint *owners, __local uint *counts, __global uint *totals) {
    const uint slot = (bin * 2654435761u) >> (32 - SLOT_BITS);
    const uint owner = atomic_cmpxchg(owners + slot, VACANT, bin);
    if (owner == VACANT || owner == bin) {
        atomic_inc(counts + slot);
    } else {
        atomic_inc(totals + bin);
    }
}

// Counts the same histograms as the kernel above, for `EqualizeImage` and `ContrastStretchImage`. Each work-group
// takes a rectangle of pixels, whose columns and rows `tile` holds.
__kernel void count(SOURCE(source), const int2 rows, const Format format, INTENSITY, const int shared_table,
                    const float half_step, __global uint *restrict totals, const int2 tile) {
    __local uint owners[SLOTS], counts[SLOTS];
    const int id = get_local_id(0), size = get_local_size(0);
    for (int i = id; i < SLOTS; i += size) owners[i] = VACANT, counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const int left = get_group_id(0) * tile.s0, top = rows.s0 + get_group_id(1) * tile.s1;
    const int right = min(left + tile.s0, WIDTH(source)), bottom = min(top + tile.s1, rows.s1);
    const int columns = right - left, pixels = columns * (bottom - top);
    for (int i = id; i < pixels; i += size) {
        sample pixel[CHANNELS];
        read_pixel(ROW(source, top + i / columns), left + i % columns, pixel);
        if (shared_table) {
            tally(bin_of(intensity_of(format, pixel, formula, numbers), half_step), owners, counts, totals);
        } else {
            FOR_CHANNELS(c) tally(c * BINS + bin_of(pixel[c], half_step), owners, counts, totals);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = id; i < SLOTS; i += size) {
        if (counts[i]) atomic_add(totals + owners[i], counts[i]);
    }
}

#endif
