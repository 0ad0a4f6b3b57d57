// `completion` prints a shell's script, and answers that script's question of what may come next.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "cli/description.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "cli/texts.h"
#include "collector/store/run_folder.h"
#include "collector/store/store.h"

namespace perfcast::cli {
namespace {

constexpr size_t most_offered_runs = 50;  // the newest; more would not fit a screen

struct Completions {
  std::string_view shell_adds = "nothing";                 // or "files", or "folders"
  std::vector<std::pair<std::string, std::string>> words;  // each with what it means
};

const Argument* flag_named(const Description& description, std::string_view name) {
  const auto found = std::ranges::find_if(description.arguments, [&](const Argument& argument) {
    return !argument.positional() &&
           (argument.name == name || std::ranges::count(argument.other_names, name) > 0);
  });
  return found == description.arguments.end() ? nullptr : &*found;
}

void offer_stored(Completions& offer, const std::filesystem::path& folder, bool runs,
                  std::string_view begun) {
  try {
    const collector::Store store(folder, {}, collector::Store::Access::glance);
    std::vector<base::Run> all = runs ? store.runs({}) : std::vector<base::Run>();
    const std::vector<std::string> stored = store.apps();
    std::set<std::string> apps(stored.begin(), stored.end());
    for (const std::filesystem::path& waiting : collector::folders_to_take_in(folder)) {
      if (const auto run = collector::read_ended_run(waiting)) apps.insert(all.emplace_back(*run).app);
    }
    if (!runs) {
      for (const std::string& app : apps) offer.words.emplace_back(app, "app");
      return;
    }
    std::ranges::sort(all, {}, &base::Run::started);
    for (auto run = all.rbegin(); run != all.rend() && offer.words.size() < most_offered_runs; ++run) {
      if (run->id.starts_with(begun)) offer.words.emplace_back(run->id, run->app);
    }
  } catch (const std::runtime_error&) {
    offer.words.clear();  // The command itself will say what is wrong with the store.
  }
}

Completions values_of(const Argument& argument, const std::filesystem::path& store, std::string_view begun) {
  Completions offer;
  for (const std::string& choice : argument.choices) offer.words.emplace_back(choice, "");
  if (!argument.choices.empty()) return offer;
  const std::string& form = argument.form.empty() ? argument.name : argument.form;
  if (form == "APP" || form == "MODEL" || form == "RUN" || argument.name == "--app")
    offer_stored(offer, store, form == "RUN", begun);
  const auto is_one_of = [&](std::initializer_list<std::string_view> forms) {
    return std::ranges::count(forms, form) > 0;
  };
  if (is_one_of({"DIR", "FOLDER", "OTHER"})) {
    offer.shell_adds = "folders";
  } else if (is_one_of({"FILE", "MODEL"}) ||
             (argument.form.empty() && !is_one_of({"APP", "RUN", "--user"}))) {
    offer.shell_adds = "files";
  }
  return offer;
}

// `typed` are the words between the subcommand's name and the word that is `begun`.
Completions arguments_after(const Description& description, std::span<const std::string> typed,
                            std::string_view begun, std::filesystem::path store) {
  const Argument* awaited = nullptr;
  size_t positionals = 0;
  for (const std::string& word : typed) {
    if (awaited) {
      if (awaited->name == "--store") store = word;
      awaited = nullptr;
    } else if (word.starts_with('-') && word != "-") {
      const Argument* flag = flag_named(description, word);
      if (flag && flag->takes_value) awaited = flag;
    } else {
      ++positionals;
    }
  }
  if (awaited) return values_of(*awaited, store, begun);
  for (const Argument& argument : description.arguments) {
    if (argument.positional() && !begun.starts_with('-') && positionals-- == 0)
      return values_of(argument, store, begun);
  }
  Completions offer;
  for (const Argument& argument : description.arguments) {
    if (!argument.positional()) offer.words.emplace_back(argument.name, argument.help);
  }
  if (description.takes_job) offer.words.emplace_back("--", "The job's command follows");
  return offer;
}

// Of the group that `path` names, such as "jobs ", or of the program where it is empty.
Completions subcommands_under(const std::string& path, std::string_view begun) {
  Completions offer;
  for (const Subcommand& subcommand : all_subcommands()) {
    const std::string_view name = subcommand.name;
    if (name.starts_with(path) && name.find(' ', path.size()) == std::string_view::npos)
      offer.words.emplace_back(name.substr(path.size()), subcommand.summary);
  }
  if (begun.starts_with('-')) offer.words.emplace_back("--help", "Print the commands");
  if (begun.starts_with('-') && path.empty()) offer.words.emplace_back("--version", "Print the version");
  return offer;
}

Completions what_follows(std::span<const std::string> typed, std::string_view begun,
                         const std::filesystem::path& store) {
  std::string path;
  for (size_t i = 0; i < typed.size(); ++i) {
    path += typed[i];
    const auto named = std::ranges::find(all_subcommands(), path, &Subcommand::name);
    if (named == all_subcommands().end()) return {};
    if (named->make) return arguments_after(describe(*named), typed.subspan(i + 1), begun, store);
    path += ' ';
  }
  return subcommands_under(path, begun);
}

class Completion : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.choice("SHELL", shell_, {"bash", "zsh", "fish"}, "The shell whose script to print [bash]");
    flags.store(store_);
    flags.job(line_);
  }

  int run() override {
    if (line_.empty()) {
      fmt::print("{}", shell_ == "zsh" ? texts::zsh : shell_ == "fish" ? texts::fish : texts::bash);
    } else {
      answer();
    }
    return 0;
  }

 private:
  // The first line says what the shell should add. Each other has a word, a tab and what the word means.
  // For "--flag=begun" the words are values, without the flag.
  void answer() const {
    std::vector<std::string> typed;
    for (const std::string& word : line_) {
      const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
      typed.push_back(word.substr(0, equals));
      if (equals != std::string::npos) typed.push_back(word.substr(equals + 1));
    }
    const Completions offer = what_follows(std::span(typed).first(typed.size() - 1), typed.back(), store_);
    fmt::print("{}\n", offer.shell_adds);
    for (const auto& [word, meaning] : offer.words) {
      if (word.starts_with(typed.back()) && word == printable(word))
        fmt::print("{}\t{}\n", word, printable(meaning));
    }
  }

  std::string shell_ = "bash";
  std::filesystem::path store_;
  std::vector<std::string> line_;
};

}  // namespace

constinit const Subcommand completion_command = {
    "completion", "Print a shell's script for completing commands, flags, apps and runs",
    "source <(perfcast completion bash)\n"
    "  perfcast completion fish | source",
    make<Completion>};

}  // namespace perfcast::cli
