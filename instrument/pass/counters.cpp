#include "instrument/pass/counters.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

namespace perfcast::pass {
namespace {

using namespace llvm;

// The same in every iteration, unless a call changes it.
bool is_fixed(const Value* value, const Loop& loop, int depth = 4) {
  if (loop.isLoopInvariant(value)) return true;
  if (depth == 0 || !isa<LoadInst, GetElementPtrInst, CastInst>(value)) return false;
  const auto* load = dyn_cast<LoadInst>(value);
  return all_of(cast<User>(value)->operands(),
                [&](const Value* operand) { return is_fixed(operand, loop, depth - 1); }) &&
         (!load || stores_to(load->getPointerOperand(), loop).empty());
}

// The optimiser reads a variable again only on the paths that may have changed it.
bool reads(const Value* value, const StoreInst& store, int depth = 3) {
  if (const auto* load = dyn_cast<LoadInst>(value))
    return load->getPointerOperand() == store.getPointerOperand() &&
           load->getType() == store.getValueOperand()->getType();
  const auto* joined = dyn_cast<PHINode>(value);
  constexpr unsigned most_paths = 8;
  return joined && depth > 0 && joined->getNumIncomingValues() <= most_paths &&
         any_of(joined->incoming_values(), [&](const Value* incoming) {
           return incoming == store.getValueOperand() || reads(incoming, store, depth - 1);
         });
}

Value* step_of(StoreInst& store) {
  using namespace PatternMatch;
  Value* stored = store.getValueOperand();
  Value* before = nullptr;
  Value* step = nullptr;
  ConstantInt* less = nullptr;
  if (match(stored, m_Add(m_Value(before), m_Value(step))))
    return reads(before, store) ? step : reads(step, store) ? before : nullptr;
  if (match(stored, m_Sub(m_Value(before), m_ConstantInt(less))) && reads(before, store))
    return ConstantExpr::getNeg(less);
  auto* moved = dyn_cast<GetElementPtrInst>(stored);
  const DataLayout& layout = store.getModule()->getDataLayout();
  if (!moved || !reads(moved->getPointerOperand(), store)) return nullptr;
  APInt bytes(layout.getIndexTypeSizeInBits(moved->getType()), 0);
  return moved->accumulateConstantOffset(layout, bytes) ? ConstantInt::get(store.getContext(), bytes)
                                                        : nullptr;
}

// Unoptimised code works a field's address out anew for each use, as for the reset of a ring's index.
bool has_twin(const StoreInst& store, const Loop& loop) {
  const auto* field = dyn_cast<GetElementPtrInst>(store.getPointerOperand());
  return field && any_of(loop.blocks(), [&](const BasicBlock* block) {
           return any_of(*block, [&](const Instruction& other) {
             const auto* twin =
                 isa<StoreInst>(other) ? dyn_cast<GetElementPtrInst>(other.getOperand(1)) : nullptr;
             return twin && twin != field && field->getSourceElementType()->isStructTy() &&
                    twin->getSourceElementType() == field->getSourceElementType() &&
                    equal(drop_begin(twin->operand_values()), drop_begin(field->operand_values()));
           });
         });
}

}  // namespace

bool MemoryCounter::is(const Value* value) const {
  while (isa<SExtInst, ZExtInst>(value) && value != store->getValueOperand())
    value = cast<CastInst>(value)->getOperand(0);
  return value == store->getValueOperand() || reads(value, *store);
}

SmallVector<StoreInst*> stores_to(const Value* address, const Loop& loop) {
  SmallVector<StoreInst*> stores;
  for (const User* user : address->users()) {
    const auto* store = dyn_cast<StoreInst>(user);
    if (store && store->getPointerOperand() == address && loop.contains(store))
      stores.push_back(const_cast<StoreInst*>(store));
  }
  return stores;
}

SmallVector<MemoryCounter> memory_counters(const Loop& loop, const LoopInfo& loops,
                                           const DominatorTree& dominators) {
  SmallVector<MemoryCounter> counters;
  const BasicBlock* latch = loop.getLoopLatch();
  for (BasicBlock* block : loop.blocks()) {
    if (!latch || loops.getLoopFor(block) != &loop || !dominators.dominates(block, latch)) continue;
    for (Instruction& instruction : *block) {
      auto* store = dyn_cast<StoreInst>(&instruction);
      if (!store || !store->isSimple() || store->hasMetadata(LLVMContext::MD_nosanitize) ||
          !store->getValueOperand()->getType()->isIntOrPtrTy())
        continue;
      Value* step = step_of(*store);
      if (step && is_fixed(step, loop) && is_fixed(store->getPointerOperand(), loop) &&
          stores_to(store->getPointerOperand(), loop).size() == 1 && !has_twin(*store, loop))
        counters.push_back({store, step});
    }
  }
  return counters;
}

}  // namespace perfcast::pass
