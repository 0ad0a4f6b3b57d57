#include "instrument/pass/trips.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>

namespace perfcast::pass {
namespace {

using namespace llvm;

// A variable can be read at any time.
Value* read_variable(Value* address, Type* type, Instruction* ahead) {
  const Value* owner = address->stripInBoundsConstantOffsets();
  const auto* global = dyn_cast<GlobalVariable>(owner);
  const auto* local = dyn_cast<AllocaInst>(address);
  if ((!local || !local->isStaticAlloca()) &&
      (!global || !isa<Constant>(address) || global->hasExternalWeakLinkage()))
    return nullptr;
  IRBuilder<> builder(ahead);
  LoadInst* value = builder.CreateAlignedLoad(type, address, Align(1));
  value->setNoSanitizeMetadata();
  return builder.CreateFreeze(value);
}

// Other memory may fault, so this takes what the code ahead of the loop has last read there or written.
Value* value_on_entry(const Loop& loop, Value* address, Type* type, const DominatorTree& dominators) {
  BasicBlock* preheader = loop.getLoopPreheader();
  if (Value* variable = read_variable(address, type, preheader->getTerminator())) return variable;
  Instruction* latest = nullptr;
  for (User* user : address->users()) {
    auto* access = dyn_cast<Instruction>(user);
    if (!access || getLoadStorePointerOperand(access) != address ||
        access->getFunction() != preheader->getParent() || getLoadStoreType(access) != type ||
        !dominators.dominates(access->getParent(), preheader))
      continue;
    if (!latest || dominators.dominates(latest, access)) latest = access;
  }
  auto* store = dyn_cast_or_null<StoreInst>(latest);
  return store ? store->getValueOperand() : latest;
}

// A bound in memory is read again after each iteration.
Value* bound_on_entry(const Loop& loop, Value* bound, const DominatorTree& dominators, int depth = 4) {
  if (loop.isLoopInvariant(bound)) return bound;
  if (depth == 0) return nullptr;
  if (isa<SExtInst, ZExtInst>(bound)) {
    Value* narrow = bound_on_entry(loop, cast<CastInst>(bound)->getOperand(0), dominators, depth - 1);
    IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
    return narrow ? builder.CreateIntCast(narrow, bound->getType(), isa<SExtInst>(bound)) : nullptr;
  }
  if (auto* sum = dyn_cast<BinaryOperator>(bound); sum && isSafeToSpeculativelyExecute(sum)) {
    Value* left = bound_on_entry(loop, sum->getOperand(0), dominators, depth - 1);
    Value* right = left ? bound_on_entry(loop, sum->getOperand(1), dominators, depth - 1) : nullptr;
    IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
    return right ? builder.CreateBinOp(sum->getOpcode(), builder.CreateIntCast(left, sum->getType(), true),
                                       builder.CreateIntCast(right, sum->getType(), true))
                 : nullptr;
  }
  // The optimiser reads it again only on the paths that may have changed it.
  if (auto* joined = dyn_cast<PHINode>(bound)) {
    if (joined->getParent() == loop.getHeader())
      return joined->getIncomingValueForBlock(loop.getLoopPreheader());
    for (Value* incoming : joined->incoming_values()) {
      if (Value* found = bound_on_entry(loop, incoming, dominators, depth - 1)) return found;
    }
  }
  auto* load = dyn_cast<LoadInst>(bound);
  return load && load->isSimple()
             ? value_on_entry(loop, load->getPointerOperand(), load->getType(), dominators)
             : nullptr;
}

struct ComparedCounter {
  Value* first = nullptr;  // the value that is compared first
  const ConstantInt* stride = nullptr;
};

ComparedCounter compared_counter(const Loop& loop, Value* side, ArrayRef<MemoryCounter> counters,
                                 const DominatorTree& dominators, ScalarEvolution& evolution,
                                 SCEVExpander& expander) {
  Instruction* ahead = loop.getLoopPreheader()->getTerminator();
  const auto* counter = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(side));
  if (counter && counter->getLoop() == &loop) {
    const auto* stride = dyn_cast<SCEVConstant>(counter->getStepRecurrence(evolution));
    if (!stride || !expander.isSafeToExpandAt(counter->getStart(), ahead)) return {};
    return {expander.expandCodeFor(counter->getStart(), side->getType(), ahead), stride->getValue()};
  }
  const auto* stored = find_if(counters, [&](const MemoryCounter& one) { return one.is(side); });
  auto* stride = stored == counters.end() ? nullptr : dyn_cast<ConstantInt>(stored->step);
  Value* first = stride ? value_on_entry(loop, stored->address(), stored->type(), dominators) : nullptr;
  if (!first) return {};
  IRBuilder<> builder(ahead);
  const auto* sum = cast<Instruction>(stored->store->getValueOperand());
  if (side == sum || dominators.dominates(sum, cast<Instruction>(side)))
    first = builder.CreateAdd(first, stride);
  return {builder.CreateIntCast(first, side->getType(), true), stride};
}

// Whether the loop goes on when the counter, on the left, equals the bound.
bool includes_bound(CmpInst::Predicate predicate, bool rises) {
  if (ICmpInst::isEquality(predicate)) return false;
  return rises == (ICmpInst::isLE(predicate) || ICmpInst::isGT(predicate));
}

}  // namespace

Value* planned_trips(const Loop& loop, const CmpInst& comparison, ArrayRef<MemoryCounter> counters,
                     const DominatorTree& dominators, ScalarEvolution& evolution, SCEVExpander& expander) {
  Type* type = comparison.getOperand(0)->getType();
  if ((!type->isIntegerTy(32) && !type->isIntegerTy(64)) || !loop.getLoopLatch() ||
      !dominators.dominates(comparison.getParent(), loop.getLoopLatch()))
    return nullptr;
  Instruction* ahead = loop.getLoopPreheader()->getTerminator();
  for (const unsigned side : {0, 1}) {
    const auto [first, stride] =
        compared_counter(loop, comparison.getOperand(side), counters, dominators, evolution, expander);
    Value* bound = first && !stride->isZero()
                       ? bound_on_entry(loop, comparison.getOperand(1 - side), dominators)
                       : nullptr;
    if (!bound) continue;
    const bool rises = !stride->isNegative();
    const bool inclusive =
        includes_bound(side == 0 ? comparison.getPredicate() : comparison.getSwappedPredicate(), rises);
    IRBuilder<> builder(ahead);
    bound = builder.CreateIntCast(bound, type, true);
    Value* distance = rises ? builder.CreateSub(bound, first) : builder.CreateSub(first, bound);
    const uint64_t step = stride->getValue().abs().getZExtValue();
    // A rotated loop first compares after an iteration.
    const uint64_t before = comparison.getParent() == loop.getLoopLatch() ? step : 0;
    Value* span = builder.CreateAdd(builder.CreateSExt(distance, builder.getInt64Ty()),
                                    builder.getInt64(before + step - (inclusive ? 0 : 1)));
    Value* trips = builder.CreateSDiv(span, builder.getInt64(step));
    if (const auto* fixed = dyn_cast<ConstantInt>(trips))
      return builder.getInt64(std::max<int64_t>(fixed->getSExtValue(), 1));
    return builder.CreateBinaryIntrinsic(Intrinsic::smax, builder.CreateFreeze(trips), builder.getInt64(1));
  }
  return nullptr;
}

}  // namespace perfcast::pass
