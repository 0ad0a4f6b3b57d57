#include "study/recipe/pipefail.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/words.h"
#include "collector/command/shell_line.h"
#include "study/pipefail_script.h"

namespace perfcast::study {
namespace {

bool runs_one_of(const collector::ShellCommand& command, std::initializer_list<std::string_view> programs) {
  return !command.words.empty() &&
         base::is_among(std::filesystem::path(command.words.front()).filename().string(), programs);
}

bool redirects_errors(std::string_view line, const collector::ShellCommand& command) {
  return line.substr(command.begin, command.end - command.begin).find("2>") != std::string_view::npos;
}

// The places, from 1, of the commands before the last whose status 1 means "no".
std::string answering_places(const std::vector<collector::ShellCommand>& commands, LineRole role) {
  std::string places;
  bool is_only_shown = role == LineRole::check;
  for (size_t place = commands.size() - 1; place > 0; --place) {
    is_only_shown = is_only_shown && runs_one_of(commands[place], {"tee", "head", "tail", "cat"});
    if (!is_only_shown &&
        runs_one_of(commands[place - 1], {"grep", "egrep", "fgrep", "zgrep", "diff", "cmp"}))
      places += fmt::format(" {}", place);
  }
  return places;
}

// Those that the line does not use, the highest first. sh has none above 9.
std::string free_descriptors(const std::string& line) {
  std::string digits = "9876543";
  std::erase_if(digits, [&](char digit) {
    return std::ranges::any_of(std::array<std::string, 3>{{{digit, '>'}, {digit, '<'}, {'&', digit}}},
                               [&](const std::string& use) { return line.find(use) != std::string::npos; });
  });
  return digits;
}

// The line's own pipelines.
std::string with_strict_pipelines(const std::string& line, const std::filesystem::path& output,
                                  LineRole role) {
  const std::string descriptors = free_descriptors(line);
  if (descriptors.size() < 2) return line;
  const char reports = descriptors[0];
  const char results = descriptors[1];
  std::multimap<size_t, std::string> insertions;
  for (const auto& [commands, is_condition] : collector::pipelines_in(line)) {
    if (commands.size() < 2 || is_condition) continue;
    insertions.emplace(commands.front().begin, "{ { ");
    for (size_t i = 0; i < commands.size(); ++i) {
      const bool has_silent_writer = i > 0 && redirects_errors(line, commands[i - 1]);
      insertions.emplace(commands[i].begin,
                         fmt::format("{{ perfcast_report {} {} {} $? && :; ( ", reports, i + 1,
                                     has_silent_writer ? "perfcast_writes_on" : "false"));
      insertions.emplace(commands[i].end, fmt::format(" ) {}>&- {}>&-; }}", reports, results));
    }
    insertions.emplace(
        commands.back().end,
        fmt::format("; }} {0}>&1 >&{1} | perfcast_judge {2} {3} '{4}'; }} {1}>&1", reports, results,
                    base::shell_word(output.string()), commands.size(), answering_places(commands, role)));
  }
  if (insertions.empty()) return line;
  std::string rewritten = pipefail_script;
  size_t done = 0;
  for (const auto& [offset, text] : insertions) {
    rewritten.append(line, done, offset - done).append(text);
    done = offset;
  }
  return rewritten.append(line, done);
}

// The lines that the command gives to `sh -c`, as after srun or mpirun.
std::vector<std::string> inner_lines(const collector::ShellCommand& command) {
  std::vector<std::string> lines;
  for (size_t i = 0; i + 2 < command.words.size(); ++i) {
    const std::string shell = std::filesystem::path(command.words[i]).filename();
    const std::string& flags = command.words[i + 1];
    if (base::is_among(shell, {"sh", "bash", "dash"}) && flags.starts_with('-') && flags.ends_with('c'))
      lines.push_back(command.words[i + 2]);
  }
  return lines;
}

}  // namespace

std::string with_pipefail(const std::string& line, const std::filesystem::path& output, LineRole role) {
  std::map<size_t, std::string, std::greater<>> quoted;  // by their places, the last first
  for (const collector::Pipeline& pipeline : collector::pipelines_in(line)) {
    for (const collector::ShellCommand& command : pipeline.commands) {
      for (const std::string& inner : inner_lines(command)) {
        // Only where the quotes hold nothing that the outer shell changes.
        size_t place = line.find("'" + inner + "'", command.begin);
        if (place >= command.end && inner.find_first_of("$`\\") == std::string::npos)
          place = line.find('"' + inner + '"', command.begin);
        if (place < command.end && !pipeline.is_condition) quoted[place] = inner;
      }
    }
  }
  std::string strict = line;
  for (const auto& [place, inner] : quoted) {
    if (const std::string rewritten = with_strict_pipelines(inner, output, role); rewritten != inner)
      strict.replace(place, inner.size() + 2, base::shell_word(rewritten));
  }
  return with_strict_pipelines(strict, output, role);
}

}  // namespace perfcast::study
