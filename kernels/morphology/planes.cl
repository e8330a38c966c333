// This file has the planes from which extremes.cl, sums.cl and ranks.cl work. It follows runs.cl. Its Rust side is
// crates/plans/src/ops/morphology/planes.rs, which explains them, and CELL is the type of a plane's entries.
//
// Row y of plane 0 starts with the top left sample of the window of pixel (0, y). So the window of any sample starts
// at that sample's own place in the plane, and a tap is a distance from there.

typedef CELL cell;
typedef BATCH_OF(CELL) cells;

#define TAPS __global const long *restrict taps, const int tap_count

// Declares the first arguments of a kernel that makes the result from planes. `layout` is (channels, the channels to
// change as `lanes_in` takes them).
#define FINISH SOURCE(src), TARGET(dst), const int2 rows, const uint2 layout, SURFACE(const cell, planes), TAPS
#define ROW_SAMPLES (WIDTH(dst) * (int)layout.s0)

// Stores a run of results at sample i of row y, except where a channel is to stay as it is.
INLINE void store_results(SOURCE(src), TARGET(dst), const uint2 layout, const int i, const int y, samples results) {
    const int left = ROW_SAMPLES - i;
    if (layout.s1 != 0xffffffff) {
        results = lanes_in(layout.s1, i % layout.s0) ? results : load_some(ROW(src, y) + i, left);
    }
    store_some(ROW(dst, y) + i, results, left);
}

// Defines the kernel that makes plane 0. `cells_of(run, phase, conversion)` converts a run that starts `phase`
// samples into a pixel.
#define PAD_KERNEL(Conversion)                                                                            \
    __kernel void pad(SOURCE(src), SURFACE(cell, planes), const int2 rows, const int4 layout,             \
                      const Border border, const Conversion conversion) {                                 \
        FOR_BATCHES(i, y, layout.s0, rows) {                                                                 \
            const samples run = padded_run(PASS(src), layout, border, i, y);                              \
            STORE_RUN(CELL, ROW(planes, y) + i, cells_of(run, (uint)i % (uint)layout.s1, conversion));    \
        }                                                                                                 \
    }

// Defines the kernel that makes a further plane with `folded(cells, taps, tap_count)`. `place` is (the cells to make
// in each row, where the plane starts in a row).
#define FOLD_KERNEL                                                                          \
    __kernel void fold(SURFACE(cell, planes), const int2 rows, const int2 place, TAPS) {     \
        FOR_BATCHES(i, y, place.s0, rows) {                                                     \
            __global cell *here = ROW(planes, y) + i;                                        \
            STORE_RUN(CELL, here + place.s1, folded(here, taps, tap_count));                 \
        }                                                                                    \
    }
