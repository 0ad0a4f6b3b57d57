// Finds the program in a command line. It goes by the syntax of each launcher, as the job's files may lie on
// other nodes, and a word such as `test` may be a partition or a program.
#include <algorithm>
#include <filesystem>
#include <span>

#include "base/process.h"
#include "collector/command/launchers.h"
#include "collector/command/naming.h"
#include "collector/command/shell_line.h"
#include "instrument/trace/srun_options.h"

namespace perfcast::collector {
namespace {

using CommandWords = std::span<const std::string>;

constexpr size_t longest_app = 80;  // as for --app
constexpr int deepest_nesting = 32;
constexpr std::string_view script_extensions =
    ".py .pyc .pyz .sh .bash .zsh .csh .pl .rb .js .mjs .lua .jl .R .r .m .jar .java .sif .simg";
// What a shell's line does around its program.
constexpr std::string_view shell_chores =
    ". : [ cat cd chmod conda cp date echo eval exit export false head hostname kill ln ls mkdir ml module "
    "mv printf pwd read rm seq set shift sleep source spack sync tail tee test touch trap true ulimit "
    "umask unset wait yes";

std::string last_part(const std::string& word) { return std::filesystem::path(word).filename(); }

std::string script_name(const std::string& word) {
  std::filesystem::path path = std::filesystem::path(word).lexically_normal();
  if (!path.has_filename() || path.filename() == "__main__.py") path = path.parent_path();
  std::error_code ignored;
  const bool has_extension = times_listed(script_extensions, path.extension().string()) > 0 ||
                             std::filesystem::is_regular_file(path, ignored);
  return has_extension ? path.stem() : path.filename();
}

bool is_option_word(const std::string& word) { return word.size() > 1 && (word[0] == '-' || word[0] == '+'); }

// Not for a bare name on PATH that is one of the system's own tools: `-q test`, `--bind-to core`.
bool looks_like_program(const std::string& word) {
  bool uses_next = false;
  return times_listed(script_extensions, std::filesystem::path(word).extension().string()) > 0 ||
         find_starter(last_part(word), "", uses_next) ||
         (base::find_program(word) && times_listed(shell_chores, word) == 0);
}

// What a starter is told to start.
struct Started {
  enum class Kind { nothing, program, module, line };
  Kind kind = Kind::nothing;
  std::vector<std::string> words;
};

class StarterLine {
 public:
  StarterLine(const Starter& starter, CommandWords arguments) : starter_(starter), rest_(arguments) {}

  Started read() {
    for (int operands = starter_.operands; !rest_.empty() && !is_over_;) {
      const std::string& word = rest_.front();
      const bool is_setting = is_assignment(word) && starter_.starts == Starter::Starts::program &&
                              started_.kind != Started::Kind::line;
      if (!is_option_word(word) && !is_setting && operands-- == 0) break;
      rest_ = rest_.subspan(1);
      if (is_option_word(word) && word != "--") take_option(word);
    }
    if (!attached_.empty()) started_.words.push_back(attached_);
    started_.words.insert(started_.words.end(), rest_.begin(), rest_.end());
    if (started_.words.empty() || started_.words.front() == "-") started_.kind = Started::Kind::nothing;
    return started_;
  }

 private:
  void take_option(const std::string& word) {
    const size_t dashes = word.starts_with("--") ? 1 : 0;
    const size_t equals = std::min(word.find('='), word.size());
    const std::string value = word.substr(std::min(equals + 1, word.size()));
    if (take_listed(word.substr(dashes, equals - dashes), value, equals < word.size())) return;
    if (!starter_.switches.empty()) {
      if (equals == word.size() && word.find_first_of("0123456789") != 2 && has_unlisted_value()) skip(1);
      return;
    }
    // Several letters in one word, as in `bash -euo pipefail` or `python -um train`.
    for (size_t i = 1; dashes == 0 && starter_.programs.empty() && i < word.size(); ++i) {
      const std::string letter{word[0], word[i]};
      const bool ends_word = times_listed(starter_.shell, letter) == 0;
      if (take_listed(letter, word.substr(i + 1), ends_word && i + 1 < word.size()) && ends_word) return;
      if (letter == "-M") return;  // Perl's -MModule
    }
  }

  bool take_listed(const std::string& name, const std::string& value, bool has_value) {
    const auto is_in = [&](std::string_view list) { return times_listed(list, name) > 0; };
    if (is_in(starter_.valued)) {
      skip(times_listed(starter_.valued, name) - (has_value ? 1 : 0));
    } else if (is_in(starter_.code) || is_in(starter_.programs)) {
      is_over_ = true;
      if (is_in(starter_.code)) started_.kind = Started::Kind::nothing;
    } else if (is_in(starter_.module) || is_in(starter_.shell)) {
      started_.kind = is_in(starter_.module) ? Started::Kind::module : Started::Kind::line;
      is_over_ = has_value;
    } else {
      return is_in(starter_.switches);
    }
    if (is_over_ && has_value) attached_ = value;
    return true;
  }

  // Hydra also takes `-genv NAME=VALUE` for `-genv NAME VALUE`.
  void skip(int values) {
    if (values > 1 && !rest_.empty() && is_assignment(rest_.front())) values = 1;
    rest_ = rest_.subspan(std::min<size_t>(values, rest_.size()));
  }

  bool has_unlisted_value() const {
    return rest_.size() > 1 && !is_option_word(rest_.front()) && !looks_like_program(rest_.front());
  }

  const Starter& starter_;
  CommandWords rest_;
  Started started_{Started::Kind::program};
  std::string attached_;
  bool is_over_ = false;
};

Started started_by_srun(CommandWords words) {
  for (trace::SrunComponent& component : trace::parse_srun({words.begin(), words.end()})) {
    if (!component.command.empty()) return {Started::Kind::program, std::move(component.command)};
  }
  return {};
}

std::string app_of(Started started, int depth);

// Every program of the line, so that `./mesh && ./solve` shares a model with neither. "" if there is none.
// NOLINTNEXTLINE(misc-no-recursion)
std::string app_of_line(const std::string& line, int depth) {
  std::vector<std::string> names;
  for (const Pipeline& pipeline : pipelines_in(line)) {
    for (const ShellCommand& command : pipeline.commands) {
      if (pipeline.is_condition || command.words.empty()) break;
      if (times_listed(shell_chores, command.words.front()) > 0) {
        const bool runs_script =
            command.words.size() > 1 && command.words[0] == "conda" && command.words[1] == "run";
        if (!runs_script) continue;
      }
      std::string name = app_of({Started::Kind::program, command.words}, depth + 1);
      if (name.find_first_of("$`") == std::string::npos && std::ranges::count(names, name) == 0)
        names.push_back(std::move(name));
      break;  // The rest of a pipeline filters its output.
    }
  }
  std::string joined;
  for (const std::string& name : names) {
    if (joined.size() + name.size() < longest_app) joined += (joined.empty() ? "" : "+") + name;
  }
  return joined;
}

// A program of the user's own, such as ./time or ./node, starts no other.
bool is_users_own(const std::string& word) {
  return word.starts_with("./") && word.find('/', 2) == std::string::npos && !is_launcher(last_part(word));
}

// NOLINTNEXTLINE(misc-no-recursion)
std::string app_of(Started started, int depth) {
  std::string name;
  for (bool is_script = false; started.kind != Started::Kind::nothing && depth < deepest_nesting; ++depth) {
    const std::vector<std::string> words = std::move(started.words);
    const std::string& first = words.front();
    if (started.kind == Started::Kind::line) {
      const std::string inner = app_of_line(first, depth);
      return inner.empty() ? name : inner;
    }
    const bool is_module = started.kind == Started::Kind::module;
    name = is_module ? first : is_script ? script_name(first) : last_part(first);
    if (name == "srun") {
      started = started_by_srun(words);
      continue;
    }
    bool uses_next = false;
    const Starter* starter =
        is_module             ? find_starter_module(first)
        : is_users_own(first) ? nullptr
                              : find_starter(last_part(first), words.size() > 1 ? words[1] : "", uses_next);
    if (!starter) break;
    is_script = starter->starts == Starter::Starts::script;
    started = StarterLine(*starter, CommandWords(words).subspan(uses_next ? 2 : 1)).read();
  }
  return name;
}

}  // namespace

size_t launcher_length(CommandWords words) {
  const std::string name = last_part(words.front());
  if (name == "srun") return words.size() - started_by_srun(words).words.size();
  bool uses_next = false;
  const Starter* starter = find_starter(name, "", uses_next);
  return starter ? words.size() - StarterLine(*starter, words.subspan(1)).read().words.size() : 1;
}

std::string default_app(const std::vector<std::string>& command) {
  const std::string name = app_of({Started::Kind::program, command}, 0);
  return name.empty() || name == "." || name == ".." ? last_part(command.front())
                                                     : name.substr(0, longest_app);
}

}  // namespace perfcast::collector
