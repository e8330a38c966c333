// Histograms: one of the intensity if `shared_table` is set, and otherwise one for each channel.

#if CPU_SCHEDULE

// Each worker counts in its own part of `scratch`, and adds that to the totals once.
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

// A histogram does not fit in local memory, so a group keeps a small cache of counters there. The
// first bin to reach a slot owns it. Bins that are common, and would queue up at one global
// counter, nearly always come first; the others go straight to the totals, and rarely meet.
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

// A group takes `tile` columns and rows.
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
