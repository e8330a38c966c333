/* The functions of opencl.h. */
#include "module.h"

static unsigned long launches_on(MagickCLDevice device) {
  size_t count = 0;
  unsigned long sum = 0;
  const KernelProfileRecord *records = GetOpenCLKernelProfileRecords(device, &count);
  for (size_t i = 0; i < count; i++) sum += records[i]->count;
  return sum;
}

unsigned long launches(void) {
  size_t count = 0;
  unsigned long sum = 0;
  MagickCLDevice *devices = GetOpenCLDevices(&count, NULL);
  for (size_t i = 0; i < count; i++) sum += launches_on(devices[i]);
  return sum;
}

void profile_devices(void) {
  size_t count = 0;
  MagickCLDevice *devices = GetOpenCLDevices(&count, NULL);
  for (size_t i = 0; i < count; i++) SetOpenCLKernelProfileEnabled(devices[i], MagickTrue);
}

/* Whether a blur gives an image. */
static bool blurs(void) {
  Call call = {.image = make_image("RGBA", 1), .exception = AcquireExceptionInfo()};
  Image *result = ComputeBlurImage(call.image, GetCurrentOpenCLEnv(), 0, 2, call.exception);
  end_call(&call, result);
  return result != NULL;
}

static bool blurs_on(MagickCLDevice device) {
  unsigned long here = launches_on(device), elsewhere = launches() - here;
  return blurs() && launches_on(device) > here && launches() - launches_on(device) == elsewhere;
}

static void check_not_a_device(MagickCLDevice device) {
  size_t count = 1;
  CHECK(GetOpenCLDeviceName(device) == NULL);
  CHECK(GetOpenCLDeviceVendorName(device) == NULL);
  CHECK(GetOpenCLDeviceVersion(device) == NULL);
  CHECK(GetOpenCLDeviceType(device) == UndefinedCLDeviceType);
  CHECK(GetOpenCLDeviceBenchmarkScore(device) == -1);
  CHECK(GetOpenCLKernelProfileRecords(device, &count) == NULL && count == 0);
  SetOpenCLKernelProfileEnabled(device, MagickTrue);
  SetOpenCLDeviceEnabled(device, MagickTrue);
  CHECK(GetOpenCLDeviceEnabled(device) == MagickFalse);
}

/* Gives the one device that is enabled. */
static MagickCLDevice check_list(MagickCLDevice *devices, size_t count) {
  MagickCLDevice enabled = NULL;
  for (size_t i = 0; i < count; i++) {
    CHECK(strlen(GetOpenCLDeviceName(devices[i])) > 0);
    CHECK(strlen(GetOpenCLDeviceVendorName(devices[i])) > 0);
    CHECK(strstr(GetOpenCLDeviceVersion(devices[i]), "OpenCL") != NULL);
    if (strstr(GetOpenCLDeviceVersion(devices[i]), "PoCL") != NULL)
      CHECK(GetOpenCLDeviceType(devices[i]) == CpuCLDeviceType);
    CHECK(GetOpenCLDeviceBenchmarkScore(devices[i]) >= 1);
    if (GetOpenCLDeviceEnabled(devices[i]) && CHECK(enabled == NULL)) enabled = devices[i];
  }
  CHECK(GetOpenCLDeviceBenchmarkScore(enabled) == 1);
  return enabled;
}

static void check_switch(void) {
  CHECK(GetOpenCLEnabled() == MagickTrue);
  CHECK(SetOpenCLEnabled(MagickFalse) == MagickFalse && GetOpenCLEnabled() == MagickFalse);
  CHECK(!blurs());
  OpenCLTerminus();
  CHECK(!blurs());
  CHECK(SetOpenCLEnabled(MagickTrue) == MagickTrue && GetOpenCLEnabled() == MagickTrue);
  CHECK(blurs());
}

static void check_profile(MagickCLDevice device) {
  size_t count = 1;
  CHECK(blurs());
  CHECK(GetOpenCLKernelProfileRecords(device, &count) == NULL && count == 0);

  SetOpenCLKernelProfileEnabled(device, MagickTrue);
  CHECK(blurs());
  unsigned long once = launches_on(device), total = 0;
  CHECK(once > 0 && blurs() && launches_on(device) == 2 * once);
  const KernelProfileRecord *records = GetOpenCLKernelProfileRecords(device, &count);
  if (!CHECK(records != NULL)) return;
  CHECK(records[count] == NULL && GetOpenCLKernelProfileRecords(device, NULL) == records);
  for (size_t i = 0; i < count; i++) {
    CHECK(strlen(records[i]->kernel_name) > 0);
    CHECK(records[i]->min <= records[i]->max && records[i]->min + records[i]->max <= records[i]->total);
    total += records[i]->total;
  }
  CHECK(total > 0);

  SetOpenCLKernelProfileEnabled(device, MagickFalse);
  CHECK(blurs() && launches_on(device) == 2 * once);
}

static void check_choice(MagickCLDevice *devices, size_t count, MagickCLDevice best) {
  profile_devices();
  for (size_t wanted = 0; wanted < count; wanted++) {
    for (size_t i = 0; i < count; i++) SetOpenCLDeviceEnabled(devices[i], i == wanted ? MagickTrue : MagickFalse);
    for (size_t i = 0; i < count; i++) CHECK((GetOpenCLDeviceEnabled(devices[i]) == MagickTrue) == (i == wanted));
    CHECK(blurs_on(devices[wanted]));
  }
  for (size_t i = 0; i < count; i++) SetOpenCLDeviceEnabled(devices[i], MagickTrue);
  CHECK(blurs_on(best));
  for (size_t i = 0; i < count; i++) SetOpenCLDeviceEnabled(devices[i], MagickFalse);
  CHECK(!blurs());
}

/* Run with at least two devices. */
void test_environment(void) {
  OpenCLTerminus();
  check_not_a_device(NULL);
  check_switch();

  size_t count = 0;
  MagickCLDevice *devices = GetOpenCLDevices(&count, NULL);
  if (!CHECK(devices != NULL && count >= 2)) return;
  CHECK(GetOpenCLDevices(NULL, NULL) == devices);
  check_not_a_device(NULL);
  check_not_a_device((MagickCLDevice)(uintptr_t)8);
  MagickCLDevice best = check_list(devices, count);
  const char *name = GetOpenCLDeviceName(best);
  check_profile(best);
  check_choice(devices, count, best);

  describe("after OpenCLTerminus");
  OpenCLTerminus();
  CHECK(launches() == 0 && blurs());
  CHECK(check_list(devices, count) == best && GetOpenCLDeviceName(best) == name);
}

/* Run in a program that links ImageMagick 7 first. Its stubs answer, and the operations still work. */
void test_stubs(void) {
  size_t count = 1;
  CHECK(GetOpenCLDevices(&count, NULL) == NULL && count == 0);
  CHECK(GetOpenCLDeviceVendorName(NULL) == NULL);
  CHECK(blurs());
}
