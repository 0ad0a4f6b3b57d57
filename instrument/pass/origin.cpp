#include "instrument/pass/origin.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

namespace perfcast::pass {
namespace {

using namespace llvm;

std::string path_from(StringRef folder, StringRef name) {
  SmallString<256> path(name);
  sys::fs::make_absolute(folder, path);
  sys::path::remove_dots(path, true);
  return std::string(path);
}

// nvcc's stubs for launching kernels, and the toolkit's headers, wherever that is installed.
bool belongs_to_cuda(StringRef path) {
  if (path.ends_with(".cudafe1.stub.c")) return true;
  for (path = sys::path::parent_path(path); !path.empty(); path = sys::path::parent_path(path)) {
    if (sys::fs::exists(path + "/cuda_runtime_api.h")) return true;
  }
  return false;
}

}  // namespace

std::string full_path(const DIFile& file) { return path_from(file.getDirectory(), file.getFilename()); }

SourceOrigin::SourceOrigin(const Module& module)
    : module_(module), rewritten_(StringRef(module.getSourceFileName()).ends_with(".cudafe1.cpp")) {}

std::string SourceOrigin::source_path() const {
  const DIFile& file =
      *cast<DICompileUnit>(module_.getNamedMetadata("llvm.dbg.cu")->getOperand(0))->getFile();
  if (!rewritten_) return full_path(file);
  const auto text = MemoryBuffer::getFile(module_.getSourceFileName());
  StringRef first_line = text ? (*text)->getBuffer().split('\n').first : "";
  const bool names_it = first_line.consume_front("# 1 \"") && first_line.consume_back("\"");
  // The unit's folder may be that of the temporary file.
  SmallString<256> folder;
  return names_it && !sys::fs::current_path(folder) ? path_from(folder, first_line) : full_path(file);
}

bool SourceOrigin::is_users(const DISubprogram* source) {
  // The compiler wrote it, so there is nothing to name it by.
  if (!source || !source->getFile()) return false;
  const auto [known, added] = users_files_.try_emplace(source->getFile());
  if (!added) return known->second;
  // Code from system headers is not the user's to change, and its counts mix all its callers.
  const std::string path = full_path(*source->getFile());
  return known->second = !path.starts_with("/usr/include/") && !StringRef(path).contains("/include/c++/") &&
                         !(rewritten_ && belongs_to_cuda(path));
}

bool SourceOrigin::may_change(const Function& function) {
  // It has no code, or the code that runs is another file's copy.
  if (function.isDeclaration()) return false;
  // It has no frame in which to count, or its author forbade counting.
  if (function.hasFnAttribute(Attribute::Naked) || function.hasFnAttribute(Attribute::NoProfile))
    return false;
  // The loader calls a resolver before thread-local storage exists.
  return none_of(function.users(), [](const User* user) { return isa<GlobalIFunc>(user); });
}

}  // namespace perfcast::pass
