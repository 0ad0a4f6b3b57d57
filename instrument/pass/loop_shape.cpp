#include "instrument/pass/loop_shape.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include "instrument/pass/markers.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

constexpr unsigned deepest_main_loop = 2;  // Steps within restarts, or batches within epochs.

bool any_instruction(const Loop& loop, function_ref<bool(const Instruction&)> test) {
  return any_of(loop.blocks(), [&](const BasicBlock* block) { return any_of(*block, test); });
}

bool leaves_unseen(const Instruction& instruction) {
  return instruction.mayThrow() || !instruction.willReturn() || isa<InvokeInst>(instruction);
}

// A loop over data indexes memory by its counter; a loop over time steps does not.
bool walks_memory(const Loop& loop, ScalarEvolution& evolution) {
  return any_instruction(loop, [&](const Instruction& instruction) {
    const Value* address = getLoadStorePointerOperand(&instruction);
    return address && SCEVExprContains(evolution.getSCEV(const_cast<Value*>(address)), [&](const SCEV* part) {
             const auto* recurrence = dyn_cast<SCEVAddRecExpr>(part);
             return recurrence && recurrence->getLoop() == &loop;
           });
  });
}

}  // namespace

bool is_real_call(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (!call || isa<IntrinsicInst>(call) || marked_site(instruction)) return false;
  const Function* callee = call->getCalledFunction();
  const bool maths = callee && callee->isDeclaration() && callee->onlyWritesMemory() &&
                     callee->getReturnType()->isFloatingPointTy();
  return !maths || leaves_unseen(instruction);
}

bool is_output_call(const Function& callee) {
  return callee.isDeclaration() &&
         any_of(std::initializer_list<StringRef>{"printf", "puts", "putc", "write", "flush", "ostream",
                                                 "_ZNSo", "_FortranAio"},
                [&](StringRef part) { return callee.getName().contains(part); });
}

bool ends_program(const BasicBlock& block) {
  const auto* invoke = dyn_cast<InvokeInst>(block.getTerminator());
  return isa<UnreachableInst>(block.getTerminator()) || (invoke && invoke->doesNotReturn());
}

bool is_idle(const Loop& loop) {
  const auto outside = [&](const User* user) { return !loop.contains(cast<Instruction>(user)); };
  return loop.getUniqueExitBlock() && !any_instruction(loop, [&](const Instruction& instruction) {
           return (instruction.mayHaveSideEffects() && !marked_site(instruction)) ||
                  any_of(instruction.users(), outside);
         });
}

bool is_heavy(const Loop& loop) {
  return any_instruction(loop, [](const Instruction& i) { return is_real_call(i) || i.isVolatile(); });
}

bool may_be_abandoned(const Loop& loop) {
  return loop.hasNoExitBlocks() || any_instruction(loop, leaves_unseen);
}

bool may_be_main(const Loop& loop, ScalarEvolution& evolution) {
  if (loop.getLoopDepth() > deepest_main_loop || !loop.getLoopPreheader()) return false;
  if (any_instruction(loop, [](const Instruction& i) { return is_real_call(i) && leaves_unseen(i); }))
    return true;
  if (loop.isInnermost() && !any_instruction(loop, is_real_call)) return false;
  // A factorisation indexes memory by its outermost counter, but each iteration holds a whole nest.
  if (any_of(loop, [](const Loop* inner) { return !inner->isInnermost(); })) return true;
  return (loop.isOutermost() && loop.getHeader()->getParent()->getName() == "main") ||
         !walks_memory(loop, evolution);
}

}  // namespace perfcast::pass
