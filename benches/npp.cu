// NVIDIA's NPP on images that are already on the device and on images in ordinary memory, and the limit that the bus sets.
// usage: npp WIDTH HEIGHT. Prints the device's name, then a name and median milliseconds on each line.

#include "timing.h"
#include <memory>
#include <npp.h>
#include <string>
#include <vector>

// Each call is timed from the host until the device has finished, as ours are.
template <class Work> static void report(const char *name, Work work, int repeats = 31) {
    std::vector<double> times;
    for (int i = 0; i < repeats; i++) {
        const double start = now();
        require(work() && cudaDeviceSynchronize() == cudaSuccess, name);
        times.push_back(now() - start);
    }
    printf("%s %.4f\n", name, median(times.data(), times.size()));
}

template <class T> static T *on_device(size_t count, T value) {
    T *memory;
    const std::vector<T> values(count, value);
    require(cudaMalloc(&memory, count * sizeof(T)) == cudaSuccess, "out of device memory");
    cudaMemcpy(memory, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
    return memory;
}

int main(int argc, char **argv) {
    require(argc == 3, "usage: npp WIDTH HEIGHT");
    const NppiSize size = {atoi(argv[1]), atoi(argv[2])};
    const size_t pixels = (size_t)size.width * size.height, bytes = pixels * 16;
    const int step = size.width * 16;

    cudaDeviceProp device;
    require(cudaGetDeviceProperties(&device, 0) == cudaSuccess, "no CUDA device");
    NppStreamContext context = {};
    context.nMultiProcessorCount = device.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    puts(device.name);

    float *a = on_device(pixels * 4, 0.5f), *b = on_device(pixels * 4, 0.f), *c = on_device(pixels * 4, 0.f);
    const float *weights = on_device(79, 0.01f);
    const Npp32s *whole_weights = on_device<Npp32s>(35, 1);
    const NppiPoint origin = {0, 0}, centre = {3, 2};
    const auto edge = NPP_BORDER_REPLICATE;
    for (const int n : {17, 79}) {
        report(n == 17 ? "separable-17" : "separable-79", [&] {
            return !nppiFilterRowBorder_32f_C4R_Ctx(a, step, size, origin, b, step, size, weights, n, n / 2, edge, context) &&
                   !nppiFilterColumnBorder_32f_C4R_Ctx(b, step, size, origin, c, step, size, weights, n, n / 2, edge, context);
        });
    }
    report("convolve-7x5", [&] {
        return !nppiFilterBorder_32f_C4R_Ctx(a, step, size, origin, b, step, size, weights, {7, 5}, centre, edge, context);
    });
    report("rectangle-7x5", [&] {
        return !nppiFilterBorder_8u_C1R_Ctx((Npp8u *)a, size.width, size, origin, (Npp8u *)b, size.width, size,
                                            whole_weights, {7, 5}, centre, 35, edge, context);
    });

    // Each of these is timed on the device, and again from ordinary memory to ordinary memory, as "host-NAME".
    const std::vector<float> source(pixels * 4, 0.5f);
    float *large = on_device(pixels * 8, 0.f);
    const auto both_ways = [&](const std::string &name, NppiSize made, auto work) {
        const size_t made_bytes = (size_t)made.width * made.height * 16;
        report(name.c_str(), [&] { return work(made, made.width * 16) >= 0; });
        report(("host-" + name).c_str(), [&] {
            const std::unique_ptr<char[]> result(new char[made_bytes]);
            return !cudaMemcpy(a, source.data(), bytes, cudaMemcpyHostToDevice) && work(made, made.width * 16) >= 0 &&
                   !cudaMemcpy(result.get(), large, made_bytes, cudaMemcpyDeviceToHost);
        }, 5);
    };
    const auto all_of = [](NppiSize image) { return NppiRect{0, 0, image.width, image.height}; };
    const auto times = [&](double x, double y) { return NppiSize{(int)(size.width * x), (int)(size.height * y)}; };
    for (const auto mirror : {std::pair{"flip", NPP_HORIZONTAL_AXIS}, {"flop", NPP_VERTICAL_AXIS}, {"rotate-180", NPP_BOTH_AXIS}}) {
        both_ways(mirror.first, size, [&](NppiSize, int to) {
            return nppiMirror_32f_C4R_Ctx(a, step, large, to, size, mirror.second, context);
        });
    }
    both_ways("transpose", {size.height, size.width}, [&](NppiSize, int to) {
        return nppiTranspose_32f_C4R_Ctx(a, step, large, to, size, context);
    });
    for (const auto resize : {std::pair{"sample", 0.37}, {"sample-up", 1.25}, {"scale", 0.41}}) {
        const int method = resize.first == std::string("scale") ? NPPI_INTER_SUPER : NPPI_INTER_NN;
        both_ways(resize.first, times(resize.second, resize.second), [&](NppiSize made, int to) {
            return nppiResize_32f_C4R_Ctx(a, step, size, all_of(size), large, to, made, all_of(made), method, context);
        });
    }
    const double turn[2][3] = {{0.999048, -0.043619, 0.043619 * size.height}, {0.043619, 0.999048, 0}};
    const double perspective[3][3] = {{1.02, 0.03, -4}, {0.01, 1.04, -3}, {0.00001, 0.00002, 1}};
    both_ways("rotate", times(1.033, 1.058), [&](NppiSize made, int to) {
        return nppiWarpAffine_32f_C4R_Ctx(a, size, step, all_of(size), large, to, all_of(made), turn, NPPI_INTER_CUBIC, context);
    });
    both_ways("distort", size, [&](NppiSize made, int to) {
        return nppiWarpPerspective_32f_C4R_Ctx(a, size, step, all_of(size), large, to, all_of(made), perspective, NPPI_INTER_CUBIC, context);
    });
    const Npp8u *ones = on_device<Npp8u>(25, 1);
    both_ways("dilate", size, [&](NppiSize, int to) {
        return nppiDilateBorder_32f_C4R_Ctx(a, step, size, origin, large, to, size, ones, {5, 5}, {2, 2}, edge, context);
    });
    both_ways("erode", size, [&](NppiSize, int to) {
        return nppiErodeBorder_32f_C4R_Ctx(a, step, size, origin, large, to, size, ones, {3, 3}, {1, 1}, edge, context);
    });
    both_ways("mean", size, [&](NppiSize, int to) {
        return nppiFilterBoxBorder_32f_C4R_Ctx(a, step, size, origin, large, to, size, {7, 7}, {3, 3}, edge, context);
    });
    for (const int n : {3, 5}) {
        // This has no border, so it makes only the pixels whose window is inside.
        const NppiSize inside = {size.width - n + 1, size.height - n + 1};
        Npp32u scratch_bytes = 0;
        nppiFilterMedianGetBufferSize_32f_C4R_Ctx(inside, {n, n}, &scratch_bytes, context);
        Npp8u *scratch = on_device<Npp8u>(scratch_bytes + 1, 0);
        both_ways("median-" + std::to_string(n), size, [&](NppiSize, int to) {
            return nppiFilterMedian_32f_C4R_Ctx(a + n / 2 * (size.width + 1) * 4, step, large, to, inside, {n, n}, {n / 2, n / 2}, scratch, context);
        });
    }

    void *up, *down;
    cudaStream_t streams[2];
    require(!cudaMallocHost(&up, bytes) && !cudaMallocHost(&down, bytes), "cannot pin memory");
    for (auto &stream : streams) cudaStreamCreate(&stream);
    const auto upload = [&] { return !cudaMemcpyAsync(a, up, bytes, cudaMemcpyHostToDevice, streams[0]); };
    report("bus-up", upload);
    report("bus-both", [&] { return upload() && !cudaMemcpyAsync(down, b, bytes, cudaMemcpyDeviceToHost, streams[1]); });
}
