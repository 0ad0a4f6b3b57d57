// Keeps the ranks and threads that run one loop in step, with no message between them and no waiting.
//
// Each check names the next, so all meet the same checks. The first to reach one decides, by making a
// symbolic link in the probe's folder, which is atomic also on NFS. The others find that link and follow it.
#pragma once

#include <cstdint>

#include "instrument/runtime/skip/sampling.h"

namespace perfcast::runtime {

// Before main. True if this is a probe, which wants the program's outline.
bool open_moves(const char* trace_folder);

// Only in a probe that allows it, and only under its guard.
bool may_skip();

// A process starts in a group of its own, and joins that of the ranks which were started with it.
uint64_t join_group(int rank, int ranks);
bool has_other_ranks();

// False if the probe has given none for that loop.
bool read_order(uint64_t key, uint64_t entry, trace::SkipOrder& order);

struct CheckName {
  uint64_t key;
  uint64_t entry;
  uint64_t trips;
  uint64_t position;
};

// The proposal, or that of whoever came first.
Step agree(const CheckName& check, const Step& proposal);

}  // namespace perfcast::runtime
