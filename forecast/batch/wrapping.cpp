#include "forecast/batch/wrapping.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view copy_folder_prefix = "perfcast-script-";

std::string shell_line_of(std::vector<std::string> words) {
  std::ranges::transform(words, words.begin(), base::shell_word);
  return fmt::to_string(fmt::join(words, " "));
}

// A site's plugins may read their own lines there, such as #DW.
std::string leading_comments(const std::string& text) {
  std::string comments;
  for (const std::string& line : base::split(text, '\n')) {
    if (!line.starts_with('#') && !base::trimmed(line).empty()) break;
    if (line.starts_with('#') && !line.starts_with("#!") && !line.starts_with("##SBATCH"))
      comments += line + "\n";
  }
  return comments;
}

}  // namespace

// Bash, as another shell may drop the functions that the user has exported, such as `module`.
std::string wrapped_script(const ScriptJob& job, const Ticket& ticket,
                           const std::vector<std::string>& flags) {
  const std::string head = "#!/bin/bash\n" + leading_comments(job.script.text_without_options);
  const auto body = [&](size_t first_line) {
    return fmt::format(
        R"(# Runs the script from line {first_line} on: recorded if Perfcast can start here, and else as it is.
if perfcast_copy=$(mktemp -d -t {prefix}XXXXXX)/{name} && tail -n +{first_line} "$0" > "$perfcast_copy" && chmod u+x "$perfcast_copy"; then
  {perfcast} --version > /dev/null && exec {perfcast} run {flags} --submitted {tag}:{seconds:.0f}:"$perfcast_copy" -- {interpreter} {file} "$@"
  exec {interpreter} "$perfcast_copy" "$@"
fi
exec {interpreter} {file} "$@"
)",
        fmt::arg("first_line", first_line), fmt::arg("prefix", copy_folder_prefix),
        fmt::arg("name", base::shell_word(job.file.filename().string())),
        fmt::arg("perfcast", base::shell_word(fs::read_symlink("/proc/self/exe").string())),
        fmt::arg("flags", shell_line_of(flags)), fmt::arg("tag", ticket.tag),
        fmt::arg("seconds", ticket.signal_seconds),
        fmt::arg("interpreter", shell_line_of(job.script.interpreter)),
        fmt::arg("file", base::shell_word(job.file.string())));
  };
  return head + body(std::ranges::count(head + body(0), '\n') + 1) + job.script.text;
}

Ticket parse_ticket(const std::string& text) {
  const size_t first = text.find(':');
  const size_t second = first == std::string::npos ? first : text.find(':', first + 1);
  if (second != std::string::npos) {
    Ticket ticket{text.substr(0, first),
                  base::parse_number(text.substr(first + 1, second - first - 1)).value_or(INFINITY),
                  text.substr(second + 1)};
    if (ticket.copy.parent_path().filename().string().starts_with(copy_folder_prefix) &&
        std::ranges::all_of(ticket.tag, [](unsigned char letter) { return std::isalnum(letter); }))
      return ticket;
  }
  throw base::BadInput("--submitted is only for the jobs of `perfcast submit`", "leave it out");
}

std::vector<std::string> with_copy(std::vector<std::string> command, const Ticket& ticket) {
  const auto script = std::find_if(command.begin() + 1, command.end(), [&](const fs::path& word) {
    return word.is_absolute() && word.filename() == ticket.copy.filename();
  });
  if (script != command.end()) *script = ticket.copy;
  return command;
}

void remove_copy(const Ticket& ticket) noexcept {
  std::error_code only_litter;
  fs::remove(ticket.copy, only_litter);
  fs::remove(ticket.copy.parent_path(), only_litter);
}

}  // namespace perfcast::forecast
