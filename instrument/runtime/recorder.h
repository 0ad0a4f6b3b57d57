// The recorder owns the journal and decides when to take snapshots. Adapters reach it through adapter.h.
#pragma once

#include <cstdint>

#include "instrument/runtime/journal.h"

namespace perfcast::runtime {

// For a launcher's rank that may never call what starts a recording: its start and its end, with no thread
// added.
void start_bare_trace();

// Ends the trace, at any kind of exit. Does nothing in a process that does not record.
void finish_recording();

// For the loops of a probe. Times are the trace's.
uint64_t recorded_ns();
void record_visit(const VisitRecord& visit);
void record_check(const CheckRecord& check);
void record_snapshot(uint64_t now_ns);

}  // namespace perfcast::runtime
