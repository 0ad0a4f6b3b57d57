// One pass through a Python loop or timed statement. It does what the pass's code does in a compiled loop: it
// counts, says where the thread is, and counts down to the runtime's checks.
#pragma once

#include "instrument/python/notes.h"
#include "instrument/trace/skipping.h"

namespace perfcast::python {

// A loop's slots, from its first. _perfcast/tables.py has the same order.
enum LoopSlot : uint8_t { count_slot, entries_slot, trips_slot, cursor_slot, bound_slot, flags_slot };

// _perfcast/tables.py has the same numbers.
enum class Form : uint8_t {
  statement,
  while_loop,
  for_loop,
  whole_for,  // It has no `break` or `return`.
  tight_for,  // Nor does it do any work. It is given its `range` in parts, each of which it runs as it would
              // alone.
};

// A loop or statement in the source. It lives for ever.
struct Spot {
  File* file;
  PyObject* helper;  // a Loop of _perfcast/loops.py; None for a statement
  uint32_t site;
  uint32_t node;
  uint32_t waiting_node;  // while a loop waits for its next item
  Form form;
  trace::SkipLoop skip;
  uint64_t jumped;  // iterations, over all entries
  uint64_t sampled_ns;
  uint64_t fleeting_samples;
  bool is_hot;  // It is entered too often for its helper.
};

// Once, on the main thread. Only that thread's loops are followed. False, with an exception, on failure.
bool prepare_visits();

// In a forked child: `wake` is asked at each loop until it has called this with null. With None nothing is
// followed.
void set_waker(PyObject* wake);

// These stand in the rewritten code: `for item in begin(iterable)`, `with begin(None)`, `while test and
// step()`.
PyObject* begin_visit(Spot& spot, PyObject* iterable);
// In a `for` loop, step() stands behind the test by which a resumed run passes over its first items.
PyObject* step_visit(const Spot& spot);

LoopClock loop_clock();

}  // namespace perfcast::python
