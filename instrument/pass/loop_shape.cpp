#include "instrument/pass/loop_shape.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>

#include "instrument/pass/markers.h"
#include "instrument/trace/feature_names.h"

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

void split_condition(Value* condition, const Loop& loop, SmallVector<Instruction*>& tests, int depth) {
  using namespace PatternMatch;
  auto* instruction = dyn_cast<Instruction>(condition);
  if (!instruction || !loop.contains(instruction) || depth == 0) return;
  Value* left = nullptr;
  Value* right = nullptr;
  if (match(condition, m_LogicalOp(m_Value(left), m_Value(right)))) {
    split_condition(left, loop, tests, depth - 1);
    split_condition(right, loop, tests, depth - 1);
  } else if (match(condition, m_Not(m_Value(left)))) {
    split_condition(left, loop, tests, depth - 1);
  } else if (auto* joined = dyn_cast<PHINode>(condition)) {
    // Unoptimised && and ||: a constant arrives from the block that tested the left side.
    for (const Use& side : joined->incoming_values()) {
      const auto* branch = dyn_cast<BranchInst>(joined->getIncomingBlock(side)->getTerminator());
      const bool tested = isa<Constant>(side.get()) && branch && branch->isConditional();
      split_condition(tested ? branch->getCondition() : side.get(), loop, tests, depth - 1);
    }
  } else if (!is_contained(tests, instruction)) {
    tests.push_back(instruction);
  }
}

// Such as `status != 0` or `converged()`, which tell nothing of how far the loop has come.
bool checks_a_flag(const Instruction& test, ScalarEvolution& evolution) {
  const auto* comparison = dyn_cast<CmpInst>(&test);
  if (!comparison) return true;
  Value* tested = comparison->getOperand(0);
  return comparison->isEquality() && isa<Constant>(comparison->getOperand(1)) &&
         !(evolution.isSCEVable(tested->getType()) && isa<SCEVAddRecExpr>(evolution.getSCEV(tested)));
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

ExitTests exit_tests(const Loop& loop, const LoopInfo& loops, ScalarEvolution& evolution) {
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  SmallVector<Instruction*> tests;
  for (const auto& [from, to] : exits) {
    const auto* branch = dyn_cast<BranchInst>(from->getTerminator());
    const bool gives_up =
        exits.size() > 1 && from != loop.getLoopLatch() && isa<UnreachableInst>(to->getTerminator());
    if (branch && branch->isConditional() && loops.getLoopFor(from) == &loop && !gives_up) {
      constexpr int deepest_condition = 4;
      split_condition(branch->getCondition(), loop, tests, deepest_condition);
    }
  }
  SmallVector<CmpInst*> comparisons;
  for (Instruction* test : tests) {
    if (!checks_a_flag(*test, evolution)) comparisons.push_back(cast<CmpInst>(test));
  }
  const size_t flags = tests.size() - comparisons.size();
  stable_sort(comparisons, [](const CmpInst* a, const CmpInst* b) {
    const auto place = [](const DebugLoc& at) {
      return at ? std::pair(at.getLine(), at.getCol()) : std::pair(0U, 0U);
    };
    return place(a->getDebugLoc()) < place(b->getDebugLoc());
  });
  comparisons.truncate(std::min(comparisons.size(), size_t{trace::most_exits}));
  return {comparisons, flags};
}

}  // namespace perfcast::pass
