// This file provides runs of samples, for kernels that treat every channel alike. It follows batch.cl. A run is a batch
// whose lanes hold consecutive samples of a row, whichever channels those belong to: 16 of them on the CPU schedule,
// and one on the GPU schedule. RUN_CELLS is generated from crates/plans/src/ops/morphology/planes.rs.

#if CPU_SCHEDULE
#if BATCH != RUN_CELLS
#error "The planes are laid out for runs of another length"
#endif
#define LOAD_RUN(type, from) LOAD_VECTOR(type, BATCH, from)
#define STORE_RUN(type, to, run) STORE_VECTOR(type, BATCH, to, run)
#else
#define LOAD_RUN(type, from) (*(from))
#define STORE_RUN(type, to, run) (*(to) = (run))
#endif

// A worker prefetches the samples that lie this far ahead of those that it reads.
#define READ_AHEAD (2048 / SAMPLE_BYTES)

// This is the type of a comparison of samples, which chooses between them in `mask ? a : b`.
#if HDRI
#define SAMPLE_MASK int
#elif SAMPLE_BYTES == 2
#define SAMPLE_MASK short
#else
#define SAMPLE_MASK char
#endif

typedef BATCH_OF(SAMPLE_MASK) mask;

// Returns the whole numbers that the host sorts in place of samples, as `ScaleQuantumToShort` gives them.
INLINE samples keys_of(const samples values, const float half_step) {
#if HDRI
    const samples low = values > (samples)0 ? values : (samples)0;
    return CAST(float, CAST(int, (low < (samples)RANGE ? low : (samples)RANGE) + half_step));
#else
    return values;
#endif
}

// Says which lanes belong to a set of channels. `pattern` has a bit for each sample from the start of a pixel on, and
// the run starts `phase` samples into a pixel.
INLINE mask lanes_in(const uint pattern, const int phase) {
#if CPU_SCHEDULE
    const ushort16 bits = (ushort16)(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768);
    return CAST(SAMPLE_MASK, ((ushort16)((ushort)(pattern >> phase)) & bits) != (ushort16)0);
#else
    return HAS(pattern, phase);
#endif
}

// Returns the run at sample i of row y of an image that has been given margins. `layout` is (samples in such a row,
// channels, columns in the left margin, rows in the top one).
INLINE samples padded_run(SOURCE(src), const int4 layout, const Border border, const int i, const int y) {
    const int channels = layout.s1, first = i - layout.s2 * channels, line = y - layout.s3;
    const int row = border.checker && (uint)line >= (uint)HEIGHT(src) ? -1 : extend(border.y, line, HEIGHT(src));
    if (row >= 0 && first >= 0 && first + BATCH <= WIDTH(src) * channels) {
        READ_SOON(ROW(src, row) + first + READ_AHEAD);
        return LOAD_RUN(SAMPLE, ROW(src, row) + first);
    }
    LANES_OF(SAMPLE) run;
    _Pragma("nounroll") for (int lane = 0; lane < BATCH; lane++) {
        const int x = (i + lane) / channels, c = i + lane - x * channels;
        const int2 place = locate(border, WIDTH(src), HEIGHT(src), x - layout.s2, line);
        // Indexing the argument itself would make a GPU copy it to memory first.
        float fill = border.fill[0];
        UNROLLED(k, 6) fill = k == c ? border.fill[k] : fill;
        run.lane[lane] = place.s0 < 0 ? (sample)fill : ROW(src, place.s1)[place.s0 * channels + c];
    }
    return run.all;
}
