#include "workloads/program/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"

namespace perfcast::workloads {
namespace {

namespace fs = std::filesystem;

std::string draft_of(const std::string& path) { return path + ".part"; }

std::string replaceable_path(const std::string& path, const std::vector<std::string>& inputs) {
  std::error_code absent;
  if (fs::exists(path, absent) && !fs::is_regular_file(path, absent)) {
    throw base::BadInput(path + " is not a plain file", "name a file to write");
  }
  for (const std::string& input : inputs) {
    for (const std::string& written : {path, draft_of(path)}) {
      if (fs::equivalent(written, input, absent))
        throw base::BadInput(written + " is an input", "name another file to write");
    }
  }
  const fs::path linked = fs::is_symlink(path, absent) ? fs::weakly_canonical(path, absent) : fs::path();
  return linked.empty() ? path : linked.string();
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const std::vector<std::string>& inputs)
    : path_(replaceable_path(path, inputs)), draft_(draft_of(path_), O_WRONLY | O_CREAT | O_TRUNC) {}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!published_) fs::remove(draft_of(path_), ignored);
}

uint64_t OutputFile::room() const {
  std::error_code unknown;  // which reads as the largest number
  return fs::space(draft_of(path_), unknown).available;
}

void OutputFile::append(std::span<const std::byte> bytes) {
  draft_.write(size_, bytes);
  size_ += bytes.size();
}

void OutputFile::publish() {
  draft_.sync();
  std::error_code fault;
  fs::rename(draft_of(path_), path_, fault);
  if (fault) throw base::Error(fmt::format("cannot write {}: {}", path_, fault.message()));
  published_ = true;
}

}  // namespace perfcast::workloads
