#include "instrument/pass/counting.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "instrument/pass/exits.h"
#include "instrument/pass/loop_shape.h"
#include "instrument/pass/markers.h"
#include "instrument/pass/skip/checks.h"
#include "instrument/pass/skip/traits.h"
#include "instrument/pass/stubs.h"
#include "instrument/pass/trips.h"

namespace perfcast::pass {
namespace {

using namespace llvm;
using trace::Quantity;

// In simple instructions. A trip count that needs more, such as a division, is counted in a register.
constexpr unsigned trip_count_budget = 8;

class Counting {
 public:
  Counting(const MarkedFunction& marked, FunctionAnalysisManager& analyses, Sites& sites, Slots& slots,
           SkipTable& skips)
      : marked_(marked),
        function_(*marked.function),
        loops_(analyses.getResult<LoopAnalysis>(function_)),
        dominators_(analyses.getResult<DominatorTreeAnalysis>(function_)),
        evolution_(analyses.getResult<ScalarEvolutionAnalysis>(function_)),
        target_(analyses.getResult<TargetIRAnalysis>(function_)),
        expander_(evolution_, function_.getDataLayout(), "perfcast", false),
        sites_(sites),
        slots_(slots),
        skips_(skips),
        builder_(function_.getContext()) {}

  void run() {
    for (const Loop* loop : loops_.getLoopsInPreorder()) {
      const bool timed = marked_.loops.contains(loop) && may_be_main(*loop, evolution_);
      if (timed) timed_.insert(loop);
      if (timed || function_.hasOptNone() || may_be_abandoned(*loop)) eager_.insert(loop);
    }
    for (const auto& [loop, site] : marked_.loops) {
      if (!sites_.is_lean() && (timed_.contains(loop) || (skips_.traits(site) & trace::trait::chunks)))
        skips_.add_traits(site, data_traits(*loop, memory_counters(*loop, loops_, dominators_), evolution_));
    }
    // Stands for the thread's first slot until it is known where that is needed.
    first_ = new FreezeInst(PoisonValue::get(builder_.getPtrTy()), "", &*function_.getEntryBlock().begin());
    for (Instruction* marker : marked_.markers) replace(*marker);
    for (const auto& [loop, site] : marked_.loops) record_loop(*loop, site);
    expander_.clear();
    for (Instruction* marker : marked_.markers) marker->eraseFromParent();
    PromoteMemToReg(registers_, dominators_);

    // Only now do blocks change.
    Value* first = slots_.fetch_first(place_for_first());
    first_->replaceAllUsesWith(first);
    first_->eraseFromParent();
    for (const auto& [store, site] : ticks_)
      slots_.tick(store->getNextNode(), first, site, store->getValueOperand());
    insert_checks(function_, checks_);
    function_.setMemoryEffects(MemoryEffects::unknown());
    function_.removeFnAttr(Attribute::Speculatable);
  }

 private:
  StoreInst* store(Value* value, Value* address) {
    StoreInst* stored = builder_.CreateAlignedStore(value, address, Align(8));
    stored->setNoSanitizeMetadata();
    return stored;
  }

  StoreInst* add(SiteId site, Value* amount) {
    Value* address = slots_.address(builder_, first_, site);
    LoadInst* count = builder_.CreateAlignedLoad(builder_.getInt64Ty(), address, Align(8));
    count->setNoSanitizeMetadata();
    return store(builder_.CreateAdd(count, amount), address);
  }

  // The slot is the thread's own, so a store that changes nothing is cheaper than the test for it.
  void record(SiteId site, Value* number, Instruction* before) {
    if (!sites_.kept(site)) return;
    builder_.SetInsertPoint(before);
    store(as_double(builder_, number), slots_.address(builder_, first_, site));
  }

  void replace(Instruction& marker) {
    const SiteId site = *marked_site(marker);
    if (sites_[site].kind == trace::Kind::value) return record(site, marker.getOperand(1), &marker);

    // Leaves each loop whose trip count is known, and adds the product once, behind the outermost of them.
    const SCEV* amount = evolution_.getOne(builder_.getInt64Ty());
    Instruction* place = &marker;
    Loop* loop = loops_.getLoopFor(place->getParent());
    for (; loop && !eager_.contains(loop) && evolution_.isLoopInvariant(amount, loop);
         loop = loop->getParentLoop()) {
      const SCEV* times = executions(*loop, *place->getParent());
      if (!times) break;
      amount = evolution_.getMulExpr(amount, times);
      place = &*loop->getUniqueExitBlock()->getFirstInsertionPt();
    }
    if (loop && loop->isInnermost() && !eager_.contains(loop) && loop->isLoopSimplifyForm()) {
      return count_in_register(*loop, site, marker);
    }
    Value* expanded = expander_.expandCodeFor(amount, builder_.getInt64Ty(), place);
    builder_.SetInsertPoint(place);
    StoreInst* counted = add(site, expanded);
    if (place == &marker && timed_.contains(loop) && marked_.loops.lookup(loop) == site)
      ticks_.emplace_back(counted, site);
  }

  // How often a block runs each time its loop is entered, where that is cheap to work out.
  const SCEV* executions(Loop& loop, const BasicBlock& block) {
    const BasicBlock* exiting = loop.getExitingBlock();
    BasicBlock* exit = loop.getUniqueExitBlock();
    if (!loop.isLoopSimplifyForm() || !exiting || !exit || loops_.getLoopFor(exit) != loop.getParentLoop() ||
        !dominators_.dominates(&block, loop.getLoopLatch())) {
      return nullptr;
    }
    const SCEV* repeats = evolution_.getBackedgeTakenCount(&loop);
    const Instruction* before = loop.getLoopPreheader()->getTerminator();
    if (isa<SCEVCouldNotCompute>(repeats) || repeats->getType()->getIntegerBitWidth() > 64) return nullptr;
    repeats = evolution_.getNoopOrZeroExtend(repeats, builder_.getInt64Ty());
    if (dominators_.dominates(&block, exiting))
      repeats = evolution_.getAddExpr(repeats, evolution_.getOne(repeats->getType()));
    const bool cheap = expander_.isSafeToExpandAt(repeats, before) &&
                       !expander_.isHighCostExpansion(repeats, &loop, trip_count_budget, &target_, before);
    return cheap ? repeats : nullptr;
  }

  void count_in_register(const Loop& loop, SiteId site, Instruction& marker) {
    builder_.SetInsertPoint(&*function_.getEntryBlock().begin());
    AllocaInst* count = registers_.emplace_back(builder_.CreateAlloca(builder_.getInt64Ty()));
    builder_.SetInsertPoint(loop.getLoopPreheader()->getTerminator());
    builder_.CreateStore(builder_.getInt64(0), count);
    builder_.SetInsertPoint(&marker);
    builder_.CreateStore(
        builder_.CreateAdd(builder_.CreateLoad(builder_.getInt64Ty(), count), builder_.getInt64(1)), count);
    SmallVector<BasicBlock*> exits;
    loop.getUniqueExitBlocks(exits);
    for (BasicBlock* exit : exits) {
      builder_.SetInsertPoint(&*exit->getFirstInsertionPt());
      add(site, builder_.CreateLoad(builder_.getInt64Ty(), count));
    }
  }

  // A timed loop records its entries and both sides of its exit comparisons. Any other records
  // only a bound, and only one that can be stored ahead of the whole nest.
  void record_loop(const Loop& loop, SiteId site) {
    const bool timed = timed_.contains(&loop);
    const Loop& nest = timed ? loop : *loop.getOutermostLoop();
    if (!nest.getLoopPreheader()) return;
    Instruction* ahead = nest.getLoopPreheader()->getTerminator();
    Value* entry = nullptr;
    if (timed) {
      builder_.SetInsertPoint(ahead);
      slots_.address(builder_, first_, site);  // The entries' slot follows the loop's, so that comes first.
      entry = add(sites_.part_of(site, Quantity::entries), builder_.getInt64(1))->getValueOperand();
    }
    if (function_.hasFnAttribute(Attribute::StrictFP)) return;
    const ExitTests exits = exit_tests(loop, loops_, evolution_);
    if (timed) record_trips(loop, site, exits, ahead, entry);
    if (timed && exits.flags > 0)
      record(sites_.part_of(site, Quantity::flags), builder_.getInt64(exits.flags), ahead);
    for (const auto [number, comparison] : enumerate(exits.comparisons)) {
      Value* cursor = comparison->getOperand(0);
      Value* bound = comparison->getOperand(1);
      if (loop.isLoopInvariant(cursor) ||
          (isa<LoadInst>(cursor) && !isa<LoadInst>(bound) && !loop.isLoopInvariant(bound))) {
        std::swap(cursor, bound);
      }
      const SiteId bound_site = sites_.part_of(site, Quantity::bound, number);
      if (!is_number(*bound->getType())) {
        // Iterators say nothing by themselves, but their distance does.
        const SCEV* trips = timed ? executions(const_cast<Loop&>(loop), *loop.getHeader()) : nullptr;
        if (trips) record(bound_site, expander_.expandCodeFor(trips, trips->getType(), ahead), ahead);
        continue;
      }
      if (timed) record(sites_.part_of(site, Quantity::cursor, number), cursor, comparison);
      if (nest.isLoopInvariant(bound)) {
        if (timed || !isa<Constant>(bound)) record(bound_site, bound, ahead);
      } else if (timed || function_.hasOptNone()) {
        record(bound_site, bound, comparison);
      }
    }
  }

  void record_trips(const Loop& loop, SiteId loop_site, const ExitTests& tests, Instruction* ahead,
                    Value* entry) {
    const SiteId site = sites_.part_of(loop_site, Quantity::trips);
    // Until a coroutine is split, each suspension is an exit, behind which its frame may be gone.
    if (!sites_.kept(site) || !loop.hasDedicatedExits() || function_.isPresplitCoroutine()) return;
    const SmallVector<MemoryCounter> counters = memory_counters(loop, loops_, dominators_);
    Value* trips = nullptr;
    for (CmpInst* comparison : tests.comparisons) {
      if (!trips) trips = planned_trips(loop, *comparison, counters, dominators_, evolution_, expander_);
    }
    const bool is_only_counted = trips && tests.comparisons.size() == 1 && tests.flags == 0;
    if (!trips) trips = builder_.getInt64(-1);
    if (auto plan = sites_.is_lean() || skips_.is_ordered(loop_site)
                        ? std::nullopt
                        : plan_checks(loop, counters, dominators_, evolution_, expander_)) {
      plan->loop = skips_.loop(*function_.getParent(), loop_site, false);
      plan->entry = entry;
      plan->trips = trips;
      checks_.push_back(*plan);
      const bool is_constant = is_only_counted &&
                               any_of(tests.comparisons.front()->operands(),
                                      [](const Value* side) { return isa<Constant>(side); }) &&
                               (isa<Constant>(trips) || function_.hasOptNone());
      skips_.add_traits(loop_site, (is_only_counted ? 0 : trace::trait::uncounted_exit) |
                                       (is_constant ? trace::trait::constant_trips : 0));
    }
    record(site, trips, ahead);
    SmallVector<BasicBlock*> exits;
    loop.getUniqueExitBlocks(exits);
    for (BasicBlock* exit : exits) record(site, builder_.getInt64(0), &*exit->getFirstInsertionPt());
  }

  // As late as covers every use, but outside loops: an early return then pays nothing.
  Instruction* place_for_first() {
    BasicBlock* block = nullptr;
    for (User* user : first_->users()) {
      BasicBlock* using_block = cast<Instruction>(user)->getParent();
      block = block ? dominators_.findNearestCommonDominator(block, using_block) : using_block;
    }
    while (const Loop* loop = loops_.getLoopFor(block))
      block = dominators_[loop->getHeader()]->getIDom()->getBlock();
    return block->isEntryBlock() ? after_locals(function_) : &*block->getFirstInsertionPt();
  }

  const MarkedFunction& marked_;
  Function& function_;
  LoopInfo& loops_;
  DominatorTree& dominators_;
  ScalarEvolution& evolution_;
  TargetTransformInfo& target_;
  SCEVExpander expander_;
  Sites& sites_;
  Slots& slots_;
  SkipTable& skips_;
  IRBuilder<> builder_;
  Instruction* first_ = nullptr;
  SmallPtrSet<const Loop*, 8> timed_;
  SmallPtrSet<const Loop*, 8> eager_;  // Counts in these go to memory in every iteration.
  std::vector<AllocaInst*> registers_;
  std::vector<CheckPlan> checks_;
  std::vector<std::pair<StoreInst*, SiteId>> ticks_;
};

}  // namespace

void insert_counting(const MarkedFunction& marked, FunctionAnalysisManager& analyses, Sites& sites,
                     Slots& slots, SkipTable& skips) {
  Counting(marked, analyses, sites, slots, skips).run();
}

}  // namespace perfcast::pass
