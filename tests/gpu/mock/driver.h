// What the mock driver does in place of CUDA's, and what it tells the mock CUPTI.
#pragma once

#include <stdint.h>

typedef struct {
  enum { mock_launch, mock_copy, mock_wait, mock_reset } what;
  const char* kernel;
  int grid[3];
  int block[3];
  int copy_kind;  // a CUpti_ActivityMemcpyKind
  uint64_t bytes;
  uint64_t start_ns;
  uint64_t end_ns;
} MockWork;

void mock_submit(const MockWork* work);
extern void (*mock_listener)(const MockWork* work);
