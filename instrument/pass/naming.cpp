#include "instrument/pass/naming.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <algorithm>

#include "instrument/pass/origin.h"
#include "instrument/trace/places.h"

namespace perfcast::pass {
namespace {

using namespace llvm;

constexpr size_t longest_quote = 40;    // characters of a condition in a name
constexpr size_t longest_clause = 600;  // how far to look for a condition's brackets

bool in_word(char c) { return isAlnum(c) || c == '_'; }

// Drops the spaces that do not part two words, so that formatting the source renames nothing.
std::string squeeze(StringRef text) {
  std::string squeezed;
  bool after_space = false;
  for (const char c : text) {
    if (!isSpace(c) && c != '\\') {
      if (squeezed.size() >= longest_quote) return squeezed + "...";
      if (after_space && !squeezed.empty() && in_word(squeezed.back()) && in_word(c)) squeezed += ' ';
      squeezed += isPrint(c) ? c : '?';
    }
    after_space = isSpace(c);
  }
  return squeezed;
}

// What stands in the brackets with which the text starts; null where there are none.
StringRef bracketed(StringRef text) {
  text = text.ltrim().take_front(longest_clause);
  if (!text.starts_with("(")) return {};
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += (text[i] == '(') - (text[i] == ')');
    if (depth == 0) return text.slice(1, i);
  }
  return {};
}

bool is_word_at(StringRef text, size_t at, size_t size) {
  return (at == 0 || !in_word(text[at - 1])) && (at + size == text.size() || !in_word(text[at + size]));
}

bool has_word(StringRef text, StringRef word) {
  for (size_t at = text.find(word); at != StringRef::npos; at = text.find(word, at + 1)) {
    if (is_word_at(text, at, word.size())) return true;
  }
  return false;
}

// "solve" from "_ZN4heat5solveIdEEvi", "heat::solve<double>(int)" or "solve.omp_outlined".
std::string plain_name(StringRef symbol) {
  if (symbol.starts_with("_QQmain")) return "main";  // Flang's name for a main program
  const std::string whole = demangle(symbol.split('.').first);
  if (symbol.starts_with("operator")) return symbol.starts_with("operator()") ? "operator()" : "operator";
  StringRef name = whole;
  std::string outside_brackets;
  int depth = 0;
  for (const char c : name) {
    depth += c == '<' || c == '(';
    if (depth == 0) outside_brackets += c;
    depth -= depth > 0 && (c == '>' || c == ')');
  }
  name = outside_brackets;
  name.consume_back(" const");
  return name.substr(name.find_last_of(": ") + 1).str();
}

// Clang makes a value's name unique with digits, which the source's line does not have.
std::string as_spelt(StringRef name, StringRef line) {
  if (name.contains('.') && !name.contains(".addr")) return {};
  name = name.split('.').first;
  if (line.empty()) return name.str();
  for (; !name.empty(); name = name.drop_back()) {
    if (has_word(line, name)) return name.str();
    if (!isDigit(name.back())) break;
  }
  return {};
}

std::string describe(const Value& address, StringRef line) {
  if (isa<AllocaInst>(address)) return as_spelt(address.getName(), line);
  if (isa<GlobalVariable>(address)) {
    // In C, a function's static variable is FUNCTION.NAME.
    const StringRef name = address.getName();
    return as_spelt(plain_name(name.contains('.') ? name.split('.').second : name), line);
  }
  const auto* field = dyn_cast<GetElementPtrInst>(&address);
  if (!field || !field->getSourceElementType()->isStructTy() || field->getNumIndices() != 2) return {};
  std::string name = as_spelt(field->getName(), line);
  if (name.empty()) return {};
  const auto* pointer = dyn_cast<LoadInst>(field->getPointerOperand());
  const std::string owner =
      describe(pointer ? *pointer->getPointerOperand() : *field->getPointerOperand(), line);
  return owner.empty() || owner == "this" ? name : owner + "." + name;
}

// A field of a global has a constant address and no name in the code, so its name is read at the
// location: an assignment's is the "=", a read's is the field.
std::string member_chain(StringRef text, size_t at) {
  const size_t end = at + text.substr(at).take_while(in_word).size();
  StringRef before = text.take_front(end).rtrim(" \t");
  const size_t start = before.find_last_of(" \t\n;,(){}=+-*/<>!&|?:") + 1;
  before = before.substr(start);
  return before.contains('.') ? squeeze(before) : "";
}

}  // namespace

NamedSite place_of(const DISubprogram& function) {
  const std::string path = full_path(*function.getFile());
  std::string name = sys::path::filename(path).str() + ":" + plain_name(function.getName());
  if (function.getName().contains(".omp_")) name.append(":").append(trace::openmp_region);
  return {name, path, function.getLine()};
}

size_t Naming::File::offset(unsigned line, unsigned column) const {
  if (line == 0 || line > line_starts.size()) return text().size();
  return std::min(line_starts[line - 1] + std::max(column, 1U) - 1, text().size());
}

const Naming::File& Naming::file(const DILocation& at) {
  std::unique_ptr<File>& known = files_[at.getFile()];
  if (known) return *known;
  known = std::make_unique<File>();
  known->path = full_path(*at.getFile());
  // A prefix map may have changed the folder, but a relative name still works from here.
  for (const StringRef path : {StringRef(known->path), at.getFilename()}) {
    if (known->buffer || !sys::fs::is_regular_file(path)) continue;
    if (auto buffer = MemoryBuffer::getFile(path)) known->buffer = std::move(*buffer);
  }
  const StringRef text = known->text();
  for (size_t start = 0; start < text.size(); start = std::min(text.find('\n', start), text.size()) + 1) {
    known->line_starts.push_back(start);
  }
  return *known;
}

// Where columns have moved, the nth loop that is met on a line is taken for the line's nth, and so are ifs.
size_t Naming::find_keyword(const DILocation& at, trace::Kind kind) {
  const File& source = file(at);
  std::vector<unsigned>& columns = columns_by_line_[{&source, at.getLine(), kind}];
  if (!is_contained(columns, at.getColumn())) columns.push_back(at.getColumn());
  size_t earlier = find(columns, at.getColumn()) - columns.begin();
  const size_t start = source.offset(at.getLine(), 1);
  const StringRef line = source.text().substr(start).split('\n').first;
  for (size_t i = 0; i < line.size(); ++i) {
    const StringRef word = line.substr(i).take_while(in_word);
    const bool fits =
        kind == trace::Kind::loop ? word == "for" || word == "while" || word == "do" : word == "if";
    if (fits && !line.ltrim().starts_with("#") && earlier-- == 0) return start + i;
    i += word.size();
  }
  return start + line.size() - line.ltrim().size();
}

NamedSite Naming::site(trace::Kind kind, const DILocation& at, const std::string& what) {
  const std::string& path = file(at).path;
  const std::string function = plain_name(at.getScope()->getSubprogram()->getName());
  return {sys::path::filename(path).str() + ":" + function + ":" + what, path, at.getLine(), at.getColumn(),
          kind};
}

NamedSite Naming::loop(const DILocation& at) {
  const File& source = file(at);
  StringRef text = source.text().substr(columns_moved_ ? find_keyword(at, trace::Kind::loop)
                                                       : source.offset(at.getLine(), at.getColumn()));
  // An OpenMP loop starts at its pragma. It counts as the innermost `for` that the pragma collapses.
  unsigned lines_down = 0;
  if (text.starts_with("#")) {
    const auto next_for = [&] {
      do {
        text = text.split('\n').second.ltrim(" \t");
        ++lines_down;
      } while (!text.empty() && text.take_while(in_word) != "for");
    };
    const StringRef from_pragma = text;
    next_for();
    unsigned collapsed = 1;
    bracketed(from_pragma.drop_back(text.size()).split("collapse").second).trim().getAsInteger(10, collapsed);
    for (; collapsed > 1 && !text.empty(); --collapsed) next_for();
  }
  const StringRef keyword = text.take_while(in_word);
  StringRef clause = bracketed(text.substr(keyword.size()));
  if (keyword == "for" && clause.count(';') == 2) clause = clause.split(';').second.split(';').first;
  std::string what = keyword.empty() ? "loop" : keyword.str();
  if (clause.data()) what += "(" + squeeze(clause) + ")";
  NamedSite found = site(trace::Kind::loop, at, what);
  if (!text.empty()) found.line += lines_down;
  return found;
}

NamedSite Naming::condition(const DILocation& at) {
  const File& source = file(at);
  const StringRef text = source.text();
  const size_t inside =
      columns_moved_ ? find_keyword(at, trace::Kind::branch) : source.offset(at.getLine(), at.getColumn());
  const size_t earliest = inside - std::min(inside, longest_clause);
  for (size_t start = inside + 1; start-- > earliest;) {
    if (!text.substr(start).starts_with("if") || !is_word_at(text, start, 2)) continue;
    const StringRef clause = bracketed(text.substr(start + 2));
    if (!clause.data() || clause.end() < text.data() + inside) break;
    NamedSite found = site(trace::Kind::branch, at, "if(" + squeeze(clause) + ")");
    found.line -= text.slice(start, inside).count('\n');
    return found;
  }
  return site(trace::Kind::branch, at, "if");
}

StringRef Naming::rest_of_line(const DILocation& at) {
  const File& source = file(at);
  return source.text().substr(source.offset(at.getLine(), at.getColumn())).split('\n').first;
}

NamedSite Naming::label(const DILocation& at, const std::string& words) {
  return site(trace::Kind::branch, at, words);
}

std::optional<NamedSite> Naming::variable(const Value& address, const Instruction& user) {
  const DISubprogram* function = user.getFunction()->getSubprogram();
  // A parameter is stored without a location, and its name needs no check against the source.
  const DILocation* at = user.getDebugLoc();
  const bool parameter = !at && address.getName().ends_with(".addr");
  if (parameter)
    at = DILocation::get(user.getContext(), function->getLine(), 0, const_cast<DISubprogram*>(function));
  if (!at || at->getLine() == 0) return std::nullopt;

  const File& source = file(*at);
  // A call's arguments may continue on the next lines.
  const unsigned lines = isa<CallBase>(user) ? 3 : 1;
  const StringRef line =
      source.text().slice(source.offset(at->getLine(), 1), source.offset(at->getLine() + lines, 1));
  const auto* global = dyn_cast<GlobalVariable>(address.stripInBoundsConstantOffsets());
  const bool read_at_column = global && global->getValueType()->isAggregateType() && isa<Constant>(address);
  if (read_at_column && columns_moved_) return std::nullopt;
  const std::string name = read_at_column
                               ? member_chain(source.text(), source.offset(at->getLine(), at->getColumn()))
                               : describe(address, parameter ? "" : line);
  if (name.empty()) return std::nullopt;
  return site(trace::Kind::value, *at, name);
}

}  // namespace perfcast::pass
