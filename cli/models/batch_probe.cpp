#include "cli/models/batch_probe.h"

#include <fmt/format.h>

#include <sstream>

#include "base/files.h"
#include "base/stop_signals.h"
#include "base/text.h"
#include "cli/output.h"
#include "collector/probe/batch_probe.h"
#include "slurm/sbatch_options.h"

namespace perfcast::cli {
namespace {

namespace fs = std::filesystem;
using base::shell_word;

std::string own_line_without_sbatch() {
  std::istringstream words(base::read_file("/proc/self/cmdline"));
  std::string line = shell_word(fs::read_symlink("/proc/self/exe").string());
  std::string word;
  std::getline(words, word, '\0');
  for (bool is_ours = true; std::getline(words, word, '\0');) {
    is_ours = is_ours && word != "--";
    if (is_ours && word == "--sbatch") {
      std::getline(words, word, '\0');
    } else if (!is_ours || !word.starts_with("--sbatch=")) {
      line += " " + shell_word(word);
    }
  }
  return line;
}

}  // namespace

int probe_in_batch_job(const std::string& options, const fs::path& store, double longest_probe_seconds) {
  const slurm::SbatchOptions given({options});
  const auto announce = [](const std::string& id) {
    std::fprintf(stderr, "The probe is job %s; waiting for it.\n", id.c_str());
  };
  try {
    const collector::BatchProbeOutput output = collector::run_batch_probe(
        {own_line_without_sbatch(), given.words(), given.time_limit(), longest_probe_seconds, store},
        announce, warn);
    fmt::print(stderr, "{}", output.err);
    if (output.failure) throw base::Error(*output.failure);
    fmt::print("{}", output.out);
    return output.status;
  } catch (const base::Interrupted& interrupted) {
    die_of(interrupted.signal);
  }
}

}  // namespace perfcast::cli
