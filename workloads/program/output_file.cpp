#include "workloads/program/output_file.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "workloads/program/world.h"

namespace perfcast::workloads {
namespace {

namespace fs = std::filesystem;

// A name that nobody else uses, and a fixed one, so that the next run removes what a killed one has left.
std::string draft_of(const std::string& path) { return path + ".perfcast.part"; }

std::string replaceable_path(const std::string& path, const std::vector<std::string>& inputs) {
  std::error_code absent;
  if (fs::exists(path, absent) && !fs::is_regular_file(path, absent)) {
    throw base::BadInput(path + " is not a plain file", "name a file to write");
  }
  for (const std::string& input : inputs) {
    for (const std::string& written : {path, draft_of(base::resolved(path))}) {
      if (base::would_replace(written, input))
        throw base::BadInput(written + " is an input", "name another file to write");
    }
  }
  base::check_output(path);
  return fs::is_symlink(path, absent) ? base::resolved(path).string() : path;
}

base::Descriptor fresh_draft(const std::string& path) {
  std::error_code absent;
  fs::remove(draft_of(path), absent);
  return base::create_draft(draft_of(path), path);
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const std::vector<std::string>& inputs)
    : path_(replaceable_path(path, inputs)), draft_(path_, fresh_draft(path_)) {}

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

std::unique_ptr<OutputFile> open_on_rank_0(const std::string& path, const std::vector<std::string>& inputs) {
  std::unique_ptr<OutputFile> file;
  if (!path.empty()) on_rank_0([&] { file = std::make_unique<OutputFile>(path, inputs); });
  return file;
}

}  // namespace perfcast::workloads
