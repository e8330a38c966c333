// This file changes the type and the layout of an image's samples. Its Rust side is
// crates/plans/src/ops/moving/reformat.rs.
//
// One program serves every pair of formats, so it does not use `sample`. A surface is declared as bytes, although
// its view counts in samples. The three types are told apart by their sizes: 1 for uchar, 2 for ushort, 4 for float.

// Returns the 16-bit sample for a float from 0 to 1, as ImageMagick 7's `ScaleQuantumToShort` does. NaN becomes 0.
INLINE uint short_of_float(const float value) {
#pragma OPENCL FP_CONTRACT OFF
    const float quantum = value * 65535.0f, low = quantum > 0 ? quantum : 0;
    return (int)((low < 65535.0f ? low : 65535.0f) + 0.5f);
}

// Returns the float nearest to `value / 65535`. Not every device divides exactly, but in binary that quotient is the
// 16 bits of `value` repeated for ever, and 64 bits of it are enough to round.
INLINE float float_of_short(const uint value) {
    return (float)(value * 0x0001000100010001UL) * 0x1p-64f;
}

// Returns sample `i` of a buffer. A float comes as its bits, so that copying it cannot change a NaN.
INLINE uint load_bits(__global const uchar *data, const long i, const int bytes) {
    return bytes == 1 ? data[i] : bytes == 2 ? ((__global const ushort *)data)[i] : ((__global const uint *)data)[i];
}

INLINE void store_bits(__global uchar *data, const long i, const int bytes, const uint bits) {
    if (bytes == 1) data[i] = bits;
    else if (bytes == 2) ((__global ushort *)data)[i] = bits;
    else ((__global uint *)data)[i] = bits;
}

// Changes a sample's type by way of 16 bits. The rounding to 8 bits is that of `ScaleQuantumToChar`.
INLINE uint retyped(const uint bits, const int from, const int to) {
    if (from == to) return bits;
    const uint wide = from == 1 ? 257 * bits : from == 2 ? bits : short_of_float(as_float(bits));
    return to == 1 ? (wide + 128) / 257 : to == 2 ? wide : as_uint(float_of_short(wide));
}

#define ARGUMENTS SURFACE(const uchar, src), SURFACE(uchar, dst), const int2 rows, const int2 channels, const int8 picks

// The body of the kernel. `from` and `to` are constants wherever this is called, so each pair gets loops of its own.
INLINE void reformat_rows(ARGUMENTS, const int from, const int to) {
    const int pick[5] = {picks.s0, picks.s1, picks.s2, picks.s3, picks.s4};
    FOR_EACH(x, y, WIDTH(dst), rows) {
        const long read = src_view.s0 + y * STRIDE(src) + x * channels.s0;
        const long written = dst_view.s0 + y * STRIDE(dst) + x * channels.s1;
        UNROLLED(c, 5) {
            if (c >= channels.s1) break;
            const uint bits =
                pick[c] < 0 ? retyped(255, 1, to) : retyped(load_bits(src_data, read + pick[c], from), from, to);
            store_bits(dst_data, written + c, to, bits);
        }
    }
}

#define PAIR(from, to) \
    if (bytes.s0 == from && bytes.s1 == to) reformat_rows(PASS(src), PASS(dst), rows, channels, picks, from, to)

// `channels` and `bytes` are each (the source's, the result's). `picks` has the source's channel for each of the
// result's, or -1 for an opaque alpha.
__kernel void reformat(ARGUMENTS, const int2 bytes) {
    PAIR(1, 1); PAIR(1, 2); PAIR(1, 4);
    PAIR(2, 1); PAIR(2, 2); PAIR(2, 4);
    PAIR(4, 1); PAIR(4, 2); PAIR(4, 4);
}
