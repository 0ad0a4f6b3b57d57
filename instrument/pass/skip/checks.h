// Lets an optimised loop jump and leave. Its check sits on the way back to its header: a jump advances all of
// its counters there, and leaving takes one of its own exits.
#pragma once

#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <optional>

#include "instrument/pass/counters.h"

namespace perfcast::pass {

// It refers only to blocks' starts and terminators, which stay when a block is split.
struct CheckPlan {
  llvm::GlobalVariable* loop = nullptr;
  llvm::Value* entry = nullptr;
  llvm::Value* trips = nullptr;
  llvm::Instruction* ahead = nullptr;
  llvm::BasicBlock* header = nullptr;
  llvm::Instruction* back = nullptr;     // the latch's terminator
  llvm::Instruction* way_out = nullptr;  // a branch that each iteration passes,
  llvm::BasicBlock* exit = nullptr;      // and where it leaves to; null if there is none
  llvm::SmallVector<llvm::BasicBlock*> exits;
  llvm::SmallVector<std::pair<llvm::PHINode*, llvm::Value*>> strides;
  llvm::SmallVector<MemoryCounter> counters;
};

// All but its first three fields. None for a loop whose edges cannot be split.
std::optional<CheckPlan> plan_checks(const llvm::Loop& loop, llvm::ArrayRef<MemoryCounter> counters,
                                     const llvm::DominatorTree& dominators, llvm::ScalarEvolution& evolution,
                                     llvm::SCEVExpander& expander);

// The function's analyses are stale afterwards.
void insert_checks(llvm::Function& function, llvm::ArrayRef<CheckPlan> plans);

}  // namespace perfcast::pass
