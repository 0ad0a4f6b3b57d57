#include "instrument/pass/skip/checks.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "instrument/pass/loop_shape.h"
#include "instrument/pass/skip/countdown.h"
#include "instrument/pass/skip/traits.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

// The loop's own condition, rather than a check for errors: that of its latch or header, or else the last.
void choose_way_out(const Loop& loop, const DominatorTree& dominators, CheckPlan& plan) {
  SmallVector<Loop::Edge> edges;
  loop.getExitEdges(edges);
  int best = -1;
  for (const auto& [from, to] : edges) {
    const bool is_own = from == loop.getLoopLatch() || (from == loop.getHeader() && !loop.isRotatedForm());
    const int merit = (ends_program(*to) ? 0 : 2) + (is_own ? 1 : 0);
    if (!isa<BranchInst>(from->getTerminator()) || !dominators.dominates(from, loop.getLoopLatch()) ||
        merit < best)
      continue;
    best = merit;
    plan.way_out = from->getTerminator();
    plan.exit = to;
  }
}

Value* advanced(IRBuilder<>& builder, Value* counter, Value* step, Value* jump) {
  Value* way = builder.CreateMul(builder.CreateZExtOrTrunc(jump, step->getType()), step);
  return counter->getType()->isPointerTy() ? builder.CreatePtrAdd(counter, way)
                                           : builder.CreateAdd(counter, way);
}

// A block of its own on the way from the latch to the header; returns its terminator.
Instruction* add_way_back(const CheckPlan& plan) {
  BasicBlock* latch = plan.back->getParent();
  auto* block = BasicBlock::Create(latch->getContext(), "", latch->getParent(), latch->getNextNode());
  Instruction* back = BranchInst::Create(plan.header, block);
  back->copyMetadata(*plan.back, {LLVMContext::MD_loop, LLVMContext::MD_dbg});
  plan.back->setMetadata(LLVMContext::MD_loop, nullptr);
  plan.back->replaceSuccessorWith(plan.header, block);
  plan.header->replacePhiUsesWith(latch, block);
  return back;
}

void insert_check(const CheckPlan& plan, Countdown& countdown) {
  countdown.enter(plan.ahead, plan.trips);
  for (BasicBlock* exit : plan.exits) countdown.leave(&*exit->getFirstInsertionPt());
  Instruction* back = add_way_back(plan);
  BasicBlock* counting = back->getParent();
  Instruction* due = countdown.count(back);
  IRBuilder<> builder(due);
  Value* jump = countdown.check(builder, plan.trips);
  Value* leaves = builder.CreateICmpEQ(jump, builder.getInt64(trace::leave_loop));
  if (plan.exit) {
    BasicBlock* asking = due->getParent();
    BasicBlock* staying = asking->splitBasicBlock(due);
    ReplaceInstWithInst(asking->getTerminator(), BranchInst::Create(plan.exit, staying, leaves));
    for (PHINode& result : plan.exit->phis())
      result.addIncoming(result.getIncomingValueForBlock(plan.way_out->getParent()), asking);
    builder.SetInsertPoint(due);
  } else {
    jump = builder.CreateSelect(leaves, builder.getInt64(0), jump);
  }
  // Most checks jump by 0, and another thread may be using the counter.
  if (!plan.counters.empty()) {
    IRBuilder<> jumping(SplitBlockAndInsertIfThen(builder.CreateIsNotNull(jump), due, false));
    for (const MemoryCounter& counter : plan.counters) {
      Value* now = jumping.CreateAlignedLoad(counter.type(), counter.address(), counter.store->getAlign());
      jumping.CreateAlignedStore(advanced(jumping, now, counter.step, jump), counter.address(),
                                 counter.store->getAlign());
    }
    builder.SetInsertPoint(due);
  }
  for (const auto& [counter, step] : plan.strides) {
    Value* next = counter->getIncomingValueForBlock(back->getParent());
    PHINode* either = PHINode::Create(next->getType(), 2, "", back->getParent()->begin());
    either->addIncoming(next, counting);
    either->addIncoming(advanced(builder, next, step, jump), due->getParent());
    counter->setIncomingValueForBlock(back->getParent(), either);
  }
}

}  // namespace

std::optional<CheckPlan> plan_checks(const Loop& loop, ArrayRef<MemoryCounter> counters,
                                     const DominatorTree& dominators, ScalarEvolution& evolution,
                                     SCEVExpander& expander) {
  if (!loop.isLoopSimplifyForm()) return std::nullopt;
  CheckPlan plan{.ahead = loop.getLoopPreheader()->getTerminator(),
                 .header = loop.getHeader(),
                 .back = loop.getLoopLatch()->getTerminator(),
                 .counters = {counters.begin(), counters.end()}};
  if (!isa<BranchInst, InvokeInst>(plan.back) || count(successors(plan.back), plan.header) != 1 ||
      plan.header->isEHPad())
    return std::nullopt;
  choose_way_out(loop, dominators, plan);
  loop.getUniqueExitBlocks(plan.exits);
  erase_if(plan.exits, [](const BasicBlock* exit) { return exit->isEHPad(); });
  for (PHINode& joined : plan.header->phis()) {
    const Value* next = joined.getIncomingValueForBlock(loop.getLoopLatch());
    const auto* copied = find_if(counters, [&](const MemoryCounter& counter) { return counter.is(next); });
    const SCEV* stride = stride_of(joined, loop, evolution);
    if (stride && expander.isSafeToExpandAt(stride, plan.ahead)) {
      plan.strides.emplace_back(&joined, expander.expandCodeFor(stride, stride->getType(), plan.ahead));
    } else if (copied != counters.end() && copied->type() == joined.getType()) {
      plan.strides.emplace_back(&joined, copied->step);
    }
  }
  return plan;
}

void insert_checks(Function& function, ArrayRef<CheckPlan> plans) {
  if (plans.empty()) return;
  SmallVector<AllocaInst*> variables;
  for (const CheckPlan& plan : plans) {
    Countdown countdown(function, plan.loop, plan.entry);
    insert_check(plan, countdown);
    append_range(variables, countdown.variables());
  }
  DominatorTree dominators(function);
  PromoteMemToReg(variables, dominators);
}

}  // namespace perfcast::pass
