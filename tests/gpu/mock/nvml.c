// Stands for libnvidia-ml.so.1, with the mock driver's second GPU alone.
#include <string.h>

static int calls;

int nvmlInit_v2(void) { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  *device = &calls;
  return strcmp(uuid, "GPU-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1") != 0;
}

// The total, the free and the used bytes. The first reading is the highest.
int nvmlDeviceGetMemoryInfo(void* device, unsigned long long* bytes) {
  bytes[2] = ++*(int*)device == 1 ? 3ULL << 30 : 1ULL << 30;
  return 0;
}

int nvmlDeviceGetUtilizationRates(void* device, unsigned* percent) {
  percent[0] = device ? 80 : 0;
  return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void* device, unsigned long long* millijoules) {
  *millijoules = 7000000 + 50000ULL * *(int*)device;
  return 0;
}
