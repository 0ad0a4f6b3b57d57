// Where a compiled file comes from, and which of its code is the user's.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <string>

namespace llvm {
class DIFile;
class DISubprogram;
class Function;
class Module;
}  // namespace llvm

namespace perfcast::pass {

// Absolute and without dots, so that every file that includes a header spells it the same.
std::string full_path(const llvm::DIFile& file);

class SourceOrigin {
 public:
  explicit SourceOrigin(const llvm::Module& module);

  // nvcc writes a program's host code anew, into a temporary file. That keeps the lines but not the columns.
  bool rewritten_by_nvcc() const { return rewritten_; }
  // The file that the user asked to compile.
  std::string source_path() const;

  bool is_users(const llvm::DISubprogram* source);
  // Whether code may be added to the function at all, whoever wrote it.
  static bool may_change(const llvm::Function& function);

 private:
  const llvm::Module& module_;
  bool rewritten_;
  llvm::DenseMap<const llvm::DIFile*, bool> users_files_;
};

}  // namespace perfcast::pass
