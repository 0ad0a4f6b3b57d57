// Stands for libcupti, with the toolkit's own declarations and newest records, at its least helpful: only a
// flush delivers buffers, and the one in use holds unfinished work until the job waits for the GPU. Work
// that is queued holds its buffer until its time has come.
//
// MOCK_CUPTI_VERSION, MOCK_CUPTI_REFUSAL (a CUptiResult) and MOCK_CUPTI_DROPPED make it misbehave.
#include <cupti_activity.h>
#include <cupti_runtime_cbid.h>
#include <cupti_version.h>
#include <pthread.h>
#include <stdlib.h>

#include "driver.h"

typedef union {
#if CUPTI_API_VERSION >= 130000
  CUpti_ActivityKernel10 kernel;
  CUpti_ActivityMemcpy6 copy;
#else
  CUpti_ActivityKernel9 kernel;
  CUpti_ActivityMemcpy5 copy;
#endif
  CUpti_ActivityMemcpyPtoP4 peer_copy;
  CUpti_ActivityGraphTrace2 graph;
} Record;

typedef struct Buffer {
  struct Buffer* next;
  uint8_t* bytes;
  size_t size, most, records;
  uint64_t done_ns;  // of its last queued work
} Buffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Buffer* buffers;  // the newest first
static int unfinished;
static uint64_t done_ns;
static int enabled[CUPTI_ACTIVITY_KIND_COUNT];
static int reports_reset;
static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;

static int setting(const char* name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

static void add(Record record) {
  if (!enabled[record.kernel.kind]) return;
  if (!buffers || buffers->records == buffers->most) {
    Buffer* fresh = calloc(1, sizeof *fresh);
    request(&fresh->bytes, &fresh->size, &fresh->most);
    if (fresh->most == 0 || fresh->most > fresh->size / sizeof record)
      fresh->most = fresh->size / sizeof record;
    fresh->next = buffers;
    buffers = fresh;
  }
  ((Record*)buffers->bytes)[buffers->records++] = record;
  buffers->done_ns = done_ns;
}

static void listen(const MockWork* work) {
  const CUpti_CallbackData entering = {.callbackSite = CUPTI_API_ENTER};
  if (work->what == mock_reset && reports_reset && work->done_ns == 0)
    subscriber(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020, &entering);
  pthread_mutex_lock(&lock);
  unfinished = work->what != mock_wait && work->done_ns == 0;
  done_ns = work->done_ns;
  if (work->what == mock_reset) {
    buffers = NULL;
  } else if (work->what == mock_graph && enabled[CUPTI_ACTIVITY_KIND_GRAPH_TRACE]) {
    add((Record){.graph = {.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE, .start = work->start_ns, .end = work->end_ns}});
  } else if (work->what == mock_launch || work->what == mock_graph) {
    add((Record){.kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                            .name = work->kernel,
.deviceId = work->device,
                            .gridX = work->grid[0],
                            .gridY = work->grid[1],
                            .gridZ = work->grid[2],
                            .blockX = work->block[0],
                            .blockY = work->block[1],
                            .blockZ = work->block[2],
                            .start = work->start_ns,
                            .end = work->end_ns}});
  } else if (work->what == mock_copy && work->copy_kind == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP) {
    add((Record){.peer_copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                               .copyKind = work->copy_kind,
                               .bytes = work->bytes,
                               .start = work->start_ns,
                               .end = work->end_ns}});
  } else if (work->what == mock_copy) {
    add((Record){.copy = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                          .copyKind = work->copy_kind,
                          .bytes = work->bytes,
                          .start = work->start_ns,
                          .end = work->end_ns}});
  }
  pthread_mutex_unlock(&lock);
}

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = setting("MOCK_CUPTI_VERSION", CUPTI_API_VERSION);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  *text = result == CUPTI_SUCCESS ? "CUPTI_SUCCESS" : "CUPTI_ERROR";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data) {
  if (subscriber) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  *handle = data ? data : &subscriber;
  subscriber = callback;
  return setting("MOCK_CUPTI_REFUSAL", CUPTI_SUCCESS);
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
  (void)handle;
  subscriber = NULL;
  reports_reset = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  (void)handle;
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API && id == CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020)
    reports_reset = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
  request = requested;
  complete = completed;
  mock_listener = listen;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  enabled[kind] = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  enabled[kind] = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  if (!complete) return CUPTI_ERROR_INVALID_OPERATION;
  pthread_mutex_lock(&lock);
  Buffer** first_done =
      buffers && unfinished && flag != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? &buffers->next : &buffers;
  while (*first_done && flag != CUPTI_ACTIVITY_FLAG_FLUSH_FORCED && (*first_done)->done_ns > mock_now_ns())
    first_done = &(*first_done)->next;
  Buffer* done = *first_done;
  *first_done = NULL;
  pthread_mutex_unlock(&lock);
  while (done) {
    Buffer* next = done->next;
    complete(NULL, 0, done->bytes, done->size, done->records * sizeof(Record));
    free(done);
    done = next;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  uint8_t* next = *record ? (uint8_t*)*record + sizeof(Record) : buffer;
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = (CUpti_Activity*)next;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t* dropped) {
  *dropped = context || stream ? 0 : setting("MOCK_CUPTI_DROPPED", 0);
  return CUPTI_SUCCESS;
}
