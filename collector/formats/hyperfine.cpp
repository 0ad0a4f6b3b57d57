#include "collector/formats/hyperfine.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/number.h"
#include "base/text.h"
#include "base/time_unit.h"

namespace perfcast::collector {
namespace {

// With these, the work stays in proportion to the file.
constexpr size_t most_command_patterns = 64;
constexpr size_t most_pattern_parameters = 16;
constexpr size_t longest_pattern = 4096;

bool is_small(const std::string& command, const base::Params& params) {
  return command.size() <= longest_pattern && params.size() <= most_pattern_parameters;
}

std::string with_replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos && text.size() <= longest_pattern;
       at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string placeholder_of(const std::string& name) {
  return "{" + name.substr(name.starts_with(hyperfine_prefix) ? hyperfine_prefix.size() : 0) + "}";
}

// A guess, as "python3 job.py 3" shows.
std::string pattern_of(const std::string& command, const base::Params& params) {
  std::string pattern;
  for (size_t at = 0; at < command.size();) {
    if (pattern.size() > longest_pattern) return command;
    const base::Params::value_type* longest = nullptr;
    for (const auto& param : params) {
      if (command.compare(at, param.second.size(), param.second) == 0 &&
          param.second.size() > (longest ? longest->second.size() : 0))
        longest = &param;
    }
    pattern += longest ? placeholder_of(longest->first) : command.substr(at, 1);
    at += longest ? longest->second.size() : 1;
  }
  return pattern;
}

bool fills_to(std::string pattern, const base::Params& params, const std::string& command) {
  for (const auto& [name, value] : params)
    pattern = with_replaced(std::move(pattern), placeholder_of(name), value);
  return pattern == command;
}

std::string take_command(base::Params& params) {
  const auto command = params.extract(hyperfine_command);
  return command ? command.mapped() : "";
}

// The pattern that most rows suggest, of those that give this command. A wrong guess fits only its own row.
std::string typed_command(const std::map<std::string, size_t>& votes, const std::string& command,
                          const base::Params& params) {
  const std::string* best = &command;
  size_t most = 0;
  for (const auto& [pattern, count] : votes) {
    if (count <= most || !fills_to(pattern, params, command)) continue;
    best = &pattern;
    most = count;
  }
  return *best;
}

// Old versions give no codes, and null for a run that a signal ended.
RowState state_of_code(const JsonValue& code) {
  return state_in_exit_code(code.spelling).value_or(RowState::failed);
}

// Counts the times that are zero in `zeros`, and leaves them out.
void add_result(const JsonValue& result, const ImportChoices& choices, const Source& source, RunList& runs,
                size_t& zeros) {
  base::Params params;
  if (result.find("parameters"))
    params = parameters_in(result.need("parameters", JsonValue::Type::object, source), source);
  if (auto own = params.extract(hyperfine_command))
    params[std::string(hyperfine_prefix) + own.key()] = own.mapped();
  params[hyperfine_command] = result.need("command", JsonValue::Type::text, source).spelling;
  const auto add_run = [&](const JsonValue& time, RowState state) {
    if (state == RowState::failed)
      runs.add_failure(time.line, params);
    else if (base::parse_number(time.spelling) == 0.0)
      ++zeros;
    else
      runs.add(time.line, params, time.spelling, choices.unit.value_or(base::TimeUnit()), state);
  };
  const JsonValue* codes = result.find("exit_codes");
  if (choices.metric || !result.find("times")) {
    const auto is_ok = [](const JsonValue& code) { return state_of_code(code) == RowState::ok; };
    const bool all_ok = !codes || std::ranges::all_of(codes->parts, is_ok);
    const std::string statistic = choices.metric.value_or("mean");
    if (!result.find(statistic))
      source.refuse(result.line, "the result has no " + statistic,
                    "leave out --time, or give mean, median, min or max");
    return add_run(*result.find(statistic), all_ok ? RowState::ok : RowState::failed);
  }
  const std::vector<JsonValue>& times = result.need("times", JsonValue::Type::list, source).parts;
  if (codes && codes->parts.size() != times.size())
    source.refuse(codes->line, "the result does not have one exit code for each time");
  for (size_t i = 0; i < times.size(); ++i)
    add_run(times[i], codes ? state_of_code(codes->parts[i]) : RowState::ok);
}

}  // namespace

Imported read_hyperfine(const Source& source, const ImportChoices& choices, const base::Warn& warn) {
  RunList runs(source);
  size_t zeros = 0;
  const auto add = [&](const JsonValue& result) { add_result(result, choices, source, runs, zeros); };
  read_json(source, {"results", add}).need("results", JsonValue::Type::list, source);
  if (zeros > 0) {
    warn(fmt::format(
        "{}: {} of its times are zero and left out; hyperfine --shell=none measures such short runs",
        source.name, zeros));
  }
  Imported imported = std::move(runs).finish();
  restore_commands(imported.runs);
  return imported;
}

void restore_commands(PackedRuns& runs) {
  std::unordered_map<uint64_t, uint64_t> first_commands;  // by the parameters
  std::map<std::string, size_t> votes;
  bool compares = false;
  std::string last;
  for (size_t i = 0; i < runs.size(); ++i) {
    base::Params params = runs.at(i).params;
    const std::string command = take_command(params);
    std::string values;
    for (const auto& [name, value] : params) (((values += name) += '=') += value) += '\n';
    const uint64_t hash = base::stable_hash(command);
    // Without parameters, only the command tells these runs from another file's.
    compares |=
        params.empty() || first_commands.try_emplace(base::stable_hash(values), hash).first->second != hash;
    if (std::exchange(last, command) != command && votes.size() < most_command_patterns &&
        is_small(command, params))
      ++votes[pattern_of(command, params)];
  }
  runs.update([&](base::Run& run) {
    const std::string command = take_command(run.params);
    if (!compares || command.empty()) return;
    std::string typed = is_small(command, run.params) ? typed_command(votes, command, run.params) : command;
    run.params[hyperfine_command] = std::move(typed);
  });
}

}  // namespace perfcast::collector
