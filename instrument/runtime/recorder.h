// The recorder owns the journal and decides when to take snapshots. Adapters reach it through adapter.h.
#pragma once

namespace perfcast::runtime {

// Ends the trace, at any kind of exit. Does nothing in a process that does not record.
void finish_recording();

}  // namespace perfcast::runtime
