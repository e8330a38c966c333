/* A driver whose kernels leave their buffers as they find them. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *items, const size_t *group, cl_uint count, const cl_event *list,
                              cl_event *event) {
  (void)kernel, (void)dimensions, (void)offset, (void)items, (void)group;
  return clEnqueueMarkerWithWaitList(queue, count, list, event);
}
