// What the readers of other tools' formats share: the runs so far, and their parameters.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/run.h"
#include "base/time_unit.h"
#include "collector/formats/choices.h"
#include "collector/formats/json.h"
#include "collector/formats/outcome.h"
#include "collector/formats/packed_runs.h"

namespace perfcast::collector {

struct Imported {
  PackedRuns runs;
  std::string machine;               // where the file says that they ran; may be empty
  std::string time_note;             // which column was read, where that is not plain
  std::set<std::string> side_names;  // what the file holds that is a parameter only under some choices
};

// Each function throws BadInput, for a time that is none and past the limits.
class RunList {
 public:
  explicit RunList(const Source& source) : source_(source) {}

  void add(size_t line, base::Params params, std::string_view time, base::TimeUnit unit,
           RowState state = RowState::ok);
  void add_failure(size_t line, base::Params params);
  // Gives the runs so far the kernel and the problem's size that a file's header states, unless the user
  // does.
  void add_problem(const JsonValue& header, const base::Params& given);
  // There must be one.
  Imported finish() &&;

 private:
  void keep(size_t line, const base::Run& run);
  void count(size_t line, size_t bytes);

  const Source& source_;
  Imported file_;
  size_t bytes_ = 0;
};

// Adds an object's member. A null or an empty text is no value, and a list is one word: 4x4.
void add_parameter(base::Params& params, const JsonValue& member, const Source& source);
base::Params parameters_in(const JsonValue& object, const Source& source);

// For a message: the first few, in quotes.
std::string listed_choices(const std::vector<std::string>& names);

}  // namespace perfcast::collector
