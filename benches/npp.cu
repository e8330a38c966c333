// NVIDIA's NPP on images that are already on the device, and the limit that the bus sets.
// usage: npp WIDTH HEIGHT. Prints the device's name, then a name and median milliseconds on each line.

#include "timing.h"
#include <npp.h>
#include <vector>

// Each call is timed from the host until the device has finished, as ours are.
template <class Work> static void report(const char *name, Work work) {
    std::vector<double> times;
    for (int i = 0; i < 31; i++) {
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

    void *up, *down;
    cudaStream_t streams[2];
    require(!cudaMallocHost(&up, bytes) && !cudaMallocHost(&down, bytes), "cannot pin memory");
    for (auto &stream : streams) cudaStreamCreate(&stream);
    const auto upload = [&] { return !cudaMemcpyAsync(a, up, bytes, cudaMemcpyHostToDevice, streams[0]); };
    report("bus-up", upload);
    report("bus-both", [&] { return upload() && !cudaMemcpyAsync(down, b, bytes, cudaMemcpyDeviceToHost, streams[1]); });
}
