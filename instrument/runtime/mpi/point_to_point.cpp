// Sends, receives and the calls that complete them. A persistent request's bytes count at each start.
#include <pthread.h>
#include <search.h>

#include <cstdlib>

#include "instrument/runtime/mpi/wrapper.h"

namespace perfcast::runtime::mpi {
namespace {

struct PersistentRequest {
  Word handle;
  uint64_t bytes;
};

// The live persistent requests: a tsearch tree that owns them.
void* requests = nullptr;
pthread_mutex_t requests_mutex = PTHREAD_MUTEX_INITIALIZER;

struct RequestsLock {
  RequestsLock() { pthread_mutex_lock(&requests_mutex); }
  ~RequestsLock() { pthread_mutex_unlock(&requests_mutex); }
};

int by_handle(const void* left, const void* right) {
  const Word one = static_cast<const PersistentRequest*>(left)->handle;
  const Word other = static_cast<const PersistentRequest*>(right)->handle;
  return (one > other) - (one < other);
}

// The lock is held.
PersistentRequest* find(Word handle) {
  const PersistentRequest key{handle};
  void* node = tfind(&key, &requests, by_handle);
  return node ? *static_cast<PersistentRequest**>(node) : nullptr;
}

// Removes the request, and returns its bytes.
uint64_t take(Word handle) {
  const RequestsLock lock;
  PersistentRequest* request = find(handle);
  if (!request) return 0;
  const uint64_t bytes = request->bytes;
  tdelete(request, &requests, by_handle);
  std::free(request);
  return bytes;
}

void remember(Word handle, uint64_t bytes) {
  take(handle);
  auto* request = static_cast<PersistentRequest*>(std::malloc(sizeof(PersistentRequest)));
  if (!request) return;
  *request = {handle, bytes};
  const RequestsLock lock;
  if (!tsearch(request, &requests, by_handle)) std::free(request);
}

// (buffer, count, type, peer, tag, communicator, request)
uint64_t persistent(WrappedCall& call) {
  if (call.run()) remember(handle_in(call[6], 0), call.bytes(1));
  return 0;
}

// Before the call: afterwards another thread may have been given the same handle.
uint64_t request_free(WrappedCall& call) {
  if (abi.known && call[0]) take(handle_in(call[0], 0));
  return no_data(call);
}

// Open MPI swaps in a new request when the old one's buffered send is still under way, so the handles are
// compared before and after.
uint64_t start_requests(WrappedCall& call, int count, Word array) {
  if (!abi.known || count <= 0 || !array) return no_data(call);
  auto* before = static_cast<Word*>(std::malloc(count * sizeof(Word)));
  if (!before) return no_data(call);
  for (int i = 0; i < count; ++i) before[i] = handle_in(array, i);
  const int started = call.run() ? count : 0;
  uint64_t bytes = 0;
  for (int i = 0; i < started; ++i) {
    const Word after = handle_in(array, i);
    if (after != before[i]) remember(after, take(before[i]));
    const RequestsLock lock;
    if (const PersistentRequest* request = find(after)) bytes += request->bytes;
  }
  std::free(before);
  return bytes;
}

uint64_t start(WrappedCall& call) { return start_requests(call, 1, call[0]); }
uint64_t start_all(WrappedCall& call) { return start_requests(call, call.integer(0), call[1]); }

}  // namespace

PERFCAST_MPI(Send, count_at<1>);
PERFCAST_MPI(Bsend, count_at<1>);
PERFCAST_MPI(Ssend, count_at<1>);
PERFCAST_MPI(Rsend, count_at<1>);
PERFCAST_MPI(Isend, count_at<1>);
PERFCAST_MPI(Ibsend, count_at<1>);
PERFCAST_MPI(Issend, count_at<1>);
PERFCAST_MPI(Irsend, count_at<1>);
PERFCAST_MPI(Recv, count_at<1>);
PERFCAST_MPI(Irecv, count_at<1>);
PERFCAST_MPI(Mrecv, count_at<1>);
PERFCAST_MPI(Imrecv, count_at<1>);
PERFCAST_MPI(Sendrecv, count_at<1>);
PERFCAST_MPI(Sendrecv_replace, count_at<1>);

PERFCAST_MPI(Send_init, persistent);
PERFCAST_MPI(Bsend_init, persistent);
PERFCAST_MPI(Ssend_init, persistent);
PERFCAST_MPI(Rsend_init, persistent);
PERFCAST_MPI(Recv_init, persistent);
PERFCAST_MPI(Start, start);
PERFCAST_MPI(Startall, start_all);
PERFCAST_MPI(Request_free, request_free);

PERFCAST_MPI(Probe, no_data);
PERFCAST_MPI_POLL(Iprobe);
PERFCAST_MPI(Mprobe, no_data);
PERFCAST_MPI_POLL(Improbe);
PERFCAST_MPI(Wait, no_data);
PERFCAST_MPI(Waitall, no_data);
PERFCAST_MPI(Waitany, no_data);
PERFCAST_MPI(Waitsome, no_data);
PERFCAST_MPI_POLL(Test);
PERFCAST_MPI_POLL(Testall);
PERFCAST_MPI_POLL(Testany);
PERFCAST_MPI_POLL(Testsome);
PERFCAST_MPI(Request_get_status, no_data);
PERFCAST_MPI(Cancel, no_data);
PERFCAST_MPI(Buffer_detach, no_data);

}  // namespace perfcast::runtime::mpi
