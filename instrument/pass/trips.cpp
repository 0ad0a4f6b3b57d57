#include "instrument/pass/trips.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>

namespace perfcast::pass {
namespace {

using namespace llvm;

// A bound in memory is read again after each iteration. The guard ahead of the loop has read it too, or the
// code there has just written it, so no load need be added that might fault.
Value* bound_on_entry(const Loop& loop, Value* bound, const DominatorTree& dominators, int depth = 3) {
  if (loop.isLoopInvariant(bound)) return bound;
  if (depth == 0) return nullptr;
  if (isa<SExtInst, ZExtInst>(bound))
    return bound_on_entry(loop, cast<CastInst>(bound)->getOperand(0), dominators, depth - 1);
  // The optimiser reads it again only on the paths that may have changed it.
  if (auto* joined = dyn_cast<PHINode>(bound)) {
    if (joined->getParent() == loop.getHeader())
      return joined->getIncomingValueForBlock(loop.getLoopPreheader());
    for (Value* incoming : joined->incoming_values()) {
      if (Value* found = bound_on_entry(loop, incoming, dominators, depth - 1)) return found;
    }
  }
  auto* load = dyn_cast<LoadInst>(bound);
  if (!load) return nullptr;
  Instruction* latest = nullptr;
  for (User* user : load->getPointerOperand()->users()) {
    auto* access = dyn_cast<Instruction>(user);
    if (!access || getLoadStorePointerOperand(access) != load->getPointerOperand() ||
        access->getFunction() != load->getFunction() || getLoadStoreType(access) != load->getType() ||
        !dominators.dominates(access->getParent(), loop.getLoopPreheader()))
      continue;
    if (!latest || dominators.dominates(latest, access)) latest = access;
  }
  auto* store = dyn_cast_or_null<StoreInst>(latest);
  return store ? store->getValueOperand() : latest;
}

// Whether the loop goes on when the counter, on the left, equals the bound.
bool includes_bound(CmpInst::Predicate predicate, bool rises) {
  if (ICmpInst::isEquality(predicate)) return false;
  return rises == (ICmpInst::isLE(predicate) || ICmpInst::isGT(predicate));
}

}  // namespace

Value* planned_trips(const Loop& loop, const CmpInst& comparison, const DominatorTree& dominators,
                     ScalarEvolution& evolution, SCEVExpander& expander) {
  Type* type = comparison.getOperand(0)->getType();
  if (!type->isIntegerTy(32) && !type->isIntegerTy(64)) return nullptr;
  Instruction* ahead = loop.getLoopPreheader()->getTerminator();
  for (const unsigned side : {0, 1}) {
    const auto* counter = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(comparison.getOperand(side)));
    if (!counter || counter->getLoop() != &loop) continue;
    const auto* stride = dyn_cast<SCEVConstant>(counter->getStepRecurrence(evolution));
    Value* bound = bound_on_entry(loop, comparison.getOperand(1 - side), dominators);
    if (!stride || stride->isZero() || !bound || !expander.isSafeToExpandAt(counter->getStart(), ahead))
      continue;
    const bool rises = !stride->getAPInt().isNegative();
    const bool inclusive =
        includes_bound(side == 0 ? comparison.getPredicate() : comparison.getSwappedPredicate(), rises);
    Value* first = expander.expandCodeFor(counter->getStart(), type, ahead);
    IRBuilder<> builder(ahead);
    bound = builder.CreateIntCast(bound, type, true);
    Value* distance = rises ? builder.CreateSub(bound, first) : builder.CreateSub(first, bound);
    const uint64_t step = stride->getAPInt().abs().getZExtValue();
    // A rotated loop first compares after an iteration.
    const uint64_t before = comparison.getParent() == loop.getLoopLatch() ? step : 0;
    Value* span = builder.CreateAdd(builder.CreateSExt(distance, builder.getInt64Ty()),
                                    builder.getInt64(before + step - (inclusive ? 0 : 1)));
    Value* trips = builder.CreateFreeze(builder.CreateSDiv(span, builder.getInt64(step)));
    return builder.CreateBinaryIntrinsic(Intrinsic::smax, trips, builder.getInt64(1));
  }
  return nullptr;
}

}  // namespace perfcast::pass
