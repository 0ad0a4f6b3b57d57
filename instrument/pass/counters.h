// A loop's counters that live in memory, as all do without optimisation, and globals and fields often do.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

namespace perfcast::pass {

// A variable to which each iteration adds the same amount, once.
struct MemoryCounter {
  llvm::StoreInst* store = nullptr;
  llvm::Value* step = nullptr;  // in bytes, for a pointer

  llvm::Value* address() const { return store->getPointerOperand(); }
  llvm::Type* type() const { return store->getValueOperand()->getType(); }
  // Whether that is the variable's value, before or after the addition.
  bool is(const llvm::Value* value) const;
};

llvm::SmallVector<MemoryCounter> memory_counters(const llvm::Loop& loop, const llvm::LoopInfo& loops,
                                                 const llvm::DominatorTree& dominators);

llvm::SmallVector<llvm::StoreInst*> stores_to(const llvm::Value* address, const llvm::Loop& loop);

}  // namespace perfcast::pass
