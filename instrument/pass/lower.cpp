#include "instrument/pass/lower.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

#include "instrument/pass/counting.h"
#include "instrument/pass/frames.h"
#include "instrument/pass/loop_shape.h"
#include "instrument/pass/markers.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

// Decides, over the whole file, which sites are counted. It is all of a site's copies or none: an absent
// count is better than a part of one.
class Survivors {
 public:
  explicit Survivors(const Sites& sites) : sites_(sites) {}

  void survey(MarkedFunction& marked, const LoopInfo& loops) {
    DenseMap<const Loop*, bool> hot;
    for (Instruction* marker : marked.markers) {
      const SiteId site = *marked_site(*marker);
      const Loop* loop = loops.getLoopFor(marker->getParent());
      if (!loop) continue;
      if (sites_[site].kind == trace::Kind::loop) {
        // A pass may drop a loop's tag. Its own marker then comes before those of loops unrolled into it.
        marked.loops.insert({loop, tagged_site(*loop).value_or(site)});
      } else if (loop->isInnermost() && !marked.function->hasOptNone()) {
        const auto [known, added] = hot.try_emplace(loop);
        if (added) known->second = !is_heavy(*loop);
        if (known->second) lost_.insert(site);  // Counting here would stop vectorisation.
      }
    }
    marked.loops.remove_if([](const auto& loop) { return is_idle(*loop.first); });
    for (const auto& [loop, site] : marked.loops) still_a_loop_.insert(site);
  }

  bool contains(SiteId site) const {
    return !lost_.contains(site) && (sites_[site].kind != trace::Kind::loop || still_a_loop_.contains(site));
  }

 private:
  const Sites& sites_;
  DenseSet<SiteId> lost_;
  DenseSet<SiteId> still_a_loop_;
};

std::vector<Instruction*> find_markers(Function& function) {
  std::vector<Instruction*> markers;
  for (Instruction& instruction : instructions(function)) {
    if (marked_site(instruction)) markers.push_back(&instruction);
  }
  return markers;
}

// Gives each loop a preheader and exits of its own, as the vectoriser would.
void simplify_loops(Function& function, FunctionAnalysisManager& analyses) {
  analyses.invalidate(function, LoopSimplifyPass().run(function, analyses));
}

}  // namespace

void lower_markers(Module& module, FunctionAnalysisManager& analyses, Sites& sites, SkipTable& skips,
                   uint64_t fingerprint) {
  std::vector<MarkedFunction> functions;
  Survivors survivors(sites);
  for (Function& function : module) {
    const bool has_markers = !find_markers(function).empty();
    if (!has_markers && (sites.is_lean() || function.isDeclaration())) continue;
    if (has_markers) simplify_loops(function, analyses);
    functions.push_back({&function, find_markers(function)});
    survivors.survey(functions.back(), analyses.getResult<LoopAnalysis>(function));
  }
  Slots slots(module, sites);
  SourceOrigin origin(module);
  Nodes nodes;
  Frames frames(module);
  for (MarkedFunction& marked : functions) {
    const DominatorTree& dominators = analyses.getResult<DominatorTreeAnalysis>(*marked.function);
    std::erase_if(marked.markers, [&](Instruction* marker) {
      if (survivors.contains(*marked_site(*marker)) && dominators.isReachableFromEntry(marker->getParent()))
        return false;
      marker->eraseFromParent();
      return true;
    });
    marked.loops.remove_if([&](const auto& loop) { return !survivors.contains(loop.second); });
    // Counting spoils the analyses, and the stores of a frame would change how loops are counted.
    const auto route = sites.is_lean() ? std::nullopt : plan_route(marked, analyses, sites, origin, nodes);
    if (!marked.markers.empty()) insert_counting(marked, analyses, sites, slots, skips);
    if (route) frames.insert(*marked.function, *route);
    analyses.invalidate(*marked.function, PreservedAnalyses::none());
  }
  slots.finish(fingerprint);
  frames.finish(nodes);
  skips.finish(module, sites);
  if (Function* marker = module.getFunction(value_marker)) marker->eraseFromParent();
}

}  // namespace perfcast::pass
