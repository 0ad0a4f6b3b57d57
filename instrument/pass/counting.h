// Inserts one function's counters and records, each where it costs least.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/PassManager.h>

#include <vector>

#include "instrument/pass/skip/table.h"
#include "instrument/pass/slots.h"

namespace llvm {
class Loop;
}

namespace perfcast::pass {

struct MarkedFunction {
  llvm::Function* function;
  std::vector<llvm::Instruction*> markers;
  llvm::MapVector<const llvm::Loop*, SiteId> loops;  // the source's loop of which each is a copy
};

// Replaces the markers. The function's analyses are stale afterwards.
void insert_counting(const MarkedFunction& marked, llvm::FunctionAnalysisManager& analyses, Sites& sites,
                     Slots& slots, SkipTable& skips);

}  // namespace perfcast::pass
