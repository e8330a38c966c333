// This file computes the integer correlation of one 8-bit channel with a matrix of 3, 5, 7 or 9 columns and rows.
// It mirrors Arm Compute Library's `convolution_rectangle`, and not anything in ImageMagick.
//
// A work-item makes a run of eight pixels (RUN) in each of four rows (ROWS). Both numbers are generated from
// crates/plans/src/ops/convolution/rectangle.rs. A run needs at most sixteen pixels of each source row, which are
// loaded once and stay in registers.

// This holds every entry of the matrix or, if the matrix is separable, the row and then the column whose product it
// is. It is passed as a kernel argument, so it needs no upload of its own.
typedef struct {
    int of[81];
} Table;

typedef struct __attribute__((packed)) {
    uchar16 bytes;
} Unaligned;

// Returns sixteen pixels of row `y` from column `x` on, whether they are inside the image or not.
INLINE uchar16 window(SOURCE(image), const Border border, const int x, const int y) {
    const int row = extend(border.y, y, HEIGHT(image));
    const uchar fill = (uchar)border.fill[0];
    if (row < 0) return (uchar16)fill;
    if (x >= 0 && x + 20 <= WIDTH(image)) {
#if CPU_SCHEDULE
        return ((__global const Unaligned *)(ROW(image, row) + x))->bytes;
#else
        // A GPU loads only aligned words, so this takes the five words that hold the pixels and shifts them into
        // place. `at` is computed from the view because, if it were written as a difference of pointers, LLVM 15
        // would drop its rounding down to a whole word.
        const long at = image_view.s0 + row * STRIDE(image) + x;
        __global const uint *words = (__global const uint *)image_data + (at >> 2);
        const uint shift = 8 * ((uint)at & 3);
#define WORD(i) (uint)(((ulong)words[i + 1] << 32 | words[i]) >> shift)
        return as_uchar16((uint4)(WORD(0), WORD(1), WORD(2), WORD(3)));
#endif
    }
    ulong low = 0, high = 0;
    _Pragma("unroll 4") for (int i = 0; i < 16; i++) {
        const int column = extend(border.x, x + i, WIDTH(image));
        const ulong pixel = (ulong)(column < 0 ? fill : ROW(image, row)[column]) << 8 * (i & 7);
        low |= i < 8 ? pixel : 0;
        high |= i < 8 ? 0 : pixel;
    }
    return as_uchar16((ulong2)(low, high));
}

// Slides one row of `width` coefficients along the window, and returns the sums for eight neighbouring pixels.
INLINE int8 across(const int16 pixels, const int *k, const int width) {
    int8 sum = k[0] * pixels.s01234567 + k[1] * pixels.s12345678 + k[2] * pixels.s23456789;
    if (width > 3) sum += k[3] * pixels.s3456789a + k[4] * pixels.s456789ab;
    if (width > 5) sum += k[5] * pixels.s56789abc + k[6] * pixels.s6789abcd;
    if (width > 7) sum += k[7] * pixels.s789abcde + k[8] * pixels.s89abcdef;
    return sum;
}

// Divides by the scale, rounding towards zero. `divider` holds a multiplier and a shift that stand for the scale:
// for the magnitude n of any sum, `n * multiplier >> 31 >> shift` equals `n / scale`.
INLINE int8 divide(const int8 sum, const uint2 divider) {
    const int8 sign = sum >> 31;
    const ulong8 product = CONVERT_VECTOR(ulong, 8, as_uint8((sum ^ sign) - sign) << 1) * (ulong)divider.s0;
    return (as_int8(CONVERT_VECTOR(uint, 8, product >> 32) >> divider.s1) ^ sign) - sign;
}

INLINE int8 saturate(const int8 value, const int least, const int most) {
    const int8 low = value > least ? value : (int8)least;
    return low < most ? low : (int8)most;
}

// A CPU stores a run at any address, and its target may start anywhere. A GPU's target starts at an aligned address,
// and a run has to be aligned within that.
#if CPU_SCHEDULE
#define RUN_ALIGNMENT __attribute__((aligned(1)))
#define CAN_STORE_RUN(at) true
#else
#define RUN_ALIGNMENT
#define CAN_STORE_RUN(at) ((at & (RUN - 1)) == 0)
#endif

// Stores those pixels of the run at column `x` that lie within `columns`: at once if all of them do.
#define STORE_RUN(type, values)                                                                  \
    const long at = target_view.s0 + y * STRIDE(target) + x;                                     \
    __global type *to = (__global type *)target_data + at;                                       \
    const type##8 run = CONVERT_VECTOR(type, 8, values);                                         \
    if (x >= columns.s0 && x + RUN <= columns.s1 && CAN_STORE_RUN(at)) {                         \
        typedef type##8 RUN_ALIGNMENT whole_run;                                                 \
        *(__global whole_run *)to = run;                                                         \
    } else {                                                                                     \
        const type lanes[RUN] = {run.s0, run.s1, run.s2, run.s3, run.s4, run.s5, run.s6, run.s7}; \
        UNROLLED(i, RUN) {                                                                       \
            if (x + i >= columns.s0 && x + i < columns.s1) to[i] = lanes[i];                     \
        }                                                                                        \
    }

#if !CPU_SCHEDULE
// The tile holds a work-group's source pixels in local memory, with one run in each ulong. Under `Grid::Each`, a
// group is at most 32 by 8 work-items; the rest is room for the matrix's reach.
#define TILE_RUNS (32 + 2)
#define TILE_ROWS (8 * ROWS + 8)

// Fills as much of the tile as the group will read. Pixels at or past the column and row in `end` are not made, so
// their inputs are left out.
INLINE void load_tile(SOURCE(source), const Border border, const int2 corner, const int top, const int2 end,
                      const int height, __local ulong *tile) {
    const int2 size = (int2)(get_local_size(0), get_local_size(1));
    const int2 first = (int2)(get_group_id(0) * size.x * RUN, top + get_group_id(1) * size.y * ROWS);
    const int columns = min(size.x * RUN, end.x - first.x) + 8, rows = min(size.y * ROWS, end.y - first.y) + height - 1;
    for (int i = 2 * (get_local_id(1) * size.x + get_local_id(0)); i < rows * TILE_RUNS; i += 2 * size.x * size.y) {
        const int2 within = (int2)(i % TILE_RUNS * RUN, i / TILE_RUNS), at = first + corner + within;
        if (within.x < columns) vstore2(as_ulong2(window(PASS(source), border, at.x, at.y)), 0, tile + i);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}
#endif

// Correlates the source with the matrix, divides by the scale and saturates, as `convolution_rectangle` does.
//
// - `columns` and `rows` are the ranges of the target to make.
// - `corner` is the offset from a pixel of the target to its top left neighbour in the source. For example, it is
//   (-1, -1) for a 3x3 matrix and a target of the source's size.
// - `matrix` is (width, height, whether `table` holds a row and a column, whether the target's samples are shorts).
// - `divider` is as for `divide`.
//
// On the GPU schedule, both images must start at an aligned address, as staged and resident images do.
__kernel void rectangle(SOURCE(source), SURFACE(void, target), const int2 columns, const int2 rows,
                        const int2 corner, const Border border, const Table table, const int4 matrix,
                        const uint2 divider) {
    const int width = matrix.s0, height = matrix.s1;
#if !CPU_SCHEDULE
    __local ulong tile[TILE_ROWS * TILE_RUNS];
    load_tile(PASS(source), border, corner, rows.s0, (int2)(columns.s1, rows.s1), height, tile);
    __local const ulong *own = tile + get_local_id(1) * ROWS * TILE_RUNS + get_local_id(0);
#endif
    const int2 blocks = (int2)(0, (rows.s1 - rows.s0 + ROWS - 1) / ROWS);
    FOR_EACH(item, block, (columns.s1 + RUN - 1) / RUN, blocks) {
        const int x = item * RUN, top = rows.s0 + block * ROWS, count = min(ROWS, rows.s1 - top);
        int8 sums[ROWS];
        UNROLLED(r, ROWS) sums[r] = 0;
        for (int v = 0; v < count + height - 1; v++) {
#if CPU_SCHEDULE
            const int16 pixels =
                CONVERT_VECTOR(int, 16, window(PASS(source), border, x + corner.x, top + corner.y + v));
#else
            const int16 pixels = CONVERT_VECTOR(int, 16, as_uchar16(vload2(0, own + v * TILE_RUNS)));
#endif
            if (matrix.s2) {
                const int8 row = across(pixels, table.of, width);
                UNROLLED(r, ROWS) if ((uint)(v - r) < (uint)height) sums[r] += table.of[width + v - r] * row;
            } else {
                UNROLLED(r, ROWS) {
                    if ((uint)(v - r) < (uint)height) sums[r] += across(pixels, table.of + (v - r) * width, width);
                }
            }
        }
        UNROLLED(r, ROWS) {
            const int y = top + r;
            const int8 quotient = divide(sums[r], divider);
            if (r < count && matrix.s3) {
                STORE_RUN(short, saturate(quotient, -32768, 32767))
            } else if (r < count) {
                STORE_RUN(uchar, saturate(quotient, 0, 255))
            }
        }
    }
}
