// Reads srun's own options from its command line. It neither allocates nor throws, as the overlay uses it.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace perfcast::trace {

inline bool is_keyword(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, [](char a, char b) { return (a | ('a' - 'A')) == b; });
}

// For the value of --export.
inline bool exports_all(std::string_view list) {
  list.remove_suffix(list.size() - std::min(list.find(','), list.size()));
  return is_keyword(list, "all");
}

// Calls `visit(name, value, index)` for each option that has a value, such as ("-o", "log") or
// ("--export", "NONE"); `words[index]` ends with the value. `words` starts with srun and ends with null.
template <class Visit>
void for_each_srun_option(const char* const* words, const Visit& visit) {
  constexpr std::string_view letters_with_value = "AbBcCdDeFGiJLmMnNopqrStTwWx";
  // Any other long option is taken to have a value.
  constexpr std::array<std::string_view, 26> switches{"--bcast",
                                                      "--compress",
                                                      "--contiguous",
                                                      "--disable-status",
                                                      "--exact",
                                                      "--exclusive",
                                                      "--hold",
                                                      "--immediate",
                                                      "--kill-on-bad-exit",
                                                      "--label",
                                                      "--multi-prog",
                                                      "--nice",
                                                      "--no-kill",
                                                      "--overcommit",
                                                      "--overlap",
                                                      "--oversubscribe",
                                                      "--preserve-env",
                                                      "--propagate",
                                                      "--pty",
                                                      "--quiet",
                                                      "--quit-on-interrupt",
                                                      "--spread-job",
                                                      "--unbuffered",
                                                      "--use-min-nodes",
                                                      "--verbose",
                                                      "--x11"};
  for (size_t i = 1; words[i - 1] && words[i] && words[i][0] == '-'; ++i) {
    std::string_view rest = words[i];
    if (rest == "--") return;
    const bool is_long = rest.starts_with("--");
    const size_t at =
        is_long ? std::min(rest.find('='), rest.size()) : rest.find_first_of(letters_with_value);
    if (at == std::string_view::npos || std::ranges::count(switches, rest) > 0) continue;
    const std::array letter{'-', words[i][at]};
    const std::string_view name =
        is_long ? std::string_view(words[i], at) : std::string_view(letter.data(), 2);
    rest.remove_prefix(std::min(at + 1, rest.size()));
    if (rest.empty() && words[i + 1] && words[i + 1][0] != '-') rest = words[++i];
    visit(name, rest, i);
  }
}

}  // namespace perfcast::trace
