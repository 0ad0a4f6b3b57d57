#include "collector/formats/run_list.h"

#include <fmt/format.h>

#include "base/input.h"
#include "base/number.h"
#include "base/time_unit.h"

namespace perfcast::collector {
namespace {

constexpr size_t most_listed_runs = 1'000'000;
// One line may hold many repeats of many parameters, so a small file can ask for much memory.
constexpr size_t most_listed_bytes = 400 << 20;
constexpr size_t bytes_of_a_parameter = 112;  // its node in the map
constexpr size_t choices_shown = 12;

size_t bytes_of(const base::Params& params) {
  size_t bytes = 0;
  for (const auto& [name, value] : params) bytes += bytes_of_a_parameter + name.size() + value.size();
  return bytes;
}

std::string word_of(const JsonValue& value, const std::string& name, const Source& source) {
  if (value.type == JsonValue::Type::object)
    source.refuse(value.line, base::excerpt(name) + " must be a number, a word or a list");
  std::string word = value.spelling;
  for (const JsonValue& part : value.parts) word += (word.empty() ? "" : "x") + word_of(part, name, source);
  return word;
}

}  // namespace

void RunList::add(size_t line, base::Params params, std::string_view time, base::TimeUnit unit,
                  RowState state) {
  if (!base::parse_number(time)) {
    source_.refuse(line, fmt::format("the time {} is not a number", base::excerpt(time)),
                   "write it with a decimal point and no unit");
  }
  const std::optional<double> seconds = base::seconds_from(time, unit);
  if (seconds.value_or(0) <= 0)
    source_.refuse(line, fmt::format("the time {} is not above zero", base::excerpt(time)));
  base::Run run{.params = std::move(params)};
  set_outcome(run, state, seconds);
  keep(line, run);
}

void RunList::count(size_t line, size_t bytes) {
  bytes_ += bytes;
  if (file_.runs.size() > most_listed_runs || bytes_ > most_listed_bytes) {
    source_.refuse(line,
                   fmt::format("more than {} runs or {} MiB of their parameters, the limits for one file",
                               most_listed_runs, most_listed_bytes >> 20),
                   "split it");
  }
}

void RunList::add_failure(size_t line, base::Params params) {
  keep(line, {.status = base::Status::failed, .params = std::move(params)});
}

void RunList::keep(size_t line, const base::Run& run) {
  file_.runs.add(run);
  count(line, bytes_of(run.params));
}

void RunList::add_problem(const JsonValue& header, const base::Params& given) {
  base::Params problem;
  for (const JsonValue& member : header.parts) {
    const bool is_size = member.key == "problem_size" && !given.contains("size");
    if ((is_size || member.key == "kernel_name") && !given.contains(member.key))
      add_parameter(problem, member, source_);
  }
  count(header.line, bytes_of(problem) * file_.runs.size());
  if (problem.empty()) return;
  file_.runs.update([&](base::Run& run) { run.params.insert(problem.begin(), problem.end()); });
  for (const auto& [name, value] : problem) file_.side_names.insert(name);
}

Imported RunList::finish() && {
  if (file_.runs.size() == 0) source_.refuse(1, "the file holds no measurement");
  return std::move(file_);
}

void add_parameter(base::Params& params, const JsonValue& member, const Source& source) {
  if (member.key.empty()) source.refuse(member.line, "a parameter has no name");
  if (is_non_finite(member))
    source.refuse(member.line, member.key + " is NaN, infinite or unknown",
                  "give the parameter a number or a word");
  std::string word = word_of(member, member.key, source);
  if (!word.empty()) params[member.key] = std::move(word);
}

base::Params parameters_in(const JsonValue& object, const Source& source) {
  base::Params params;
  for (const JsonValue& member : object.parts) add_parameter(params, member, source);
  return params;
}

std::string listed_choices(const std::vector<std::string>& names) {
  if (names.size() <= choices_shown) return fmt::format("'{}'", fmt::join(names, "', '"));
  return fmt::format("'{}' and {} more", fmt::join(names.begin(), names.begin() + choices_shown, "', '"),
                     names.size() - choices_shown);
}

}  // namespace perfcast::collector
