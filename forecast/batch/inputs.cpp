#include "forecast/batch/inputs.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "base/run.h"
#include "base/text.h"
#include "forecast/batch/habits.h"
#include "forecast/history/records.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;

// Slurm makes a job's log ahead of its start, and a file server's clock is not the node's.
constexpr double span_margin_seconds = 1;

// Those that differ from one login or terminal to the next. Any other may be an input.
bool is_of_the_login(std::string_view entry) {
  return std::ranges::any_of(std::array{"_=",         "OLDPWD=",     "SHLVL=",
                                        "TERM",       "COLORTERM=",  "COLUMNS=",
                                        "LINES=",     "LS_COLORS=",  "DISPLAY=",
                                        "WINDOW",     "STY=",        "TMUX",
                                        "SSH_",       "XDG_",        "XAUTHORITY=",
                                        "DBUS_",      "KRB5CCNAME=", "GPG_TTY=",
                                        "VSCODE_",    "MOTD_SHOWN=", "SBATCH_TIMELIMIT=",
                                        "SBATCH_MEM_"},
                             [&](const char* start) { return entry.starts_with(start); });
}

// Empty for what is no plain file.
std::string stamp_of(const std::string& name) {
  struct stat file{};
  if (stat(name.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return "";
  return fmt::format("{} {} {} {}", file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

// Not by the time of its content, which a copy or an archive may have kept.
double last_change_of(const fs::path& name) {
  struct stat file{};
  if (lstat(name.c_str(), &file) != 0) return 0;
  return static_cast<double>(file.st_ctim.tv_sec) + 1e-9 * static_cast<double>(file.st_ctim.tv_nsec);
}

}  // namespace

std::string script_key(const ScriptJob& job) {
  std::vector<std::string> parts =
      job.options().without({"mem", "mem-per-cpu", "mem-per-gpu", "output", "error"}).words_that_matter();
  for (const std::string& line : base::split(job.script.text_without_options, '\n')) {
    if (!line.starts_with("##SBATCH")) parts.push_back(line);
  }
  std::ranges::copy(job.command(), std::back_inserter(parts));
  parts.push_back(job.folder());
  parts.push_back(job.options().value("job-name").value_or(""));
  std::set<std::string> variables;
  for (char** entry = environ; *entry; ++entry) {
    if (!is_of_the_login(*entry)) variables.emplace(*entry);
  }
  return checksum_of(fmt::format("{}\n{}", fmt::join(parts, "\n"), fmt::join(variables, "\n")));
}

bool ScriptInputs::keep_their_stamps() const {
  return std::ranges::all_of(stamps, [](const auto& file) { return stamp_of(file.first) == file.second; });
}

ScriptInputs inputs_of(const ScriptJob& job, const TaskForecast& probed) {
  ScriptInputs inputs{.moment = base::seconds_since_1970(),
                      .outputs = probed.files.outputs,
                      .is_whole = probed.files.has_all_inputs()};
  // An array's tasks may differ by any amount.
  if (!job.array()) inputs.least_seconds = probed.time.low;
  std::error_code absent;
  const std::string script = fs::canonical(job.file, absent);
  for (const std::string& name : probed.files.inputs) {
    // One on a node's own disk cannot be seen from here.
    if (name != script) inputs.is_whole &= !(inputs.stamps[name] = stamp_of(name)).empty();
  }
  std::set<std::string> words = habits_of(job.script.text).names;
  words.insert(job.arguments.begin(), job.arguments.end());
  for (const std::string& word : words) {
    const fs::path path = job.folder() / word;
    const fs::path real = fs::weakly_canonical(path, absent);
    if (real == script || inputs.outputs.contains(real) || fs::is_directory(real, absent)) continue;
    // A probe that has not come to the end does not know what else is read. A link may come to lead
    // elsewhere.
    const bool is_input = !probed.is_complete() || inputs.stamps.contains(real);
    if (is_input && fs::is_regular_file(real, absent)) {
      inputs.stamps[path] = stamp_of(path);
    } else if (std::ranges::all_of(word, [](char letter) { return letter != '$' && letter != '*'; })) {
      inputs.named.insert(path);
    }
  }
  return inputs;
}

bool may_have_new_inputs(const ScriptInputs& inputs, const fs::path& folder, std::span<const RunSpan> runs) {
  const auto is_new = [&](const fs::path& file, bool may_be_output) {
    const double changed = last_change_of(file);
    return changed > inputs.moment && !inputs.outputs.contains(file) &&
           !(may_be_output && std::ranges::any_of(runs, [&](const RunSpan& run) {
               return run.start - span_margin_seconds <= changed && changed <= run.end + span_margin_seconds;
             }));
  };
  if (std::ranges::any_of(inputs.named, [&](const std::string& name) { return is_new(name, true); }))
    return true;
  // For each folder, how many of each extension.
  std::map<fs::path, std::map<fs::path, std::set<fs::path>>> kinds = {{folder, {}}};
  for (const auto& [name, stamp] : inputs.stamps) {
    const fs::path file = fs::path(name).lexically_normal();
    kinds[file.parent_path()][file.extension()].insert(file.filename());
  }
  std::error_code absent;
  for (const auto& [parent, read] : kinds) {
    if (last_change_of(parent / ".") <= inputs.moment) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(parent, absent)) {
      const auto kind = read.find(entry.path().extension());
      const bool is_of_kind = kind != read.end() && entry.is_regular_file(absent);
      // A job that reads many of a kind may read all, also those that came while it ran.
      constexpr size_t many = 3;
      if ((is_of_kind || entry.is_symlink(absent)) &&
          is_new(entry, !is_of_kind || kind->second.size() < many))
        return true;
    }
  }
  return false;
}

}  // namespace perfcast::forecast
