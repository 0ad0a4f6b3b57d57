#include "instrument/trace/srun_options.h"

#include <algorithm>
#include <array>
#include <span>

namespace perfcast::trace {
namespace {

constexpr std::string_view letters_with_value = "AbBcCdDeFGiJLmMnNopqrStTwWx";
constexpr std::string_view letters_with_attached_value = "IKk";

// These have no value, or only one after "=".
constexpr std::string_view switches =
    " --async --bcast --compress --consolidate-segments --contiguous --debugger-test --disable-status --exact"
    " --exclusive --external-launcher --help --hold --immediate --interactive --kill-on-bad-exit --label"
    " --multi-prog --nice --no-allocate --no-kill --oom-kill-step --overcommit --overlap --oversubscribe"
    " --parsable --preserve-env --propagate --pty --quiet --quit-on-interrupt --reboot --resv-ports "
    "--send-libs"
    " --spread-job --spread-segments --stepmgr --test-only --unbuffered --usage --use-min-nodes --verbose"
    " --version --wait-for-children --whole --x11"
    // Those of the plugin pyxis.
    " --container-mount-home --container-remap-root --container-entrypoint --container-entrypoint-log"
    " --container-writable --container-readonly --no-container-mount-home --no-container-remap-root"
    " --no-container-entrypoint";

// An option's name in full, where it is one that Perfcast looks at.
std::string full_name(const std::string& given) {
  using Named = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Named, 12> known{{{"-i", "--input"},
                                         {"-o", "--output"},
                                         {"-e", "--error"},
                                         {"-D", "--chdir"},
                                         {"-J", "--job-name"},
                                         {"", "--export"},
                                         {"", "--open-mode"},
                                         {"", "--task-prolog"},
                                         {"", "--task-epilog"},
                                         {"", "--mail-type"},
                                         {"", "--multi-prog"},
                                         {"", "--bcast"}}};
  for (const auto& [letter, name] : known) {
    if (given == letter || (given.starts_with("--") && name.starts_with(given))) return std::string(name);
  }
  return given;
}

// srun takes any start of a name that no other option shares.
bool is_switch(const std::string& name) {
  return name != "--wait" && name != "--container" && switches.find(" " + name) != std::string_view::npos;
}

bool is_option(const std::string& word) { return word.size() > 1 && word[0] == '-'; }

class ComponentReader {
 public:
  ComponentReader(std::span<const std::string> words, size_t start) : words_(words), at_(start) {}

  SrunComponent run() {
    for (; at_ < words_.size() && is_option(words_[at_]); ++at_) {
      if (words_[at_] == "--") {
        ++at_;
        break;
      }
      words_[at_].starts_with("--") ? take_long() : take_letters();
    }
    component_.command.assign(words_.begin() + at_, words_.end());
    return std::move(component_);
  }

 private:
  void add(const std::string& name, std::optional<std::string> value) {
    component_.options.push_back({full_name(name), std::move(value), at_});
  }

  void take_long() {
    const std::string& word = words_[at_];
    if (const size_t equals = word.find('='); equals != std::string::npos)
      return add(word.substr(0, equals), word.substr(equals + 1));
    if (is_switch(word) || at_ + 1 == words_.size() || is_option(words_[at_ + 1]))
      return add(word, std::nullopt);
    add(word, words_[++at_]);
  }

  void take_letters() {
    const std::string& word = words_[at_];
    for (size_t i = 1; i < word.size(); ++i) {
      const std::string name{'-', word[i]};
      const bool needs_value = letters_with_value.find(word[i]) != std::string_view::npos;
      const bool is_last = i + 1 == word.size();
      if (!is_last && (needs_value || letters_with_attached_value.find(word[i]) != std::string_view::npos))
        return add(name, word.substr(i + 1));
      add(name, needs_value && at_ + 1 < words_.size() ? std::optional(words_[++at_]) : std::nullopt);
    }
  }

  std::span<const std::string> words_;
  size_t at_;
  SrunComponent component_;
};

}  // namespace

std::vector<SrunComponent> parse_srun(const std::vector<std::string>& words) {
  std::vector<SrunComponent> components;
  for (auto start = words.begin(); start != words.end();) {
    const auto end = std::find(start + 1, words.end(), ":");
    components.push_back(ComponentReader({words.begin(), end}, start - words.begin() + 1).run());
    start = end;
  }
  return components;
}

bool is_keyword(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, [](char a, char b) { return (a | ('a' - 'A')) == b; });
}

}  // namespace perfcast::trace
