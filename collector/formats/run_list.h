// What the readers of other tools' formats share: the user's choices, and the runs so far.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "collector/formats/json.h"
#include "collector/run.h"

namespace perfcast::collector {

struct ImportChoices {
  std::optional<std::string> metric;  // the column, metric or measurement that holds the time
  std::optional<std::string> callpath;
  std::optional<int> unit_power;  // in place of the file's
};

struct Imported {
  std::vector<Run> runs;  // with only their status, seconds and parameters
  std::string machine;    // where the file says that they ran; may be empty
};

// Each function throws BadInput, for a time that is none and past the limits.
class RunList {
 public:
  explicit RunList(const Source& source) : source_(source) {}

  void add(size_t line, Params params, std::string_view time, int unit_power, Status status = Status::ok);
  void add_failure(size_t line, Params params);
  // There must be one.
  std::vector<Run> finish() &&;

 private:
  const Source& source_;
  std::vector<Run> runs_;
  size_t bytes_ = 0;
};

// Adds an object's member. A null or an empty text is no value, and a list is one word: 4x4.
void add_parameter(Params& params, const JsonValue& member, const Source& source);
Params parameters_in(const JsonValue& object, const Source& source);

// For a message: the first few, in quotes.
std::string listed_choices(const std::vector<std::string>& names);

}  // namespace perfcast::collector
