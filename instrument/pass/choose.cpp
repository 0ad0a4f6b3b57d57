#include "instrument/pass/choose.h"

#include <llvm/IR/DebugInfoMetadata.h>

#include "instrument/pass/choose_values.h"
#include "instrument/pass/fortran.h"
#include "instrument/pass/markers.h"
#include "instrument/pass/origin.h"
#include "instrument/pass/skip/chunks.h"
#include "instrument/pass/skip/outline.h"
#include "instrument/pass/skip/periods.h"
#include "instrument/pass/skip/triggers.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

// The block with which an iteration starts. Clang lays a loop out as "for.cond", the rest of its condition,
// then "for.body". An endless loop or a do loop starts at its header.
BasicBlock& body_of(const Loop& loop) {
  BasicBlock& header = *loop.getHeader();
  const size_t suffix = header.getName().find(".cond");
  if (suffix == StringRef::npos) return header;
  const StringRef keyword = header.getName().take_front(suffix);
  for (BasicBlock* block = header.getNextNode(); block; block = block->getNextNode()) {
    StringRef name = block->getName();
    if (!name.consume_front(keyword)) continue;
    if (name.starts_with(".body")) return loop.contains(block) ? *block : header;
    if (name.starts_with(".cond") && !name.starts_with(".cond.cleanup")) break;  // Another loop's.
  }
  return header;
}

// OpenMP's own loops: the one that fetches chunks, and those that `tile` and `unroll` put in place of the
// source's.
bool is_generated(const Loop& loop) {
  return loop.getHeader()->getName().starts_with("omp.dispatch") ||
         any_of(*loop.getHeader(), [](const Instruction& instruction) {
           const Value* address = getLoadStorePointerOperand(&instruction);
           const StringRef name = address ? address->getName() : "";
           return name.starts_with(".floor_") || name.starts_with(".tile_") || name.starts_with(".unroll");
         });
}

void choose_loop(Loop& loop, Naming& naming, Sites& sites, std::vector<ChosenMarker>& choices) {
  // Clang gives an id to the loops of the source, and none to its own or to those made of goto.
  const DILocation* at = loop.getLoopID() ? loop.getStartLoc().get() : nullptr;
  if (!at || is_generated(loop)) return;
  choices.push_back({sites.add(naming.loop(*at)), &*body_of(loop).getFirstInsertionPt(), &loop});
}

// A call that is likely to stay one: not to an inline function, nor to the maths library.
bool makes_a_call(const BasicBlock& block) {
  return any_of(block, [](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (!call || isa<IntrinsicInst>(call)) return false;
    const Function* callee = call->getCalledFunction();
    if (!callee || callee->hasFnAttribute(Attribute::NoInline)) return true;
    if (callee->isDeclaration())
      return !callee->getReturnType()->isFloatingPointTy() && !callee->doesNotReturn();
    return !callee->hasLinkOnceLinkage() && !callee->hasFnAttribute(Attribute::InlineHint) &&
           !callee->hasFnAttribute(Attribute::AlwaysInline);
  });
}

// The loops whose branches are counted, with null for the rest of the function: those that hold a loop or
// a call. Elsewhere a marker would keep a branch from becoming a select, or a loop from being vectorised.
SmallPtrSet<const Loop*, 8> coarse_scopes(const Function& function, const LoopInfo& loops) {
  SmallPtrSet<const Loop*, 8> scopes;
  for (const BasicBlock& block : function) {
    const Loop* loop = loops.getLoopFor(&block);
    if (loop) scopes.insert(loop->getParentLoop());
    if (function.hasOptNone() || makes_a_call(block)) scopes.insert(loop);
  }
  return scopes;
}

std::optional<NamedSite> branch_into(BasicBlock& block, Naming& naming) {
  if (block.getName().starts_with("if.then")) {
    const DILocation* at = (*pred_begin(&block))->getTerminator()->getDebugLoc();
    if (at && at->getLine() != 0) return naming.condition(*at);
  }
  // A marker in a case that only yields a constant would keep the switch from becoming a table.
  if (block.getName().starts_with("sw.") && !block.getName().starts_with("sw.epilog") &&
      makes_a_call(block)) {
    const auto located = find_if(block, [](const Instruction& i) { return bool{i.getDebugLoc()}; });
    for (BasicBlock* from : predecessors(&block)) {
      auto* choice = dyn_cast<SwitchInst>(from->getTerminator());
      if (!choice || located == block.end()) continue;
      const ConstantInt* label = choice->findCaseDest(&block);
      const bool simple = label && label->getBitWidth() <= 64;
      return naming.label(*located->getDebugLoc(),
                          simple ? "case " + std::to_string(label->getSExtValue()) : "case");
    }
  }
  return std::nullopt;
}

void insert_marker(const ChosenMarker& choice) {
  IRBuilder<> builder(choice.before);
  if (choice.loop) tag_loop(*choice.loop, choice.site);
  if (!choice.number) {
    mark_count(builder, choice.site);
  } else if (choice.at_address) {
    LoadInst* number = builder.CreateLoad(choice.at_address, choice.number);
    number->setNoSanitizeMetadata();
    mark_value(builder, choice.site, builder.CreateFreeze(number));  // A failed read leaves it unset.
  } else {
    mark_value(builder, choice.site, choice.number);
  }
}

void choose_in_c(Function& function, const LoopInfo& loops, Naming& naming, Sites& sites,
                 std::vector<ChosenMarker>& choices) {
  if (function.size() == 1) return;
  for (Loop* loop : loops.getLoopsInPreorder()) choose_loop(*loop, naming, sites, choices);
  const auto scopes = coarse_scopes(function, loops);
  for (BasicBlock& block : function) {
    // A block that leaves a loop is outside it, but its branch is inside.
    if (pred_empty(&block) || !scopes.contains(loops.getLoopFor(*pred_begin(&block)))) continue;
    if (auto site = branch_into(block, naming))
      choices.push_back({sites.add(std::move(*site)), &*block.getFirstInsertionPt()});
  }
}

// The tests that say when a loop does more than usual, or that it has converged.
void choose_tests(Function& function, FunctionAnalysisManager& analyses, const Triggers& triggers,
                  Naming& naming, Sites& sites, std::vector<ChosenMarker>& tests) {
  if (function.hasFnAttribute(Attribute::StrictFP)) return;
  const LoopInfo& loops = analyses.getResult<LoopAnalysis>(function);
  const DominatorTree& dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  const auto scopes = coarse_scopes(function, loops);
  for (BasicBlock& block : function) {
    const Loop* loop = loops.getLoopFor(&block);
    for (Instruction& test : block) {
      const DILocation* at = test.getDebugLoc();
      const bool is_among_calls = scopes.contains(loop);
      if (at && at->getLine() != 0 &&
          (tests_a_remainder(test, loop && is_among_calls) ||
           triggers.contains(test, loop, is_among_calls, dominators)))
        tests.push_back({sites.add(naming.site(trace::Kind::value, *at, "?")), &test});
      else if (at && at->getLine() != 0 && decides_result(test, loops))
        tests.push_back({sites.add(naming.site(trace::Kind::branch, *at, "return?")), &test});
    }
  }
}

}  // namespace

void choose_sites(Module& module, FunctionAnalysisManager& analyses, Sites& sites, SkipTable& skips) {
  SourceOrigin origin(module);
  std::vector<Function*> functions;
  for (Function& function : module) {
    if (SourceOrigin::may_change(function) && origin.is_users(function.getSubprogram()))
      functions.push_back(&function);
  }
  Naming naming(origin.rewritten_by_nvcc());
  std::vector<ChosenMarker> choices;
  std::vector<ChosenMarker> tests;
  const Triggers triggers(functions);
  for (Function* function : functions) {
    LoopInfo& loops = analyses.getResult<LoopAnalysis>(*function);
    const size_t earlier = choices.size();
    (is_fortran(*function) ? choose_in_fortran : choose_in_c)(*function, loops, naming, sites, choices);
    if (sites.is_lean()) continue;
    skips.add_to_outline(outline_of(*function, analyses, ArrayRef(choices).drop_front(earlier), sites));
    choose_tests(*function, analyses, triggers, naming, sites, tests);
  }
  choose_values(functions, analyses, naming, sites, choices);
  sites.number_repeats();
  for (const ChosenMarker& choice : choices) {
    if (sites.kept(choice.site)) insert_marker(choice);
  }
  for (const ChosenMarker& test : tests) {
    const auto mark = sites[test.site].kind == trace::Kind::branch ? mark_tolerance
                      : tests_a_remainder(*test.before, true)      ? mark_period
                                                                   : mark_trigger;
    mark(*test.before, test.site, sites);
  }
  if (!sites.is_lean()) insert_chunk_checks(choices, skips);
}

}  // namespace perfcast::pass
