// Stands for torch.profiler: a library that is linked with CUPTI, and takes its buffers without subscribing.
#include <cupti_activity.h>
#include <stdlib.h>

static size_t bytes_seen;

static void give(uint8_t** buffer, size_t* size, size_t* records) {
  *buffer = malloc(*size = 1 << 20);
  *records = 0;
}

static void take(CUcontext context, uint32_t stream, uint8_t* buffer, size_t size, size_t used) {
  bytes_seen += context || stream || size != 1 << 20 ? 0 : used;
  free(buffer);
}

int profiler_subscribe(void) {
  CUpti_SubscriberHandle handle = NULL;
  return cuptiSubscribe(&handle, (CUpti_CallbackFunc)abort, NULL) == CUPTI_SUCCESS;
}

int profiler_start(void) {
  return cuptiActivityRegisterCallbacks(give, take) == CUPTI_SUCCESS &&
         cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS;
}

// Returns whether it has seen any record.
int profiler_stop(void) { return cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS && bytes_seen > 0; }
