#include "instrument/runtime/stacks.h"

#include <pthread.h>

#include <cstddef>
#include <iterator>

#include "instrument/runtime/arena.h"

namespace perfcast::runtime {

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadStack* own_stack = nullptr;

namespace {

static_assert(offsetof(ThreadStack, frames) == offsetof(ThreadStack, stack) + sizeof(trace::Stack));

pthread_key_t stack_key;
std::atomic<ThreadStack*> newest;

// pthread_exit leaves frames behind.
void release_stack(void* held) {
  auto* thread = static_cast<ThreadStack*>(held);
  std::atomic_ref(thread->stack.depth).store(0, std::memory_order_relaxed);
  thread->in_mpi = false;
  own_stack = nullptr;
  thread->taken = false;
}

ThreadStack* add_stack() {
  auto* thread = allocate<ThreadStack>();
  if (!thread) return nullptr;
  thread->stack.last_frame = std::size(thread->frames) - 1;
  thread->taken = true;
  thread->older = newest.load();
  while (!newest.compare_exchange_weak(thread->older, thread)) {
  }
  return thread;
}

}  // namespace

void watch_stacks() { pthread_key_create(&stack_key, release_stack); }

trace::Stack* take_stack() {
  if (own_stack) return &own_stack->stack;
  ThreadStack* thread = newest.load();
  while (thread && thread->taken.exchange(true)) thread = thread->older;
  if (!thread) thread = add_stack();
  if (!thread) return nullptr;
  own_stack = thread;
  pthread_setspecific(stack_key, thread);
  return &thread->stack;
}

ThreadStack* newest_stack() { return newest.load(); }

}  // namespace perfcast::runtime
