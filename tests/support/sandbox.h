// A temporary folder in which a test runs shell lines as a user would, with the built programs on PATH.
#pragma once

#include <filesystem>
#include <ostream>
#include <string>

#include "tests/support/json.h"

namespace perfcast::tests {

struct Outcome {
  int status = 0;  // as a shell reports it: 128 + N after signal N
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

std::filesystem::path source_folder();
std::filesystem::path build_folder();

class Sandbox {
 public:
  Sandbox();
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  const std::filesystem::path& folder() const { return folder_; }
  void write(const std::string& name, const std::string& text) const;
  std::string read(const std::string& name) const;
  // Copies a file or folder, named from tests/, to the top of the sandbox.
  void copy(const std::string& name) const;

  // Runs the line with bash. $SOURCE and $BUILD name the two trees, and mpirun may oversubscribe.
  Outcome run(const std::string& line) const;
  // The standard output of a line whose every command must succeed, as under `set -e -o pipefail`; throws,
  // and so fails the test, when one does not. Bash excuses all but the last of `a && b`, and `! a`.
  std::string output(const std::string& line) const;
  Json json(const std::string& line) const;

 private:
  std::filesystem::path root_;
  std::filesystem::path folder_;
};

}  // namespace perfcast::tests
