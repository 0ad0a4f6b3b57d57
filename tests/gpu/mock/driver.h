// What the mock driver does in place of CUDA's, and what it tells the mock CUPTI.
#pragma once

#include <stdint.h>

typedef struct {
  enum { mock_launch, mock_copy, mock_graph, mock_wait, mock_reset } what;
  const char* kernel;
  int grid[3];
  int block[3];
  int copy_kind;  // a CUpti_ActivityMemcpyKind
  uint64_t bytes;
  uint64_t start_ns;
  uint64_t end_ns;
  uint32_t device;
  uint64_t done_ns;  // by CLOCK_MONOTONIC, for work that is queued; else 0
} MockWork;

uint64_t mock_now_ns(void);
void mock_submit(const MockWork* work);
extern void (*mock_listener)(const MockWork* work);
