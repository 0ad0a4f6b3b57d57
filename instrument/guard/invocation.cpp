#include "instrument/guard/invocation.h"

#include <array>
#include <stdexcept>

#include "instrument/guard/system.h"

namespace perfcast::guard {
namespace {

using Mode = Invocation::Mode;

constexpr std::array<std::pair<std::string_view, Mode>, 5> mode_options{{{"--first", Mode::first},
                                                                         {"--in-place", Mode::in_place},
                                                                         {"--sweep", Mode::sweep},
                                                                         {"--hold", Mode::hold},
                                                                         {"--pass", Mode::pass}}};

constexpr std::array<std::pair<std::string_view, std::string Invocation::*>, 5> text_options{
    {{"--launch=", &Invocation::launch},
     {"--folder=", &Invocation::folder},
     {"--input=", &Invocation::input},
     {"--output=", &Invocation::output},
     {"--errors=", &Invocation::errors}}};

constexpr std::string_view delay_option = "--delay=";
constexpr std::string_view append_option = "--append";

void take_option(const std::string& word, Invocation& invocation) {
  const auto begins = [&](const auto& option) { return word.starts_with(option.first); };
  if (const auto* mode = std::ranges::find_if(mode_options, begins); mode != mode_options.end()) {
    invocation.mode = mode->second;
  } else if (const auto* text = std::ranges::find_if(text_options, begins); text != text_options.end()) {
    invocation.*text->second = word.substr(text->first.size());
  } else if (word.starts_with(delay_option)) {
    invocation.delay = std::stod(word.substr(delay_option.size()));
  } else if (word == append_option) {
    invocation.appends = true;
  } else {
    throw std::invalid_argument(word);
  }
}

}  // namespace

Invocation parse_invocation(const std::vector<std::string>& words) {
  if (words.size() < 3 || !words[1].starts_with('/')) throw std::invalid_argument("no scratch folder");
  Invocation invocation{.scratch = words[1]};
  auto word = words.begin() + 2;
  for (; word != words.end() && *word != "--"; ++word) take_option(*word, invocation);
  if (word != words.end()) invocation.command.assign(word + 1, words.end());
  if (invocation.command.empty() != (invocation.mode >= Mode::sweep))
    throw std::invalid_argument("no command");
  return invocation;
}

std::vector<std::string> words_before_command(const Invocation& invocation) {
  std::vector<std::string> words = {guard_path(), invocation.scratch};
  for (const auto& [name, mode] : mode_options) {
    if (invocation.mode == mode) words.emplace_back(name);
  }
  for (const auto& [name, text] : text_options) {
    if (!(invocation.*text).empty()) words.push_back(std::string(name) + invocation.*text);
  }
  if (invocation.delay > 0) words.push_back(std::string(delay_option) + std::to_string(invocation.delay));
  if (invocation.appends) words.emplace_back(append_option);
  words.emplace_back("--");
  return words;
}

const std::string& guard_path() {
  static const std::string path = link_target("/proc/self/exe").value_or("");
  return path;
}

}  // namespace perfcast::guard
