#include "instrument/pass/skip/countdown.h"

#include <cstddef>

#include "instrument/pass/skip/table.h"
#include "instrument/pass/stubs.h"

namespace perfcast::pass {

using namespace llvm;

Countdown::Countdown(Function& function, GlobalVariable* loop, Value* entry) : loop_(loop), entry_(entry) {
  IRBuilder<> builder(&*function.getEntryBlock().begin());
  visit_ = builder.CreateAlloca(builder.getInt64Ty());
  gap_ = builder.CreateAlloca(builder.getInt64Ty());
}

void Countdown::enter(Instruction* before, Value* trips) {
  IRBuilder<> builder(before);
  LoadInst* first = builder.CreateAlignedLoad(builder.getInt64Ty(), loop_, Align(8));
  first->setAtomic(AtomicOrdering::Unordered);
  first->setNoSanitizeMetadata();
  builder.CreateStore(first, visit_);
  builder.CreateStore(first, gap_);
  builder.SetInsertPoint(split_seldom(builder.CreateICmpEQ(first, builder.getInt64(1)), before));
  check(builder, trips, trace::LoopEvent::enter);
}

// From 0 it takes 2^64 iterations.
Instruction* Countdown::count(Instruction* before) {
  IRBuilder<> builder(before);
  Value* left = builder.CreateSub(builder.CreateLoad(builder.getInt64Ty(), gap_), builder.getInt64(1));
  builder.CreateStore(left, gap_);
  return split_seldom(builder.CreateIsNull(left), before);
}

void Countdown::leave(Instruction* before) {
  IRBuilder<> builder(before);
  Value* visit = builder.CreateLoad(builder.getInt64Ty(), visit_);
  static_assert(static_cast<int64_t>(trace::visit_mark) < 0);
  builder.SetInsertPoint(split_seldom(builder.CreateIsNeg(visit), before));
  SkipTable::call(builder, loop_, trace::LoopEvent::leave, visit,
                  builder.CreateLoad(builder.getInt64Ty(), gap_), builder.getInt64(0));
}

Value* Countdown::check(IRBuilder<>& builder, Value* trips, trace::LoopEvent event) {
  Value* move =
      SkipTable::call(builder, loop_, event, builder.CreateLoad(builder.getInt64Ty(), visit_), trips, entry_);
  const auto field = [&](size_t offset) {
    LoadInst* word = builder.CreateLoad(
        builder.getInt64Ty(), builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), move, offset));
    word->setNoSanitizeMetadata();
    return word;
  };
  builder.CreateStore(field(offsetof(trace::Move, visit)), visit_);
  builder.CreateStore(field(offsetof(trace::Move, gap)), gap_);
  return field(offsetof(trace::Move, jump));
}

}  // namespace perfcast::pass
