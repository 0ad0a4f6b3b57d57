// Names sites in the words of their source, which it reads at their debug locations.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/MemoryBuffer.h>

#include <memory>
#include <string>
#include <vector>

#include "instrument/pass/sites.h"

namespace llvm {
class DIFile;
class DILocation;
class DISubprogram;
class Instruction;
class Value;
}  // namespace llvm

namespace perfcast::pass {

// "heat.c:solve", or "heat.c:solve:omp" for the body of an OpenMP directive in it.
NamedSite place_of(const llvm::DISubprogram& function);

class Naming {
 public:
  explicit Naming(bool columns_moved) : columns_moved_(columns_moved) {}

  // "for(i<n)", "while(t<end)" or "do", from the location of the keyword.
  NamedSite loop(const llvm::DILocation& at);
  // "if(x>0)", from a location in the condition.
  NamedSite condition(const llvm::DILocation& at);
  // "case 3", from the location of the label's first statement.
  NamedSite label(const llvm::DILocation& at, const std::string& words);
  // "n" or "options.size" for the variable at an address that `user` reads or writes.
  // None for array elements and the compiler's temporaries.
  std::optional<NamedSite> variable(const llvm::Value& address, const llvm::Instruction& user);

  // For a language whose words the caller reads itself.
  llvm::StringRef rest_of_line(const llvm::DILocation& at);
  NamedSite site(trace::Kind kind, const llvm::DILocation& at, const std::string& what);

 private:
  struct File {
    std::string path;
    std::unique_ptr<llvm::MemoryBuffer> buffer;  // null for standard input
    std::vector<size_t> line_starts;

    llvm::StringRef text() const { return buffer ? buffer->getBuffer() : ""; }
    size_t offset(unsigned line, unsigned column) const;
  };

  const File& file(const llvm::DILocation& at);
  size_t find_keyword(const llvm::DILocation& at, trace::Kind kind);

  bool columns_moved_;
  std::map<std::tuple<const File*, unsigned, trace::Kind>, std::vector<unsigned>> columns_by_line_;
  llvm::DenseMap<const llvm::DIFile*, std::unique_ptr<File>> files_;
};

}  // namespace perfcast::pass
