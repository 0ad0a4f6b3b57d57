#include "cli/models/script_flags.h"

#include <algorithm>

#include "base/stop_signals.h"
#include "cli/output.h"

namespace perfcast::cli {

void ScriptFlags::declare(Flags& flags) {
  flags.texts("ARGUMENT", arguments, "For the batch script");
  flags.flag("--here", is_here, "Probe the batch script on this machine, and not in a short job");
  flags.flag("--probe", probes_anyway, "Probe the batch script even if it has run on the same inputs");
}

forecast::ScriptJob ScriptFlags::read(const std::string& name, const std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  command_line = command_line.overridden_by(slurm::SbatchOptions::of_words({words.begin(), dashes}));
  if (dashes != words.end()) arguments.insert(arguments.end(), dashes + 1, words.end());
  return forecast::read_script_job(name, arguments, command_line);
}

forecast::ScriptRequest ScriptFlags::request(const forecast::ScriptJob& job, const ProbeFlags& probe,
                                             const std::filesystem::path& store,
                                             const std::optional<std::string>& machine,
                                             const std::optional<forecast::Checkpoint>& checkpoint) const {
  forecast::ScriptPlanning planning{
      {store, is_here, probe.confidence, probe.options().seconds_in_all(), probe.words(),
       [](const std::string& sentence) { std::fprintf(stderr, "%s\n", printable(sentence).c_str()); }},
      {command_line, checkpoint},
      probes_anyway};
  if (machine) planning.probe.flags.push_back("--machine=" + *machine);
  try {
    return forecast::request_for(job, planning, warn);
  } catch (const forecast::JobFailed& failure) {
    std::fwrite(failure.output.data(), 1, failure.output.size(), stderr);
    throw;
  } catch (const base::Interrupted& interruption) {
    die_of(interruption.signal);
  }
}

}  // namespace perfcast::cli
