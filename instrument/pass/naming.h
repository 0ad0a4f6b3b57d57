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
class Instruction;
class Value;
}  // namespace llvm

namespace perfcast::pass {

// Absolute and without dots, so that every file that includes a header spells it the same.
std::string full_path(const llvm::DIFile& file);

class Naming {
 public:
  // "for(i<n)", "while(t<end)" or "do", from the location of the keyword.
  Site loop(const llvm::DILocation& at);
  // "if(x>0)", from a location in the condition.
  Site condition(const llvm::DILocation& at);
  // "case 3", from the location of the label's first statement.
  Site label(const llvm::DILocation& at, const std::string& words);
  // "n" or "options.size" for the variable at an address that `user` reads or writes.
  // None for array elements and the compiler's temporaries.
  std::optional<Site> variable(const llvm::Value& address, const llvm::Instruction& user);

 private:
  struct File {
    std::string path;
    std::unique_ptr<llvm::MemoryBuffer> buffer;  // null for standard input
    std::vector<size_t> line_starts;

    llvm::StringRef text() const { return buffer ? buffer->getBuffer() : ""; }
    size_t offset(unsigned line, unsigned column) const;
  };

  const File& file(const llvm::DILocation& at);
  Site site(trace::Kind kind, const llvm::DILocation& at, const std::string& what);

  llvm::DenseMap<const llvm::DIFile*, std::unique_ptr<File>> files_;
};

}  // namespace perfcast::pass
