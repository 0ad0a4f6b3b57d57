#include "instrument/pass/skip/traits.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "instrument/pass/loop_shape.h"
#include "instrument/trace/skipping.h"

namespace perfcast::pass {
namespace {

using namespace llvm;
namespace trait = trace::trait;

// Bounds the time that one loop takes to compile.
constexpr size_t most_blocks_read = 2000;

class DataFlow {
 public:
  DataFlow(const Loop& loop, ArrayRef<MemoryCounter> counters, ScalarEvolution& evolution)
      : loop_(loop), counters_(counters), evolution_(evolution) {}

  uint32_t traits() {
    blocks_.insert(loop_.block_begin(), loop_.block_end());
    for (size_t i = 0; i < std::min(blocks_.size(), most_blocks_read); ++i) {
      for (Instruction& instruction : *blocks_[i]) {
        if (!instruction.hasMetadata(LLVMContext::MD_nosanitize)) read(instruction);
      }
    }
    if (blocks_.size() > most_blocks_read) traits_ |= trait::keeps_integers | trait::calls_out;
    for (PHINode& joined : loop_.getHeader()->phis()) {
      if (stride_of(joined, loop_, evolution_)) counted_.insert(&joined);
    }
    for (const MemoryCounter& counter : counters_) follow_variable(*counter.address());
    // It grows meanwhile.
    for (size_t next = 0; next < counted_.size();) {
      for (const Use& use : counted_[next++]->uses()) follow(use);
    }
    return traits_;
  }

 private:
  bool is_inside(const User* user) const {
    const auto* instruction = dyn_cast<Instruction>(user);
    return instruction && blocks_.contains(const_cast<BasicBlock*>(instruction->getParent()));
  }

  void read(Instruction& instruction) {
    Function* callee = isa<CallBase>(instruction) ? cast<CallBase>(instruction).getCalledFunction() : nullptr;
    // A callee may have been instrumented already.
    if (is_real_call(instruction) && !(callee && callee->getName().starts_with("perfcast."))) {
      traits_ |= callee && is_output_call(*callee) ? trait::prints : trait::calls_work;
      if (!callee || callee->isDeclaration()) traits_ |= trait::calls_out;
      if (callee && callee != loop_.getHeader()->getParent()) {
        for (BasicBlock& block : *callee) blocks_.insert(&block);
      }
    }
    if (keeps_integer(instruction)) traits_ |= trait::keeps_integers;
  }

  bool keeps_integer(Instruction& instruction) const {
    const auto* store = dyn_cast<StoreInst>(&instruction);
    if (!store) {
      return isa<AtomicRMWInst>(instruction)
                 ? instruction.getType()->isIntegerTy()
                 : instruction.getType()->isIntOrPtrTy() && !instruction.getType()->isIntegerTy(1) &&
                       loop_.contains(&instruction) && !stride_of(instruction, loop_, evolution_) &&
                       !all_of(instruction.users(), [&](const User* user) { return is_inside(user); });
    }
    if (!store->getValueOperand()->getType()->getScalarType()->isIntOrPtrTy() ||
        any_of(counters_, [&](const MemoryCounter& counter) { return counter.store == store; }))
      return false;
    const Value* owner = getUnderlyingObject(store->getPointerOperand());
    return !isa<AllocaInst>(owner) || any_of(owner->users(), [&](const User* user) {
      return !is_inside(user) && !isa<StoreInst, IntrinsicInst>(user);
    });
  }

  void follow_variable(const Value& address) {
    for (const User* user : address.users()) {
      if (isa<LoadInst>(user) && is_inside(user)) counted_.insert(user);
    }
  }

  void follow(const Use& use) {
    const User* user = use.getUser();
    if (!is_inside(user) || isa<CmpInst>(user)) return;
    if (const auto* store = dyn_cast<StoreInst>(user)) {
      if (use.get() != store->getPointerOperand()) {
        if (isa<AllocaInst>(store->getPointerOperand())) follow_variable(*store->getPointerOperand());
      } else {
        const bool is_index = store->getValueOperand()->getType()->getScalarType()->isIntOrPtrTy();
        traits_ |= trait::walks_memory | trait::fills_array | (is_index ? trait::fills_indices : 0);
      }
    } else if (const auto* block_write = dyn_cast<MemIntrinsic>(user)) {
      traits_ |= trait::walks_memory | (use.get() == block_write->getRawDest() ? trait::fills_array : 0);
    } else if (const auto* call = dyn_cast<CallBase>(user); call && is_real_call(*call)) {
      const Function* callee = call->getCalledFunction();
      if (callee && !callee->isDeclaration() && use.getOperandNo() < callee->arg_size())
        counted_.insert(callee->getArg(use.getOperandNo()));
    } else {
      if (isa<LoadInst>(user)) traits_ |= trait::walks_memory;
      if (user->getType()->isIntOrPtrTy()) counted_.insert(user);
    }
  }

  const Loop& loop_;
  ArrayRef<MemoryCounter> counters_;
  ScalarEvolution& evolution_;
  SetVector<BasicBlock*> blocks_;    // the loop's, and those of what it calls
  SetVector<const Value*> counted_;  // the integers and addresses that are computed from its counters
  uint32_t traits_ = 0;
};

}  // namespace

const SCEV* stride_of(Value& value, const Loop& loop, ScalarEvolution& evolution) {
  if (!evolution.isSCEVable(value.getType())) return nullptr;
  const auto* counter = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(&value));
  return counter && counter->getLoop() == &loop && counter->isAffine() ? counter->getStepRecurrence(evolution)
                                                                       : nullptr;
}

uint32_t data_traits(const Loop& loop, ArrayRef<MemoryCounter> counters, ScalarEvolution& evolution) {
  return DataFlow(loop, counters, evolution).traits();
}

}  // namespace perfcast::pass
