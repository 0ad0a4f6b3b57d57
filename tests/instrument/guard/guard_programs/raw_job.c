// A job that makes its own system calls, as Go, Rust and Free Pascal do.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

// Returns 0 where there is no io_uring.
static int unlink_through_ring(const char* path) {
  struct io_uring_params ring = {0};
  const int queue = (int)syscall(SYS_io_uring_setup, 1, &ring);
  if (queue < 0) return 0;
  char* head = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, queue, IORING_OFF_SQ_RING);
  struct io_uring_sqe* request = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, queue, IORING_OFF_SQES);
  *request = (struct io_uring_sqe){.opcode = IORING_OP_UNLINKAT, .fd = AT_FDCWD, .addr = (size_t)path};
  ++*(unsigned*)(head + ring.sq_off.tail);
  return syscall(SYS_io_uring_enter, queue, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1;
}

static void append(void) {
  const long log = syscall(SYS_openat, AT_FDCWD, "log", O_WRONLY | O_APPEND);
  assert(syscall(SYS_write, log, "raw\n", 4) == 4);
  syscall(SYS_close, log);
}

// As small as a goroutine's, with other data right below it.
static void* append_on_a_small_stack(void* unused) {
  char memory[8192 + 512];
  ucontext_t here, small;
  memset(memory, 7, sizeof memory);
  getcontext(&small);
  small.uc_stack = (stack_t){.ss_sp = memory + 8192, .ss_size = 512};
  small.uc_link = &here;
  makecontext(&small, append, 0);
  swapcontext(&here, &small);
  for (int i = 0; i < 8192; ++i) assert(memory[i] == 7);
  return unused;
}

int main(void) {
  append();
  pthread_t threads[8];
  for (int i = 0; i < 8; ++i) pthread_create(&threads[i], NULL, append_on_a_small_stack, NULL);
  for (int i = 0; i < 8; ++i) pthread_join(threads[i], NULL);
  struct open_how how = {.flags = O_WRONLY | O_CREAT, .mode = 0644, .resolve = RESOLVE_BENEATH};
  assert(dprintf((int)syscall(SYS_openat2, AT_FDCWD, "draft", &how, sizeof how), "saved\n") == 6);
  assert(syscall(SYS_renameat, AT_FDCWD, "draft", AT_FDCWD, "checkpoint") == 0);
  char link[32];
  sprintf(link, "/proc/self/fd/%d", open("out", O_TMPFILE | O_WRONLY, 0600));
  assert(linkat(AT_FDCWD, link, AT_FDCWD, "out/named", AT_SYMLINK_FOLLOW) == 0);
  const struct timespec times[2] = {{7, 0}, {7, 0}};
  assert(utimensat(open("outer", O_PATH | O_NOFOLLOW), "", times, AT_EMPTY_PATH) == 0 && unlink("outer") == 0);
  assert(unlink_through_ring("results") || unlink("results") == 0);
  return puts("passed") < 0;
}
