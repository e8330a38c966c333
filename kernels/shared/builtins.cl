// The built-in device has no OpenCL driver, so this file supplies the OpenCL functions that the CPU schedule's kernels
// call. It precedes each program when crates/builtin compiles it. A function that is missing here fails the link.

#define SUPPLIED static inline __attribute__((always_inline, overloadable))

// A launch is a loop over workers, which are work-items in groups of one. These two come from crates/builtin/worker.c.
__attribute__((const, visibility("hidden"))) size_t maccel_worker(void);
__attribute__((const, visibility("hidden"))) size_t maccel_workers(void);
#define get_global_id(axis) ((axis) ? 0 : maccel_worker())
#define get_global_size(axis) ((axis) ? 1 : maccel_workers())

#define atomic_add(counter, amount) __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED)
#define clz __builtin_clz
#define fabs __builtin_fabs

#define min supplied_min
#define max supplied_max
#define clamp(x, low, high) min(max(x, low), high)
SUPPLIED int min(const int a, const int b) { return a < b ? a : b; }
SUPPLIED int max(const int a, const int b) { return a > b ? a : b; }

#define any(lanes) (__builtin_reduce_or(lanes) < 0)

// The rest work on one lane after another. The compiler makes vector instructions of the square roots and the fused
// products, and calls the C library for the others.
#define sqrt supplied_sqrt
#define sin supplied_sin
#define cos supplied_cos
#define exp supplied_exp
#define fma supplied_fma

#define EACH_LANE(lanes, result) \
    _Pragma("unroll") for (int i = 0; i < (lanes); i++) x[i] = result; \
    return x

#define FOR_VECTORS_OF(lanes)                                                                 \
    SUPPLIED double##lanes sqrt(double##lanes x) { EACH_LANE(lanes, __builtin_sqrt(x[i])); }  \
    SUPPLIED float##lanes sqrt(float##lanes x) { EACH_LANE(lanes, __builtin_sqrtf(x[i])); }   \
    SUPPLIED double##lanes sin(double##lanes x) { EACH_LANE(lanes, __builtin_sin(x[i])); }    \
    SUPPLIED double##lanes cos(double##lanes x) { EACH_LANE(lanes, __builtin_cos(x[i])); }    \
    SUPPLIED float##lanes exp(float##lanes x) { EACH_LANE(lanes, __builtin_expf(x[i])); }     \
    SUPPLIED double##lanes fma(double##lanes x, const double##lanes y, const double##lanes z) { \
        EACH_LANE(lanes, __builtin_fma(x[i], y[i], z[i]));                                    \
    }

FOR_VECTORS_OF(2)
FOR_VECTORS_OF(4)
FOR_VECTORS_OF(8)
FOR_VECTORS_OF(16)
SUPPLIED double sqrt(const double x) { return __builtin_sqrt(x); }
SUPPLIED float sqrt(const float x) { return __builtin_sqrtf(x); }
SUPPLIED double fma(const double x, const double y, const double z) { return __builtin_fma(x, y, z); }
