// The rules are those of Slurm's src/sbatch/sbatch.c, opt.c and xlate.c.

#include "slurm/batch_script.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/words.h"
#include "slurm/array.h"
#include "slurm/memory.h"
#include "slurm/times.h"

namespace perfcast::slurm {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_script_bytes = 512 << 20;  // the most that a site can allow
constexpr size_t bytes_that_tell_a_script = 64 << 10;
// sbatch looks for #PBS and #BSUB lines until it has passed so many others.
constexpr int most_lines_before_foreign = 100;

[[noreturn]] void refuse_at(const OptionSource& place, const std::string& what, const std::string& fix) {
  throw base::BadInput(place.prefix() + what, fix);
}

void check_bytes(const std::string& file, std::string_view text) {
  const auto place_of = [&](size_t at) {
    return OptionSource{file, 1 + static_cast<int>(std::ranges::count(text.substr(0, at), '\n'))};
  };
  if (text.starts_with("\xEF\xBB\xBF"))
    refuse_at(place_of(0), "a byte order mark hides the #! line from sbatch",
              "save it as UTF-8 without that mark");
  if (const size_t at = text.find('\0'); at != std::string::npos)
    refuse_at(place_of(at), "sbatch takes no script with a NUL byte", "save it as plain text in UTF-8");
  if (!text.starts_with("#!"))
    refuse_at(place_of(0), "a batch script has to start with #!", "make this its first line: #!/bin/bash");
  if (const size_t at = text.find("\r\n"); at != std::string::npos)
    refuse_at(place_of(at), "sbatch takes no script with DOS line breaks",
              "run: dos2unix " + base::shell_word(file));
  if (base::line_end_of(text) == '\r')
    refuse_at(place_of(0), "its lines end in CR alone, so sbatch sees one line",
              "run: mac2unix " + base::shell_word(file));
}

// As the kernel splits it.
std::vector<std::string> interpreter_of(const std::string& file, const std::string& line) {
  std::string program;
  std::string argument;
  if (!RE2::FullMatch(line, RE2(R"(#!\s*(\S+)\s*(.*?)\s*)", RE2::Latin1), &program, &argument))
    refuse_at({file, 1}, "the #! line names no program", "write: #!/bin/bash");
  return argument.empty() ? std::vector{program} : std::vector{program, argument};
}

// Unlike in a shell, a backslash also works in single quotes, # also starts a comment within a word, and an
// empty word ends the line.
void add_directive_words(std::string_view line, const OptionSource& place, std::vector<SbatchWord>& words) {
  const auto is_space = [&](size_t at) { return std::isspace(static_cast<unsigned char>(line[at])) != 0; };
  for (size_t at = 0;;) {
    while (at < line.size() && is_space(at)) ++at;
    std::string word;
    char quote = 0;
    for (; at < line.size() && (quote != 0 || (!is_space(at) && line[at] != '#')); ++at) {
      if (line[at] == '\\') {
        // Of white space, it escapes only the space itself.
        if (at + 1 < line.size() && (line[at + 1] == ' ' || !is_space(at + 1))) word += line[++at];
      } else if (quote == 0 && (line[at] == '"' || line[at] == '\'')) {
        quote = line[at];
      } else if (line[at] == quote) {
        quote = 0;
      } else {
        word += line[at];
      }
    }
    if (quote != 0) refuse_at(place, "a quote is not closed", fmt::format("add the second {}", quote));
    if (word.empty()) return;
    const bool is_first = words.empty() || words.back().source.line != place.line;
    if (is_first && base::is_among(base::in_lower_case(word), {"hetjob", "packjob"})) {
      refuse_at(place, "this is a heterogeneous job, whose parts cannot be probed or limited as one",
                "submit it with sbatch, with `perfcast run --` before its srun");
    }
    words.push_back({std::move(word), place});
  }
}

void check_values(const SbatchOptions& options) {
  const auto check = [&](const char* name, const auto& parse, const char* example) {
    const SbatchOption* option = options.find(name);
    if (const std::string text = options.value(name).value_or(""); option && !parse(text))
      refuse_at(option->source, fmt::format("sbatch does not take '{}' for --{}", text, name),
                fmt::format("write it as in --{}={}", name, example));
  };
  check(
      "time", [](const std::string& text) { return text == "-1" || parse_sbatch_time(text); }, "1-12:00:00");
  check("array", [](const std::string& text) { return text.empty() || parse_array(text); }, "1,4-10:2%3");
  const SbatchOption* memory = nullptr;
  for (const char* name : {"mem", "mem-per-cpu", "mem-per-gpu"}) {
    check(name, parse_memory, "1500M");
    const SbatchOption* option = options.find(name);
    if (option && memory)
      refuse_at(option->source, fmt::format("--{} and --{} exclude each other", memory->name, name),
                "leave one out");
    if (option) memory = option;
  }
}

void check_no_foreign_lines(const std::string& file, const std::vector<std::string>& lines) {
  int others = 0;
  for (size_t index = 0; index < lines.size() && others <= most_lines_before_foreign; ++index) {
    const std::string& line = lines[index];
    if (RE2::PartialMatch(line, R"(^#(PBS|BSUB)\s*-)")) {
      refuse_at({file, static_cast<int>(index + 1)},
                "sbatch would translate this line for another scheduler, and Perfcast cannot",
                "write it as an #SBATCH line, or add: #SBATCH --ignore-pbs");
    }
    if (!line.starts_with('#')) ++others;
  }
}

}  // namespace

bool is_batch_script(const fs::path& file) {
  std::error_code absent;
  if (!fs::is_regular_file(file, absent)) return false;
  std::string start(bytes_that_tell_a_script, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
  std::erase(start, '\0');  // also those of UTF-16, so that the reader can name the fault
  return RE2::PartialMatch(start,
                           RE2(R"(^(\xEF\xBB\xBF|\xFF\xFE|\xFE\xFF)?\s*#!|(^|[\r\n])#SBATCH)", RE2::Latin1));
}

BatchScript read_batch_script(const fs::path& file, const SbatchOptions& command_line) {
  BatchScript script{.text = base::read_file(file, most_script_bytes)};
  check_bytes(file, script.text);
  const std::vector<std::string> lines = base::split(script.text, '\n');
  script.interpreter = interpreter_of(file, lines.front());

  std::vector<SbatchWord> words;
  OptionSource place{file};
  int first_command = 0;
  for (const std::string& line : lines) {
    ++place.line;
    std::string mark;
    const bool is_directive = RE2::PartialMatch(line, "^(#SBATCH|#SLURM)", &mark);
    if (is_directive && first_command == 0) {
      add_directive_words(std::string_view(line).substr(mark.size()), place, words);
      script.text_without_options += '#';
    } else if (is_directive) {
      script.ignored.push_back(
          fmt::format("{}sbatch ignores this line, as it comes after the command in line {}", place.prefix(),
                      first_command));
    } else if (first_command == 0 && RE2::PartialMatch(line, R"((?i)^\s*#SBATCH\s+-)")) {
      script.ignored.push_back(place.prefix() +
                               "sbatch ignores this line, as it does not start with #SBATCH");
    }
    const size_t first = line.find_first_not_of(" \t\v\f\r");
    if (first_command == 0 && first != std::string::npos && line[first] != '#') first_command = place.line;
    script.text_without_options += line + '\n';
  }
  const SbatchOptions own(words);
  check_values(own);
  script.options = own.overridden_by(SbatchOptions::of_environment()).overridden_by(command_line);
  check_values(script.options);
  if (script.options.value("array") == "") script.options = script.options.without({"array"});
  if (!script.options.has("ignore-pbs")) check_no_foreign_lines(file, lines);
  return script;
}

}  // namespace perfcast::slurm
