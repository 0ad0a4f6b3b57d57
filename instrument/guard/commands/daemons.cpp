#include "instrument/guard/commands/daemons.h"

#include <array>

#include "instrument/guard/system.h"

namespace perfcast::guard {
namespace {

struct Daemon {
  std::string_view name;
  std::string_view option;  // that it always gets, so that `pkill orted` is left as it is
};

constexpr std::array<Daemon, 4> daemons{{{"orted", "ess_base_"},
                                         {"prted", "ess_base_"},
                                         {"hydra_pmi_proxy", "--control-port"},
                                         {"hydra_bstrap_proxy", "--upstream-host"}}};

bool mentions(const std::vector<std::string>& words, std::string_view text) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return word.find(text) != std::string::npos; });
}

// A login shell on the other node reads the line.
std::string for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) || std::string_view("/._-=+").find(byte) != std::string::npos;
  };
  std::string text;
  for (const char byte : word) text += is_plain(byte) ? std::string{byte} : std::string{'\\', byte};
  return text;
}

// Where the daemon's path begins, in a word that may be a whole shell line.
size_t find_daemon(const std::string& word, std::string_view name) {
  for (size_t at = word.find(name); at != std::string::npos; at = word.find(name, at + 1)) {
    const char before = at > 0 ? word[at - 1] : ' ';
    const char after = word[at + name.size()];
    if (std::string_view(" /\"';").find(before) == std::string::npos) continue;
    if (after == '"' || after == '\'') return word.rfind(after, at);
    if (after == ' ' || after == '\0') return word.find_last_of(" ;", at) + 1;
  }
  return std::string::npos;
}

}  // namespace

bool guard_daemon(std::vector<std::string>& words, const std::vector<std::string>& guard) {
  for (const auto& [name, option] : daemons) {
    if (last_name(words[0]) == name || !mentions(words, option)) continue;
    for (auto word = words.begin() + 1; word != words.end(); ++word) {
      const size_t at = find_daemon(*word, name);
      if (at == std::string::npos) continue;
      // An agent that is a script passes the words on to ssh.
      std::vector<std::string> before(words.begin(), word);
      before.push_back(word->substr(0, at));
      if (mentions(before, for_shell(guard[0])) || mentions(before, guard[0])) return true;
      std::vector<std::string> inserted(guard.size());
      std::ranges::transform(guard, inserted.begin(), for_shell);
      if (at == 0 && word->find(' ') == std::string::npos) {
        words.insert(word, inserted.begin(), inserted.end());
      } else {
        std::string text;
        for (const std::string& part : inserted) text += part + " ";
        word->insert(at, text);
      }
      return true;
    }
  }
  return false;
}

}  // namespace perfcast::guard
