// The code by which one loop counts down to its checks. Its two variables are locals, to be promoted.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "instrument/trace/skipping.h"

namespace perfcast::pass {

class Countdown {
 public:
  // `entry` is how often the thread has entered the loop, this time included.
  Countdown(llvm::Function& function, llvm::GlobalVariable* loop, llvm::Value* entry);

  // Each of these three splits the block.
  void enter(llvm::Instruction* before, llvm::Value* trips);
  // Returns the end of the block that runs when a check is due.
  llvm::Instruction* count(llvm::Instruction* before);
  void leave(llvm::Instruction* before);

  // Returns the move's jump.
  llvm::Value* check(llvm::IRBuilder<>& builder, llvm::Value* trips,
                     trace::LoopEvent event = trace::LoopEvent::check);

  std::array<llvm::AllocaInst*, 2> variables() const { return {visit_, gap_}; }

 private:
  llvm::GlobalVariable* loop_;
  llvm::Value* entry_;
  llvm::AllocaInst* visit_;
  llvm::AllocaInst* gap_;
};

}  // namespace perfcast::pass
