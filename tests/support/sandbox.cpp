#include "tests/support/sandbox.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>
#include <stdexcept>

#include "base/files.h"

namespace perfcast::tests {

namespace fs = std::filesystem;

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nout: " << outcome.out << "\nerr: " << outcome.err;
}

fs::path source_folder() { return SOURCE_FOLDER; }
fs::path build_folder() { return BUILD_FOLDER; }

Sandbox::Sandbox() {
  std::string pattern = fs::temp_directory_path() / "perfcast-test-XXXXXX";
  if (!mkdtemp(pattern.data())) throw std::runtime_error("cannot make " + pattern);
  root_ = pattern;
  folder_ = root_ / "work";
  fs::create_directory(folder_);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

void Sandbox::write(const std::string& name, const std::string& text) const {
  fs::create_directories((folder_ / name).parent_path());
  base::write_file(folder_ / name, text);
}

std::string Sandbox::read(const std::string& name) const { return base::read_file(folder_ / name); }

void Sandbox::copy(const std::string& name) const {
  const fs::path from = source_folder() / "tests" / name;
  fs::copy(from, folder_ / from.filename(), fs::copy_options::recursive);
}

Outcome Sandbox::run(const std::string& line) const {
  base::write_file(root_ / "line.sh", fmt::format(R"(export SOURCE='{}' BUILD='{}'
export PATH="$BUILD/bin:$PATH"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
# Open MPI removes its folder when a job ends, and a job of another test may just be entering it.
export OMPI_MCA_orte_tmpdir_base='{}' XDG_CACHE_HOME='{}/cache'
unset PERFCAST_STORE PERFCAST_MACHINE PERFCAST_KEEP PERFCAST_COUNTERS
{}
)",
                                                  source_folder().string(), build_folder().string(),
                                                  root_.string(), root_.string(), line));
  const std::string command =
      fmt::format("cd '{}' && exec bash ../line.sh </dev/null >../out 2>../err", folder_.string());
  // NOLINTNEXTLINE(bugprone-command-processor): a shell line is what a test gives.
  const int status = std::system(command.c_str());
  return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), base::read_file(root_ / "out"),
          base::read_file(root_ / "err")};
}

std::string Sandbox::output(const std::string& line) const {
  const Outcome outcome = run(R"(set -e -o pipefail; shopt -s inherit_errexit
trap 'echo "failed: $BASH_COMMAND" >&2' ERR
)" + line);
  if (outcome.status != 0) {
    throw std::runtime_error(
        fmt::format("{}\nexited with {}\n{}{}", line, outcome.status, outcome.out, outcome.err));
  }
  return outcome.out;
}

Json Sandbox::json(const std::string& line) const { return Json::parse(output(line)); }

}  // namespace perfcast::tests
