// How many iterations a counted loop sets out to do, worked out before its first.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "instrument/pass/counters.h"

namespace perfcast::pass {

// Inserts the sum into the preheader. Null unless the exit comparison is of a counter with a constant step.
// Unlike a trip count it is no promise: the loop may have other exits, and its bound may change.
llvm::Value* planned_trips(const llvm::Loop& loop, const llvm::CmpInst& comparison,
                           llvm::ArrayRef<MemoryCounter> counters, const llvm::DominatorTree& dominators,
                           llvm::ScalarEvolution& evolution, llvm::SCEVExpander& expander);

}  // namespace perfcast::pass
