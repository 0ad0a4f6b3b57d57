// How a run ended, in the words and exit codes of schedulers, tuners and people.
#pragma once

#include <optional>
#include <string_view>

#include "base/run.h"
#include "base/table/table.h"

namespace perfcast::collector {

enum class RowState { ok, failed, timeout, killed, unfinished };

std::optional<RowState> state_in_word(std::string_view cell);
// Also Slurm's "CODE:SIGNAL", and Python's negative signals.
std::optional<RowState> state_in_exit_code(std::string_view cell);

// Sets the status and the seconds. Only a timing and a lower bound have seconds, so a run that was stopped
// at an unknown time is a failure.
void set_outcome(base::Run& run, RowState state, std::optional<double> seconds);

// A column that says how its rows ended.
struct StateColumn {
  enum class Form { words, timed_out, signals, exit_codes, succeeded, failed };

  size_t column = 0;
  Form form = Form::words;

  // An empty cell is ok. Throws BadInput.
  RowState read(const base::Table& table, const base::Row& row) const;
};

// By its name and its cells: "state" may also be a parameter.
std::optional<StateColumn> as_state_column(const base::Table& table, size_t column);

}  // namespace perfcast::collector
