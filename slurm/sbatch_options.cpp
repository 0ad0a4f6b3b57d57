#include "slurm/sbatch_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/words.h"
#include "slurm/sbatch_table.h"
#include "slurm/times.h"

namespace perfcast::slurm {
namespace {

bool is_about_memory(std::string_view name) {
  return base::is_among(name, {"mem", "mem-per-cpu", "mem-per-gpu"});
}

bool are_rivals(std::string_view one, std::string_view other) {
  return one != other && ((is_about_memory(one) && is_about_memory(other)) ||
                          (one.ends_with("requeue") && other.ends_with("requeue")));
}

// Whatever the order, sbatch lets a variable's memory give way to another kind that an option asks for.
bool gives_way(const SbatchOption& option, const SbatchOption& other) {
  return is_about_memory(option.name) && are_rivals(option.name, other.name) &&
         !option.source.variable.empty() && other.source.variable.empty();
}

bool is_about_waiting(const SbatchOption& option) {
  return base::is_among(
      option.name, {"time",     "time-min",   "account",   "qos",       "begin",       "hold",    "deadline",
                    "job-name", "output",     "error",     "nice",      "dependency",  "comment", "wckey",
                    "requeue",  "no-requeue", "mail-type", "mail-user", "reservation", "priority"});
}

}  // namespace

std::string OptionSource::prefix() const {
  if (line > 0) return fmt::format("{}:{}: ", file, line);
  return variable.empty() ? "" : variable + ": ";
}

const SbatchOption* SbatchOptions::find(std::string_view name) const {
  const auto found = std::ranges::find(options_.rbegin(), options_.rend(), name, &SbatchOption::name);
  return found == options_.rend() ? nullptr : &*found;
}

std::optional<std::string> SbatchOptions::value(std::string_view name) const {
  const SbatchOption* option = find(name);
  return option ? option->value : std::nullopt;
}

std::optional<double> SbatchOptions::time_limit() const {
  const std::optional<std::string> text = value("time");
  return text ? std::optional(parse_sbatch_time(*text).value_or(HUGE_VAL)) : std::nullopt;
}

SbatchOptions SbatchOptions::overridden_by(const SbatchOptions& later) const {
  std::vector<SbatchOption> added = later.options_;
  std::erase_if(added, [&](const SbatchOption& option) {
    return std::ranges::any_of(options_, [&](const SbatchOption& old) { return gives_way(option, old); });
  });
  SbatchOptions result = *this;
  std::erase_if(result.options_, [&](const SbatchOption& old) {
    return std::ranges::any_of(added, [&](const SbatchOption& option) {
      // The kinds of --mail-type add up.
      return (option.name == old.name && old.name != "mail-type") || are_rivals(option.name, old.name);
    });
  });
  result.options_.insert(result.options_.end(), added.begin(), added.end());
  return result;
}

SbatchOptions SbatchOptions::with(const std::string& name, std::optional<std::string> value) const {
  SbatchOptions one;
  one.options_.push_back({name, std::move(value), "--" + name});
  return overridden_by(one);
}

SbatchOptions SbatchOptions::without(const std::vector<std::string_view>& names) const {
  SbatchOptions result = *this;
  std::erase_if(result.options_,
                [&](const SbatchOption& option) { return std::ranges::count(names, option.name) > 0; });
  return result;
}

SbatchOptions SbatchOptions::filled(const std::function<std::string(const std::string&)>& fill) const {
  SbatchOptions result = *this;
  for (SbatchOption& option : result.options_) {
    if (option.value && option.source.variable.empty()) option.value = fill(*option.value);
  }
  return result;
}

std::vector<std::string> SbatchOptions::words() const {
  std::vector<std::string> words;
  for (const SbatchOption& option : options_) {
    if (option.source.variable.empty())
      words.push_back("--" + option.name + (option.value ? "=" + *option.value : ""));
  }
  return words;
}

std::vector<std::string> SbatchOptions::contrary_variables() const {
  std::vector<std::string> names;
  for (const auto& [variable, option] : option_variables()) {
    if (std::getenv(variable) && !has(option)) names.emplace_back(variable);
  }
  return names;
}

std::vector<std::string> SbatchOptions::words_that_matter() const {
  std::vector<SbatchOption> kept = options_;
  std::erase_if(kept, [](const SbatchOption& option) {
    return is_about_waiting(option) || !option.source.variable.empty();
  });
  std::ranges::stable_sort(kept, {}, &SbatchOption::spelling);
  std::vector<std::string> words;
  for (const SbatchOption& option : kept) {
    const bool is_long = option.spelling.starts_with("--");
    words.push_back(option.value ? option.spelling + (is_long ? "=" : "") + *option.value : option.spelling);
    if (option.value == "" && !is_long) words.emplace_back();
  }
  return words;
}

SbatchOptions plain_job_options(const std::vector<std::string>& lines) {
  const std::vector<std::string_view> refused{"array", "wait", "wrap",  "test-only", "chdir",
                                              "quiet", "help", "usage", "version"};
  const SbatchOptions given = SbatchOptions::of_lines(lines);
  for (const std::string_view name : refused) {
    if (const SbatchOption* option = given.find(name))
      throw base::BadInput(option->spelling + " cannot be given to sbatch here",
                           "leave it out, as Perfcast submits and follows each job itself");
  }
  return SbatchOptions::of_environment().without(refused).overridden_by(given);
}

}  // namespace perfcast::slurm
