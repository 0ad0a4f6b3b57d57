#include "collector/formats/outcome.h"

#include <fmt/core.h>

#include <cmath>
#include <csignal>
#include <map>

#include "base/error.h"
#include "base/exit_status.h"
#include "base/input.h"
#include "base/number.h"
#include "base/words.h"

namespace perfcast::collector {
namespace {

using StateForm = StateColumn::Form;

std::optional<bool> truth_in(std::string_view cell) {
  const std::string word = base::in_lower_case(cell);
  if (base::is_among(word, {"true", "yes", "y", "1", "1.0"})) return true;
  if (base::is_among(word, {"false", "no", "n", "0", "0.0"})) return false;
  return std::nullopt;
}

// From the codes of squeue.
std::string spelt_out(const std::string& cell) {
  static const std::map<std::string, std::string> states = {
      {"cd", "completed"}, {"to", "timeout"},   {"dl", "deadline"}, {"f", "failed"},   {"ca", "cancelled"},
      {"nf", "nodefail"},  {"pr", "preempted"}, {"r", "running"},   {"pd", "pending"}, {"cg", "completing"}};
  const auto found = states.find(base::in_lower_case(cell));
  return found == states.end() ? cell : found->second;
}

std::optional<RowState> state_in_form(StateForm form, const std::string& cell) {
  if (form == StateForm::words) return state_in_word(spelt_out(cell));
  if (form == StateForm::exit_codes) {
    const auto state = state_in_exit_code(cell);
    return state ? state : state_in_word(cell);
  }
  if (form == StateForm::signals) return state_in_exit_code("0:" + cell);
  const auto truth = truth_in(cell);
  if (!truth) return std::nullopt;
  if (*truth == (form == StateForm::succeeded)) return RowState::ok;
  return form == StateForm::timed_out ? RowState::timeout : RowState::failed;
}

// Not "cache_state", whose "invalid" is a parameter's value.
bool names_state(std::string_view name) {
  for (const std::string_view owner : {"job", "run", "trial", "task", "slurm", "solver", "final"}) {
    if (name.starts_with(owner)) name.remove_prefix(owner.size());
  }
  return base::is_among(name, {"status", "state", "result", "outcome"});
}

// Numbers under "status" are exit codes, unless 1 or 200 may be the one that means success.
std::optional<StateForm> form_of_status(const base::Table& table, size_t column) {
  size_t zeros = 0;
  size_t ones = 0;
  size_t numbers = 0;
  size_t truths = 0;
  for (const base::Row& row : table.rows) {
    const auto number = base::parse_number(row.cells[column]);
    zeros += number == 0.0;
    ones += number == 1.0;
    numbers += number.has_value();
    truths += truth_in(row.cells[column]).has_value();
  }
  if (numbers > 0) return zeros > 0 && zeros >= ones ? StateForm::exit_codes : StateForm::words;
  return truths > 0 ? std::optional(StateForm::succeeded) : std::nullopt;
}

}  // namespace

std::optional<RowState> state_in_word(std::string_view cell) {
  // sacct writes "CANCELLED by 1001", and ends what it has cut with a plus.
  std::string word = base::squeezed(cell.substr(0, std::min(cell.find(" by "), cell.find('+'))));
  constexpr std::string_view optuna_enum = "trialstate";
  if (word.starts_with(optuna_enum)) word.erase(0, optuna_enum.size());
  if (base::is_among(word,
                     {"ok", "completed", "complete", "success", "successful", "succeeded", "done", "finished",
                      "pass", "passed", "correct", "valid", "converged", "solved", "optimal", "good"}))
    return RowState::ok;
  if (base::is_among(word, {"timeout", "timedout", "timelimit", "deadline"})) return RowState::timeout;
  if (base::is_among(word, {"killed", "cancelled", "canceled", "pruned", "preempted", "nodefail", "stopped",
                            "interrupted", "requeued"}))
    return RowState::killed;
  if (base::is_among(
          word, {"failed", "fail", "failure", "error", "crash", "crashed", "aborted", "segfault", "invalid",
                 "bad", "diverged", "dnf", "outofmemory", "outofme", "oom", "memout", "bootfail"}))
    return RowState::failed;
  if (base::is_among(word,
                     {"running", "pending", "waiting", "queued", "suspended", "completing", "configuring"}))
    return RowState::unfinished;
  return std::nullopt;
}

std::optional<RowState> state_in_exit_code(std::string_view cell) {
  const size_t colon = cell.find(':');
  const auto code = base::parse_number(cell.substr(0, colon));
  auto signal = colon == std::string_view::npos ? 0 : base::parse_number(cell.substr(colon + 1));
  if (!code || !signal || *code != std::floor(*code)) return std::nullopt;
  if (*code == 0 && *signal == 0) return RowState::ok;
  if (*code == base::timeout_status) return RowState::timeout;
  if (*signal == 0) signal = *code < 0 ? -*code : *code - base::signal_status_base;
  // Those that come from outside. The others are crashes.
  return signal == SIGTERM || signal == SIGKILL || signal == SIGINT || signal == SIGXCPU ? RowState::killed
                                                                                         : RowState::failed;
}

void set_outcome(base::Run& run, RowState state, std::optional<double> seconds) {
  run.status = !seconds                     ? base::Status::failed
               : state == RowState::ok      ? base::Status::ok
               : state == RowState::timeout ? base::Status::timeout
               : state == RowState::killed  ? base::Status::killed
                                            : base::Status::failed;
  run.seconds = run.status == base::Status::failed ? std::nullopt : seconds;
}

RowState StateColumn::read(const base::Table& table, const base::Row& row) const {
  const std::string& cell = row.cells[column];
  if (base::is_missing_value(cell)) return RowState::ok;
  if (const auto state = state_in_form(form, cell)) return *state;
  const char* known = form == Form::exit_codes   ? "write an exit code"
                      : form != Form::words      ? "write true or false"
                      : base::parse_number(cell) ? "name the column exit_code or success"
                                                 : "write ok, failed, timeout or killed";
  throw base::fault_at(table.source, row.line,
                       fmt::format("{} in column {} does not say how the run ended", base::excerpt(cell),
                                   base::excerpt(table.columns[column])),
                       fmt::format("{}; if the column is a parameter, list it in --columns", known));
}

std::optional<StateColumn> as_state_column(const base::Table& table, size_t column) {
  const std::string name = base::squeezed(table.columns[column]);
  const auto any_cell = [&](const auto& holds) {
    return std::ranges::any_of(table.rows,
                               [&](const base::Row& row) { return bool(holds(row.cells[column])); });
  };
  const auto is_no = [](const std::string& cell) { return truth_in(cell) == false; };
  const auto is_truth_word = [](const std::string& cell) {
    return truth_in(cell) && !base::parse_number(cell);
  };
  const auto is_other = [](const std::string& cell) {
    return !truth_in(cell) && !base::is_missing_value(cell);
  };
  std::optional<StateForm> form;
  if (base::is_among(name, {"exitcode", "exitstatus", "exitval", "exit", "returncode", "retcode"}) ||
      (name == "rc" && any_cell(is_no))) {
    form = StateForm::exit_codes;
  } else if (name == "signal" && table.find_column("Exitval")) {
    form = StateForm::signals;  // of GNU parallel's job log
  } else if (names_state(name) && (any_cell(state_in_word) || any_cell([](const std::string& cell) {
                                     return base::in_lower_case(cell) == "cd";
                                   }))) {
    form = StateForm::words;
  } else if (name == "status") {
    form = form_of_status(table, column);
  } else if (base::is_among(name, {"success", "succeeded", "ok", "completed", "finished"}) &&
             any_cell(truth_in)) {
    form = StateForm::succeeded;
  } else if (base::is_among(name, {"failed", "crashed"}) && any_cell(truth_in)) {
    form = StateForm::failed;
  } else if (name == "timeout"
                 ? any_cell(is_truth_word) || (any_cell(is_no) && !any_cell(is_other))
                 : base::is_among(name, {"timedout", "killed", "censored"}) && any_cell(truth_in)) {
    form = StateForm::timed_out;  // Any other "timeout" is the limit that a run was given.
  }
  if (!form) return std::nullopt;
  return StateColumn{column, *form};
}

}  // namespace perfcast::collector
