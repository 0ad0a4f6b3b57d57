// What would be false in a program's data if iterations of a loop were left out.
#pragma once

#include <llvm/Analysis/ScalarEvolution.h>

#include "instrument/pass/counters.h"

namespace perfcast::pass {

// The bits of trace::trait from walks_memory on. It looks into the functions that the file defines.
uint32_t data_traits(const llvm::Loop& loop, llvm::ArrayRef<MemoryCounter> counters,
                     llvm::ScalarEvolution& evolution);

// Null unless each iteration adds the same to it.
const llvm::SCEV* stride_of(llvm::Value& value, const llvm::Loop& loop, llvm::ScalarEvolution& evolution);

}  // namespace perfcast::pass
