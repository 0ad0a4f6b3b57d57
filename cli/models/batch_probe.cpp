#include "cli/models/batch_probe.h"

#include <fmt/format.h>

#include <sstream>

#include "base/files.h"
#include "base/stop_signals.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/output.h"
#include "collector/probe/batch_probe.h"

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

slurm::SbatchOptions command_probe_options(const std::string& text) {
  const slurm::SbatchOptions options = slurm::plain_job_options({text});
  const std::string list = options.value("export").value_or("");
  if (base::is_among(base::in_lower_case(list), {"", "all", "none", "nil"}))
    return options.without({"export"});
  return options.with("export", "ALL," + list);
}

int probe_in_batch_job(const std::string& options, const fs::path& store, double longest_probe_seconds) {
  const collector::BatchProbe probe{.line = own_line_without_sbatch(),
                                    .options = command_probe_options(options),
                                    .longest_seconds = longest_probe_seconds};
  const auto announce = [](size_t, const std::string& id) {
    std::fprintf(stderr, "The probe is job %s; waiting for it.\n", id.c_str());
  };
  try {
    const collector::BatchProbeOutput output =
        collector::run_batch_probes({probe}, store, announce, warn).front();
    fmt::print(stderr, "{}", output.err);
    if (output.failure) throw base::Error(*output.failure);
    fmt::print("{}", output.out);
    return output.status;
  } catch (const base::Interrupted& interrupted) {
    die_of(interrupted.signal);
  }
}

}  // namespace perfcast::cli
