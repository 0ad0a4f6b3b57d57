// The values that rewritten code records as it passes: the sides of comparisons, and the parts of remainders.
#pragma once

#include "instrument/python/files.h"

namespace perfcast::python {

// The innermost running loop, and how far it has come.
struct LoopClock {
  const void* loop = nullptr;
  uint64_t entry = 0;
  uint64_t iteration = 0;  // over all entries, with those that were jumped over
};

// A test such as `step % interval == 0`. Where `step` grows only once in so many iterations, as when
// gradients are accumulated, both it and the interval are recorded in iterations, so that a probe can land on
// the right one.
struct Remainder {
  const File* file;
  uint32_t site;  // of the dividend; the divisor's follows
  double dividend;
  double divisor;
  double sought;
  uint64_t stride;    // 0 until it is known
  bool has_changed;   // in this entry of the loop
  LoopClock changed;  // when it last did, or was first seen
  Remainder* older;   // among those with a stride above 1
};

// These ignore all but a finite int or float.
void note_value(const File& file, uint32_t site, PyObject* value);
void note_dividend(Remainder& test, PyObject* value, const LoopClock& now);
void note_part(Remainder& test, double Remainder::* part, PyObject* value, const LoopClock& now);

// Ahead of that loop's check.
void refresh_remainders(const LoopClock& now);

}  // namespace perfcast::python
