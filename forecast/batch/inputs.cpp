#include "forecast/batch/inputs.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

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
  constexpr std::string_view starts =
      "_= OLDPWD= SHLVL= TERM= TERM_PROGRAM TERMCAP= COLORTERM= COLUMNS= LINES= LS_COLORS= DISPLAY= WINDOW= "
      "WINDOWID= STY= TMUX SSH_ XDG_SESSION_ XAUTHORITY= DBUS_ KRB5CCNAME= GPG_TTY= VSCODE_ MOTD_SHOWN= "
      "SBATCH_TIMELIMIT= SBATCH_MEM_";
  return std::ranges::any_of(base::split(starts, ' '),
                             [&](const std::string& start) { return entry.starts_with(start); });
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

// Inputs, outputs, or no files at all.
std::vector<fs::path> named_paths(const ScriptJob& job) {
  std::set<std::string> words = habits_of(job.script.text).names;
  words.insert(job.arguments.begin(), job.arguments.end());
  if (const auto input = job.options().value("input")) words.insert(*input);
  std::vector<fs::path> paths;
  std::ranges::transform(words, std::back_inserter(paths),
                         [folder = job.folder()](const std::string& word) { return folder / word; });
  return paths;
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
  ScriptInputs inputs{
      .moment = base::seconds_since_1970(),
      .outputs = probed.files.outputs,
      .least_bytes = probed.probe.is_null() ? 0 : probed.probe.value("held_memory_bytes", 0.0),
      .why_memory_stays = probed.why_memory_stays,
      .is_whole = !probed.probe.is_null() && probed.files.has_all_inputs()};
  // An array's tasks may differ by any amount.
  if (!job.array()) inputs.least_seconds = probed.time.low;
  std::error_code absent;
  const std::string script = fs::canonical(job.file, absent);
  for (const std::string& name : probed.files.inputs) {
    // One on a node's own disk cannot be seen from here.
    if (name != script) inputs.is_whole &= !(inputs.stamps[name] = stamp_of(name)).empty();
  }
  std::ranges::copy_if(probed.files.folders, std::inserter(inputs.folders, inputs.folders.end()),
                       [&](const std::string& name) { return fs::is_directory(name, absent); });
  std::ranges::copy_if(probed.files.absent, std::inserter(inputs.absent, inputs.absent.end()),
                       [&](const std::string& name) { return !fs::exists(name, absent); });
  for (const fs::path& path : named_paths(job)) {
    const fs::path real = fs::weakly_canonical(path, absent);
    // A probe that has not come to the end does not know what else is read. A link may come to lead
    // elsewhere.
    const bool is_input = !probed.is_complete() || inputs.stamps.contains(real) ||
                          path == job.folder() / job.options().value("input").value_or("");
    if (is_input && real != script && !inputs.outputs.contains(real) && fs::is_regular_file(real, absent))
      inputs.stamps[path] = stamp_of(path);
  }
  return inputs;
}

bool may_have_new_inputs(const ScriptInputs& inputs, const ScriptJob& job, std::span<const RunSpan> runs) {
  std::error_code absent;
  const auto is_new = [&](const fs::path& file, bool may_be_output) {
    const double changed = last_change_of(file);
    const auto spans = [&](const RunSpan& run) {
      return run.start - span_margin_seconds <= changed && changed <= run.end + span_margin_seconds;
    };
    return changed > inputs.moment && !inputs.outputs.contains(file) &&
           !fs::equivalent(file, job.file, absent) && !(may_be_output && std::ranges::any_of(runs, spans));
  };
  if (std::ranges::any_of(named_paths(job), [&](const fs::path& path) {
        return !fs::is_directory(path, absent) && is_new(path, true);
      }))
    return true;
  // A job may act on what its earlier run has left, such as a checkpoint.
  const ScriptHabits habits = habits_of(job.script.text);
  const auto is_newly_there = [&](const std::string& name) {
    return last_change_of(job.folder() / name) > inputs.moment;
  };
  if (std::ranges::any_of(inputs.absent, is_newly_there) ||
      std::ranges::any_of(habits.tested_files, is_newly_there))
    return true;
  struct Folder {
    std::map<fs::path, std::set<fs::path>> read;  // by their extensions
    bool is_listed = false;
  };
  const fs::path own = fs::canonical(job.folder(), absent);
  std::map<fs::path, Folder> folders = {{own, {}}};
  for (const fs::path file : std::views::keys(inputs.stamps))
    folders[file.lexically_normal().parent_path()].read[file.extension()].insert(file.filename());
  for (const fs::path name : inputs.folders) {
    if (!fs::is_directory(name, absent)) return true;
    if (name.filename() == ".") folders[name.parent_path()].is_listed = true;
  }
  for (const auto& [path, folder] : folders) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path, absent)) {
      const auto kind = folder.read.find(entry.path().extension());
      const bool is_of_kind = kind != folder.read.end() && entry.is_regular_file(absent);
      // Python lists the working folder, where the user keeps all sorts of files. A folder's own time changes
      // with what it holds, so one that was seen is no news.
      const bool is_listed =
          folder.is_listed && !entry.path().filename().string().starts_with('.') &&
          (entry.is_directory(absent) ? !inputs.folders.contains(entry.path()) : path != own);
      // A job that reads many of a kind may read all, also those that came while it ran.
      constexpr size_t many = 3;
      const auto matches = [&](const std::string& word) {
        return word.find_first_of("*?") != std::string::npos && word != "*" &&
               fnmatch(word.c_str(), entry.path().filename().c_str(), FNM_PERIOD) == 0;
      };
      if (path == own && folder.is_listed && last_change_of(entry) > inputs.moment &&
          std::ranges::any_of(habits.names, matches))
        return true;
      if ((is_of_kind || is_listed || entry.is_symlink(absent)) &&
          is_new(entry, !is_of_kind || kind->second.size() < many))
        return true;
    }
  }
  return false;
}

}  // namespace perfcast::forecast
