/*
 * Takes the place of MagickCore/opencl.c, and forwards to libmagick_accel, so that the process has
 * one OpenCL environment. docs/guide/c.md describes the build.
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#include "MagickCore/studio.h"

#include "MagickCore/accelerate-private.h"
#include "MagickCore/opencl.h"

/* The result of the library's function `name`, or `otherwise` if there is no library. */
#define FORWARD(name, otherwise, ...)                                   \
  __extension__({                                                       \
    __typeof__(&name) function = FindAccelFunction(#name, MagickTrue);  \
    function == NULL ? (otherwise) : function(__VA_ARGS__);             \
  })

MagickExport MagickBooleanType GetOpenCLEnabled(void) {
  return FORWARD(GetOpenCLEnabled, MagickFalse, );
}

MagickExport MagickBooleanType SetOpenCLEnabled(MagickBooleanType value) {
  return FORWARD(SetOpenCLEnabled, MagickFalse, value);
}

MagickExport MagickCLDevice *GetOpenCLDevices(size_t *length, ExceptionInfo *exception) {
  if (length != NULL) *length = 0;
  return FORWARD(GetOpenCLDevices, NULL, length, exception);
}

MagickExport const char *GetOpenCLDeviceName(MagickCLDevice device) {
  return FORWARD(GetOpenCLDeviceName, NULL, device);
}

MagickExport const char *GetOpenCLDeviceVendorName(MagickCLDevice device) {
  return FORWARD(GetOpenCLDeviceVendorName, NULL, device);
}

MagickExport const char *GetOpenCLDeviceVersion(MagickCLDevice device) {
  return FORWARD(GetOpenCLDeviceVersion, NULL, device);
}

MagickExport MagickCLDeviceType GetOpenCLDeviceType(MagickCLDevice device) {
  return FORWARD(GetOpenCLDeviceType, UndefinedCLDeviceType, device);
}

MagickExport double GetOpenCLDeviceBenchmarkScore(MagickCLDevice device) {
  return FORWARD(GetOpenCLDeviceBenchmarkScore, -1.0, device);
}

MagickExport MagickBooleanType GetOpenCLDeviceEnabled(MagickCLDevice device) {
  return FORWARD(GetOpenCLDeviceEnabled, MagickFalse, device);
}

MagickExport void SetOpenCLDeviceEnabled(MagickCLDevice device, MagickBooleanType value) {
  FORWARD(SetOpenCLDeviceEnabled, (void) 0, device, value);
}

MagickExport void SetOpenCLKernelProfileEnabled(MagickCLDevice device, MagickBooleanType value) {
  FORWARD(SetOpenCLKernelProfileEnabled, (void) 0, device, value);
}

MagickExport const KernelProfileRecord *GetOpenCLKernelProfileRecords(MagickCLDevice device, size_t *length) {
  if (length != NULL) *length = 0;
  return FORWARD(GetOpenCLKernelProfileRecords, NULL, device, length);
}

void OpenCLTerminus(void) {
  __typeof__(&OpenCLTerminus) function = FindAccelFunction("OpenCLTerminus", MagickFalse);
  if (function != NULL) function();
}
