// This file provides runs of samples, for kernels that treat every channel alike. On the CPU schedule a run is a vector
// of 16, whatever their type, and on the GPU schedule it is one sample. Code that is written with `RUN_OF` types
// serves both. RUN_CELLS is generated from crates/plans/src/ops/window/planes.rs.

#if CPU_SCHEDULE
#define RUN RUN_CELLS
#define RUN_OF(type) JOIN(type, RUN_CELLS)
#define FOR_RUNS(i, y, length, rows)                                               \
    for (int y = share_of(rows).s0, y##_end = share_of(rows).s1; y < y##_end; y++) \
        for (int i = 0; i < (length); i += RUN)
// PoCL splits `vloadn` and the `convert_` functions into scalar operations, whereas Clang's own forms stay vectors.
#ifdef __clang__
#define LOOSE_RUN(type) typedef RUN_OF(type) __attribute__((aligned(1))) JOIN(loose_, type)
LOOSE_RUN(uchar);
LOOSE_RUN(ushort);
LOOSE_RUN(float);
#if EXACT
LOOSE_RUN(double);
#endif
#define LOAD_RUN(type, from) (*(__global const JOIN(loose_, type) *)(from))
#define STORE_RUN(type, to, run) (*(__global JOIN(loose_, type) *)(to) = (run))
#define AS_RUN_OF(type, run) __builtin_convertvector(run, RUN_OF(type))
#else
#define LOAD_RUN(type, from) vload16(0, from)
#define STORE_RUN(type, to, run) vstore16(run, 0, to)
#define AS_RUN_OF(type, run) JOIN(convert_, RUN_OF(type))(run)
#endif
#else
#define RUN 1
#define RUN_OF(type) type
#define FOR_RUNS FOR_EACH
#define LOAD_RUN(type, from) (*(from))
#define STORE_RUN(type, to, run) (*(to) = (run))
#define AS_RUN_OF(type, run) ((type)(run))
#endif

// A worker asks for the samples that lie so far ahead of those that it reads.
#define READ_AHEAD (2048 / SAMPLE_BYTES)

// This is the type of a comparison of samples, which chooses between them in `mask ? a : b`.
#if HDRI
#define SAMPLE_MASK int
#elif SAMPLE_BYTES == 2
#define SAMPLE_MASK short
#else
#define SAMPLE_MASK char
#endif

typedef RUN_OF(SAMPLE) samples;
typedef RUN_OF(SAMPLE_MASK) mask;
typedef RUN_OF(REAL) reals;

// Declares a union through which a run can be used whole, as `.all`, or by lanes, as `.lane[i]`.
#define LANES_OF(type) union { RUN_OF(type) all; type lane[RUN]; }

INLINE reals widen(const samples values) {
#if HDRI
    return AS_RUN_OF(REAL, values);
#else
    return AS_RUN_OF(REAL, AS_RUN_OF(int, values));
#endif
}

// Does what `to_sample` does, in each lane.
INLINE samples narrow(const reals values) {
#if HDRI
    return AS_RUN_OF(SAMPLE, values);
#else
    const reals low = values > (reals)0 ? values : (reals)0;
    return AS_RUN_OF(SAMPLE, AS_RUN_OF(int, (low < (reals)Q ? low : (reals)Q) + (real)0.5));
#endif
}

// Returns the whole numbers that the host sorts in place of samples, as `ScaleQuantumToShort` gives them.
INLINE samples keys_of(const samples values, const float half_step) {
#if HDRI
    const samples low = values > (samples)0 ? values : (samples)0;
    return AS_RUN_OF(float, AS_RUN_OF(int, (low < (samples)RANGE ? low : (samples)RANGE) + half_step));
#else
    return values;
#endif
}

// Says which lanes belong to a set of channels. `pattern` has a bit for each sample from the start of a pixel on, and
// the run starts `phase` samples into a pixel.
INLINE mask lanes_in(const uint pattern, const int phase) {
#if CPU_SCHEDULE
    const ushort16 bits = (ushort16)(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768);
    return AS_RUN_OF(SAMPLE_MASK, ((ushort16)((ushort)(pattern >> phase)) & bits) != (ushort16)0);
#else
    return HAS(pattern, phase);
#endif
}

// `load_some` and `store_some` are for a run that may be the last of its row, in which `count` samples are left.
INLINE samples load_some(__global const sample *from, const int count) {
    if (count >= RUN) return LOAD_RUN(SAMPLE, from);
    LANES_OF(SAMPLE) some = {(samples)0};
    _Pragma("nounroll") for (int i = 0; i < count; i++) some.lane[i] = from[i];
    return some.all;
}

INLINE void store_some(__global sample *to, const samples values, const int count) {
    if (count >= RUN) {
        STORE_RUN(SAMPLE, to, values);
    } else {
        const LANES_OF(SAMPLE) some = {values};
        _Pragma("nounroll") for (int i = 0; i < count; i++) to[i] = some.lane[i];
    }
}

// Returns the run at sample i of row y of an image that has been given margins. `layout` is (samples in such a row,
// channels, columns in the left margin, rows in the top one).
INLINE samples padded_run(SOURCE(src), const int4 layout, const Border border, const int i, const int y) {
    const int channels = layout.s1, first = i - layout.s2 * channels, line = y - layout.s3;
    const int row = border.checker && (uint)line >= (uint)HEIGHT(src) ? -1 : extend(border.y, line, HEIGHT(src));
    if (row >= 0 && first >= 0 && first + RUN <= WIDTH(src) * channels) {
        READ_SOON(ROW(src, row) + first + READ_AHEAD);
        return LOAD_RUN(SAMPLE, ROW(src, row) + first);
    }
    LANES_OF(SAMPLE) run;
    _Pragma("nounroll") for (int lane = 0; lane < RUN; lane++) {
        const int x = (i + lane) / channels, c = i + lane - x * channels;
        const int2 place = locate(border, WIDTH(src), HEIGHT(src), x - layout.s2, line);
        // Indexing the argument itself would make a GPU copy it to memory first.
        float fill = border.fill[0];
        UNROLLED(k, 6) fill = k == c ? border.fill[k] : fill;
        run.lane[lane] = place.s0 < 0 ? (sample)fill : ROW(src, place.s1)[place.s0 * channels + c];
    }
    return run.all;
}
