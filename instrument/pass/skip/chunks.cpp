#include "instrument/pass/skip/chunks.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "instrument/pass/skip/countdown.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

CallInst* last_call(BasicBlock& block, StringRef prefix) {
  for (Instruction& instruction : reverse(block)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (call && call->getCalledFunction() && call->getCalledFunction()->getName().starts_with(prefix))
      return call;
  }
  return nullptr;
}

// The loop that Clang puts around a source loop to fetch its chunks.
struct DispatchLoop {
  SiteId site;
  BasicBlock* before;
  BasicBlock* body;  // starts a chunk
  BasicBlock* latch;
  BasicBlock* exit;
  CallInst* start;  // of __kmpc_dispatch_init or __kmpc_for_static_init
  CallInst* next;   // of __kmpc_dispatch_next; null for a static schedule
};

std::optional<DispatchLoop> dispatch_around(const Loop& inner, SiteId site) {
  const Loop* outer = inner.getParentLoop();
  if (!outer || !outer->getHeader()->getName().starts_with("omp.dispatch")) return std::nullopt;
  DispatchLoop found{site,
                     outer->getLoopPredecessor(),
                     inner.getLoopPredecessor(),
                     outer->getLoopLatch(),
                     nullptr,
                     nullptr,
                     last_call(*outer->getHeader(), "__kmpc_dispatch_next")};
  found.exit = outer->getUniqueExitBlock();
  if (found.before)
    found.start = last_call(*found.before, found.next ? "__kmpc_dispatch_init" : "__kmpc_for_static_init");
  return found.start && found.body && found.latch && found.exit ? std::optional(found) : std::nullopt;
}

// The calls' arguments are those of LLVM's OpenMP runtime, kmp.h.
void insert_chunk_check(const DispatchLoop& loop, SkipTable& table) {
  Function& function = *loop.body->getParent();
  Value* lower = loop.next ? loop.next->getArgOperand(3) : loop.start->getArgOperand(4);
  Value* upper = loop.next ? loop.next->getArgOperand(4) : loop.start->getArgOperand(5);
  Type* type = loop.start->getArgOperand(loop.start->arg_size() - 1)->getType();
  IRBuilder<> builder(loop.start);
  Value* last = loop.next ? loop.start->getArgOperand(4) : builder.CreateLoad(type, upper);
  Countdown countdown(function, table.loop(*function.getParent(), loop.site, true), builder.getInt64(0));
  countdown.enter(loop.before->getTerminator(), builder.getInt64(-1));
  countdown.leave(&*loop.exit->getFirstInsertionPt());

  Instruction* due = countdown.count(loop.body->getTerminator());
  builder.SetInsertPoint(due);
  const auto count_of = [&](Value* span) {
    return builder.CreateAdd(builder.CreateZExt(span, builder.getInt64Ty()), builder.getInt64(1));
  };
  Value* size = count_of(builder.CreateSub(builder.CreateLoad(type, upper), builder.CreateLoad(type, lower)));
  Value* passes_over =
      builder.CreateIsNotNull(countdown.check(builder, builder.CreateUDiv(count_of(last), size)));
  ReplaceInstWithInst(due, BranchInst::Create(loop.latch, due->getSuccessor(0), passes_over));
}

}  // namespace

void insert_chunk_checks(ArrayRef<ChosenMarker> choices, SkipTable& table) {
  std::vector<DispatchLoop> dispatches;
  for (const ChosenMarker& choice : choices) {
    if (!choice.loop || !choice.loop->getHeader()->getName().starts_with("omp.inner.for")) continue;
    if (any_of(choice.loop->blocks(), [](BasicBlock* block) {
          return last_call(*block, "__kmpc_dispatch_fini") || last_call(*block, "__kmpc_doacross_");
        })) {
      table.add_ordered(choice.site);
      continue;
    }
    const std::optional<DispatchLoop> dispatch = dispatch_around(*choice.loop, choice.site);
    table.add_traits(choice.site,
                     trace::trait::worksharing | (dispatch && dispatch->next ? trace::trait::balanced : 0));
    if (dispatch) dispatches.push_back(*dispatch);
  }
  // Only now do blocks change.
  for (const DispatchLoop& dispatch : dispatches) insert_chunk_check(dispatch, table);
}

}  // namespace perfcast::pass
