#include "instrument/pass/fortran.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/Regex.h>

namespace perfcast::pass {
namespace {

using namespace llvm;

constexpr size_t longest_do_clause = 40;  // characters in a name

// The branch that ends the straight code with which the loop starts, if it can leave the loop.
const BranchInst* first_test(const Loop& loop) {
  const BasicBlock* block = loop.getHeader();
  while (block->getSingleSuccessor() && block->getSingleSuccessor()->getSinglePredecessor())
    block = block->getSingleSuccessor();
  return loop.isLoopExiting(block) ? dyn_cast<BranchInst>(block->getTerminator()) : nullptr;
}

// "do(i=1,n)", "while(t<end)" or "do" for a do statement, which may have a label and a name. Empty for
// others.
std::string do_statement(StringRef line) {
  static const Regex statement(
      "^[0-9[:blank:]]*([a-z][a-z0-9_]*[[:blank:]]*:[[:blank:]]*)?do([0-9[:blank:],].*)?$");
  const std::string lowered = line.take_until([](char c) { return c == '!' || c == ';'; }).rtrim().lower();
  SmallVector<StringRef> parts;
  if (!statement.match(lowered, &parts)) return {};
  std::string clause;
  for (const char letter : parts[2].ltrim("0123456789, \t")) {
    if (isPrint(letter) && letter != ' ' && letter != '&') clause += letter;
  }
  if (clause.size() > longest_do_clause) clause.replace(longest_do_clause, std::string::npos, "...");
  const bool has_keyword =
      StringRef(clause).starts_with("while(") || StringRef(clause).starts_with("concurrent(");
  return clause.empty() ? "do" : has_keyword ? clause : "do(" + clause + ")";
}

// The first and last line of the loop's code in its function's file; zero where it has none.
std::pair<unsigned, unsigned> lines_of(const Loop& loop) {
  const DIFile* file = loop.getHeader()->getParent()->getSubprogram()->getFile();
  std::pair<unsigned, unsigned> lines;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      const DILocation* at = instruction.getDebugLoc();
      if (!at || at->getLine() == 0 || at->getFile() != file) continue;
      lines = {lines.first ? std::min(lines.first, at->getLine()) : at->getLine(),
               std::max(lines.second, at->getLine())};
    }
  }
  return lines;
}

struct DoLoop {
  const DILocation* at;
  BasicBlock* body;
  std::string words;
};

std::optional<DoLoop> as_do_loop(const Loop& loop, Naming& naming) {
  const auto [first, last] = lines_of(loop);
  // An array expression is a loop too, also in a do statement, but has no code from a later line.
  if (first == last) return std::nullopt;
  const BranchInst* test = first_test(loop);
  BasicBlock* body = test ? test->getSuccessor(loop.contains(test->getSuccessor(0)) ? 0 : 1) : nullptr;
  if (const DILocation* at = test ? test->getDebugLoc().get() : nullptr) {
    if (const std::string words = do_statement(naming.rest_of_line(*at)); !words.empty())
      return DoLoop{at, body, words};
  }

  // The others leave no code at their do statement, which is therefore looked for around the first line.
  DISubprogram* function = loop.getHeader()->getParent()->getSubprogram();
  const auto line_at = [&](unsigned line) {
    return DILocation::get(function->getContext(), line, 1, function);
  };
  const auto is_comment = [&](unsigned line) {
    return naming.rest_of_line(*line_at(line)).split('!').first.trim().empty();
  };
  if (test && loop.getHeader()->getName().starts_with("omp_loop")) {
    // It counts as the innermost of the loops that its directive collapses.
    const unsigned inner = loop.isInnermost() ? last : lines_of(*loop.getSubLoops().front()).first;
    std::optional<DoLoop> found;
    for (unsigned line = first; line < inner; ++line) {
      const std::string words = do_statement(naming.rest_of_line(*line_at(line)));
      if (words.empty() && !is_comment(line)) break;
      if (!words.empty()) found = DoLoop{line_at(line), body, words};
    }
    return found;
  }
  for (unsigned line = first; line > 0; --line) {
    if (do_statement(naming.rest_of_line(*line_at(line))) == "do")
      return DoLoop{line_at(line), loop.getHeader(), "do"};
    if (line < first && !is_comment(line)) break;
  }
  return std::nullopt;
}

// The type of the variable that a call of the runtime's `read` fills; null for any other call.
Type* type_read_by(const CallInst& call) {
  const StringRef name = call.getCalledFunction() ? call.getCalledFunction()->getName() : "";
  if (name == "_FortranAioInputReal32") return Type::getFloatTy(call.getContext());
  if (name == "_FortranAioInputReal64") return Type::getDoubleTy(call.getContext());
  const auto* bytes =
      name == "_FortranAioInputInteger" ? dyn_cast<ConstantInt>(call.getArgOperand(2)) : nullptr;
  return bytes && bytes->getZExtValue() <= 8 ? Type::getIntNTy(call.getContext(), 8 * bytes->getZExtValue())
                                             : nullptr;
}

}  // namespace

bool is_fortran(const Function& function) {
  const DICompileUnit* unit = function.getSubprogram()->getUnit();
  return unit && dwarf::isFortran(static_cast<dwarf::SourceLanguage>(unit->getSourceLanguage()));
}

void choose_in_fortran(Function& function, const LoopInfo& loops, Naming& naming, Sites& sites,
                       std::vector<ChosenMarker>& choices) {
  for (Loop* loop : loops.getLoopsInPreorder()) {
    const std::optional<DoLoop> found = as_do_loop(*loop, naming);
    // A `do concurrent` over several indices is a nest, and counts as its innermost loop.
    const auto is_same = [&](const Loop* inner) {
      const std::optional<DoLoop> other = as_do_loop(*inner, naming);
      return other && other->at == found->at;
    };
    if (!found || any_of(loop->getSubLoops(), is_same)) continue;
    choices.push_back({sites.add(naming.site(trace::Kind::loop, *found->at, found->words)),
                       &*found->body->getFirstInsertionPt(), loop});
  }
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    Type* type = call && call->getDebugLoc() ? type_read_by(*call) : nullptr;
    if (!type) continue;
    const StringRef line = naming.rest_of_line(*call->getDebugLoc());
    const StringRef name = line.take_while([](char c) { return isAlnum(c) || c == '_' || c == '%'; });
    if (name.empty() || line.substr(name.size()).ltrim().starts_with("(")) continue;  // An array's element.
    choices.push_back({.site = sites.add(naming.site(trace::Kind::value, *call->getDebugLoc(), name.lower())),
                       .before = call->getNextNode(),
                       .number = call->getArgOperand(1),
                       .at_address = type});
  }
}

}  // namespace perfcast::pass
