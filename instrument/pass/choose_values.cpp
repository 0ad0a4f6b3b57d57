#include "instrument/pass/choose_values.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

#include "instrument/pass/clocks.h"
#include "instrument/pass/markers.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

bool calls_one_of(const Value& value, std::initializer_list<StringRef> name_parts) {
  const auto* call = dyn_cast<CallBase>(&value);
  const Function* callee = call ? call->getCalledFunction() : nullptr;
  return callee && any_of(name_parts, [&](StringRef part) { return callee->getName().contains(part); });
}

// Returns a number made from text. The mangled ones are std::stoi and its kin.
bool parses(const Value& value) {
  return calls_one_of(value, {"atoi", "atol", "atof", "strtol", "strtoul", "strtod", "strtof", "__cxx114sto",
                              "__cxx115sto", "__cxx116sto", "St3__14sto", "St3__15sto"});
}

// Writes numbers from outside through its arguments. The mangled ones are istream's operator>>.
bool reads_into_arguments(const Value& value) {
  return calls_one_of(value, {"scanf", "fread", "from_chars", "_ZNSirsER",
                              "basic_istreamIcNS_11char_traitsIcEEErsER", "MPI_Bcast", "MPI_Comm_size"});
}

bool allocates(const Value& value) {
  return calls_one_of(value, {"malloc", "calloc", "memalign", "aligned_alloc", "_Znam"});
}

bool comes_from_text(const Value* value) {
  while (const auto* conversion = dyn_cast<CastInst>(value)) value = conversion->getOperand(0);
  return parses(*value);
}

// Set-up code is main, what main calls once, and any function that reads input or allocates. Beside
// such calls a few more stores cost nothing, while in a kernel they would.
SmallPtrSet<const Function*, 32> find_setup(const std::vector<Function*>& functions,
                                            FunctionAnalysisManager& analyses) {
  SmallPtrSet<const Function*, 32> once;
  const auto called_once = [&](User* user) {
    auto* call = dyn_cast<CallBase>(user);
    return call && once.contains(call->getFunction()) &&
           !analyses.getResult<LoopAnalysis>(*call->getFunction()).getLoopFor(call->getParent());
  };
  for (bool grew = true; grew;) {
    grew = false;
    for (Function* function : functions) {
      // Other files may call a function that is inline or external, in a loop; a large one can bear it.
      constexpr unsigned large = 100;
      const bool all_callers_known = function->hasLocalLinkage();
      if (function->getName() == "main" ||
          (!once.contains(function) && !function->user_empty() && all_of(function->users(), called_once) &&
           (all_callers_known || function->getInstructionCount() >= large))) {
        grew |= once.insert(function).second;
      }
    }
  }
  for (const Function* function : functions) {
    const auto sets_up = [](const Instruction& i) {
      return parses(i) || reads_into_arguments(i) || allocates(i);
    };
    if (any_of(instructions(*function), sets_up)) once.insert(function);
  }
  return once;
}

Type* declared_type(const Value& address) {
  if (const auto* local = dyn_cast<AllocaInst>(&address)) return local->getAllocatedType();
  if (const auto* global = dyn_cast<GlobalVariable>(&address))
    return global->isConstant() ? nullptr : global->getValueType();
  if (const auto* field = dyn_cast<GetElementPtrInst>(&address)) return field->getResultElementType();
  return nullptr;
}

// A local that only this function's own assignments change needs no record when it is read.
bool changes_unseen(const Value& address) {
  if (!isa<AllocaInst>(address)) return true;
  return any_of(address.users(),
                [](const User* user) { return isa<CallBase>(user) && !isa<IntrinsicInst>(user); });
}

class Chooser {
 public:
  Chooser(const LoopInfo& loops, const Clocks& clocks, Naming& naming, Sites& sites,
          std::vector<ChosenMarker>& choices)
      : loops_(loops), clocks_(clocks), naming_(naming), sites_(sites), choices_(choices) {}

  void visit(Instruction& instruction) {
    const bool in_loop = loops_.getLoopFor(instruction.getParent()) != nullptr;
    if (auto* store = dyn_cast<StoreInst>(&instruction)) {
      Value* number = store->getValueOperand();
      const Value& address = *store->getPointerOperand();
      if (comes_from_text(number) || (!in_loop && !(isa<Constant>(number) && counts_in_loop(address)))) {
        choose(address, *store, {.before = store, .number = number}, !isa<Constant>(number));
      }
    } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
      if (!in_loop && changes_unseen(*load->getPointerOperand())) {
        choose(*load->getPointerOperand(), *load, {.before = load->getNextNode(), .number = load}, false);
      }
    } else if (reads_into_arguments(instruction)) {
      choose_arguments(cast<CallBase>(instruction));
    }
  }

 private:
  // Whether it is a local such as `i` or `sum`, whose first value says nothing.
  bool counts_in_loop(const Value& address) const {
    return isa<AllocaInst>(address) && any_of(address.users(), [&](const User* user) {
             const auto* store = dyn_cast<StoreInst>(user);
             return store && loops_.getLoopFor(store->getParent()) &&
                    !comes_from_text(store->getValueOperand());
           });
  }

  void choose_arguments(CallBase& call) {
    Instruction* after = call.getNextNode();
    if (const auto* invoke = dyn_cast<InvokeInst>(&call)) {
      if (!invoke->getNormalDest()->getSinglePredecessor()) return;
      after = &*invoke->getNormalDest()->getFirstInsertionPt();
    }
    if (call.isMustTailCall()) return;
    for (Value* address : call.args()) {
      // Only a variable is sure to be readable: the address of a field may come from a null pointer.
      const Value* owner = address->stripInBoundsConstantOffsets();
      Type* type = declared_type(*address);
      const bool readable =
          isa<AllocaInst, GlobalVariable>(owner) || calls_one_of(call, {"scanf", "rsER", "MPI_Comm_size"});
      if (type && readable)
        choose(*address, call, {.before = after, .number = address, .at_address = type}, true);
    }
  }

  void choose(const Value& address, const Instruction& user, ChosenMarker choice, bool computed) {
    if (!is_number(choice.at_address ? *choice.at_address : *choice.number->getType())) return;
    std::optional<NamedSite> site = naming_.variable(address, user);
    if (!site) return;
    // One site serves all of a function's uses of the variable, so an option's default is recorded too.
    // It is shown at the first line that computes the variable, or else at its first use.
    const unsigned line = site->line;
    site->line = user.getFunction()->getSubprogram()->getLine();
    site->column = 0;
    if (clocks_.reach(address)) site->role = trace::Role::clock;
    choice.site = sites_.add(std::move(*site));
    const auto [shown, first] = shown_where_computed_.try_emplace(choice.site, computed);
    if (first || (computed && !shown->second)) sites_[choice.site].line = line;
    shown->second |= computed;
    choices_.push_back(choice);
  }

  const LoopInfo& loops_;
  const Clocks& clocks_;
  Naming& naming_;
  Sites& sites_;
  std::vector<ChosenMarker>& choices_;
  DenseMap<SiteId, bool> shown_where_computed_;
};

}  // namespace

void choose_values(const std::vector<Function*>& functions, FunctionAnalysisManager& analyses, Naming& naming,
                   Sites& sites, std::vector<ChosenMarker>& choices) {
  const auto setup = find_setup(functions, analyses);
  const Clocks clocks(functions);
  for (Function* function : functions) {
    // Under strict floating point, even a conversion must be the source's own.
    if (!setup.contains(function) || function->hasFnAttribute(Attribute::StrictFP)) continue;
    Chooser chooser(analyses.getResult<LoopAnalysis>(*function), clocks, naming, sites, choices);
    for (Instruction& instruction : instructions(*function)) chooser.visit(instruction);
  }
}

}  // namespace perfcast::pass
