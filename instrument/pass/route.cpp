#include "instrument/pass/route.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "instrument/pass/loop_shape.h"
#include "instrument/pass/naming.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

// A frame costs about ten instructions and a loop two, which must be small beside what they time.
constexpr unsigned fewest_instructions = 300;
constexpr int fewest_calls = 2;
constexpr uint64_t most_brief_iterations = 64;

// Calls that report an error or unwind say nothing of a function's weight.
bool is_working_call(const Instruction& instruction) {
  if (!is_real_call(instruction)) return false;
  const auto& call = cast<CallBase>(instruction);
  return !call.isInlineAsm() && !call.hasFnAttr(Attribute::Cold) &&
         !isa<UnreachableInst, ResumeInst>(call.getParent()->getTerminator());
}

// An exception or longjmp ends here, and the frames that it skipped have to go.
bool ends_a_jump(const Instruction& instruction) {
  if (const auto* pad = dyn_cast<LandingPadInst>(&instruction)) {
    // A function that must not throw has a clause too, and only terminates.
    return pad->getNumClauses() > 0 && !isa<UnreachableInst>(pad->getParent()->getTerminator());
  }
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && call->canReturnTwice();
}

class Planner {
 public:
  Planner(const MarkedFunction& marked, FunctionAnalysisManager& analyses, const Sites& sites,
          SourceOrigin& origin, Nodes& nodes)
      : marked_(marked),
        function_(*marked.function),
        analyses_(analyses),
        loops_(analyses.getResult<LoopAnalysis>(function_)),
        sites_(sites),
        origin_(origin),
        nodes_(nodes) {}

  std::optional<Route> plan() {
    const auto loops = loops_.getLoopsInPreorder();
    if (!is_weighty() && none_of(loops, [&](const Loop* loop) { return is_timed(*loop); }))
      return std::nullopt;
    route_.entry = within(0, function_.getSubprogram());
    for (const Loop* loop : loops) {
      Nodes::Id node = node_of(loop->getParentLoop());
      if (is_timed(*loop)) {
        node = nodes_.within(within(node, loop->getStartLoc()), sites_[marked_.loops.lookup(loop)]);
        route_.before.emplace_back(loop->getLoopPreheader()->getTerminator(), node);
      }
      node_of_loop_[loop] = node;
    }
    for (BasicBlock& block : function_) plan_block(block);
    return std::move(route_);
  }

 private:
  bool is_weighty() const {
    if (any_of(instructions(function_), ends_a_jump)) return true;
    if (!origin_.is_users(function_.getSubprogram())) return false;
    const auto calls = count_if(instructions(function_), [&](const Instruction& instruction) {
      return is_working_call(instruction) && cast<CallBase>(instruction).getCalledFunction() != &function_;
    });
    return calls >= fewest_calls || function_.getInstructionCount() >= fewest_instructions ||
           function_.getName() == "main";
  }

  // The iterations of a nest whose bounds are constants; more than most_brief_iterations for any other.
  uint64_t fixed_iterations(const Loop& loop) const {
    const uint64_t trips =
        analyses_.getResult<ScalarEvolutionAnalysis>(function_).getSmallConstantMaxTripCount(&loop);
    uint64_t inner = 0;
    for (const Loop* child : loop) inner += fixed_iterations(*child);
    return std::min(trips == 0 ? UINT64_MAX : trips * std::max<uint64_t>(inner, 1),
                    most_brief_iterations + 1);
  }

  bool is_timed(const Loop& loop) const {
    if (!marked_.loops.contains(&loop) || !loop.isLoopSimplifyForm()) return false;
    if (is_heavy(loop)) return true;
    // The loop around it tells the same, and is entered less often.
    const Loop* parent = loop.getParentLoop();
    if (loop.isInnermost() && parent && marked_.loops.contains(parent) && parent->getSubLoops().size() == 1 &&
        !is_heavy(*parent)) {
      return false;
    }
    return fixed_iterations(loop) > most_brief_iterations;
  }

  Nodes::Id node_of(const Loop* loop) const { return loop ? node_of_loop_.lookup(loop) : route_.entry; }

  Nodes::Id within(Nodes::Id outer, const DISubprogram* function) {
    if (!origin_.is_users(function)) return outer;
    const auto [known, added] = node_of_function_.try_emplace({outer, function});
    if (added) known->second = nodes_.within(outer, place_of(*function));
    return known->second;
  }

  // Goes through the functions that were inlined on the way to a location.
  Nodes::Id within(Nodes::Id outer, const DILocation* at) {
    return at ? within(within(outer, at->getInlinedAt()), at->getScope()->getSubprogram()) : outer;
  }

  void plan_block(BasicBlock& block) {
    const Loop* loop = loops_.getLoopFor(&block);
    const Nodes::Id home = node_of(loop);
    const bool leaves_a_loop = any_of(predecessors(&block), [&](const BasicBlock* from) {
      const Loop* left = loops_.getLoopFor(from);
      return left && !left->contains(&block) && node_of(left) != home;
    });
    if (leaves_a_loop || block.isLandingPad()) route_.at_start[&block] = home;

    // A call from an inlined function belongs to that function too.
    for (Instruction& call : block) {
      if (isa<CallInst>(call) && ends_a_jump(call)) route_.after.emplace_back(&call, home);
      if (!is_working_call(call)) continue;
      const Nodes::Id node = within(home, call.getDebugLoc().get());
      if (node == home) continue;
      route_.before.emplace_back(&call, node);
      if (auto* invoke = dyn_cast<InvokeInst>(&call)) {
        route_.at_start[invoke->getNormalDest()] = node_of(loops_.getLoopFor(invoke->getNormalDest()));
      } else {
        route_.after.emplace_back(&call, home);
      }
    }
  }

  const MarkedFunction& marked_;
  Function& function_;
  FunctionAnalysisManager& analyses_;
  LoopInfo& loops_;
  const Sites& sites_;
  SourceOrigin& origin_;
  Nodes& nodes_;
  DenseMap<const Loop*, Nodes::Id> node_of_loop_;
  DenseMap<std::pair<Nodes::Id, const DISubprogram*>, Nodes::Id> node_of_function_;
  Route route_;
};

}  // namespace

Nodes::Id Nodes::within(Id outer, const NamedSite& place) {
  for (Id id = outer; id != 0; id = nodes_[id].parent) {
    if (nodes_[id].line == place.line && nodes_[id].name == place.name) return outer;
  }
  const auto [found, added] = ids_.try_emplace({outer, place.name, place.line}, nodes_.size());
  if (added) nodes_.push_back({outer, place.name, place.file, place.line});
  return found->second;
}

std::optional<Route> plan_route(const MarkedFunction& marked, FunctionAnalysisManager& analyses,
                                const Sites& sites, SourceOrigin& origin, Nodes& nodes) {
  const Function& function = *marked.function;
  // A coroutine that is not yet split would keep its frame while it is suspended.
  if (!SourceOrigin::may_change(function) || function.isPresplitCoroutine()) return std::nullopt;
  return Planner(marked, analyses, sites, origin, nodes).plan();
}

}  // namespace perfcast::pass
