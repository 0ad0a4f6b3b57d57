// A measure in a JSON file that a run writes: one document, or one on each line, of which the last counts.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace perfcast::study {

class JsonMeasure {
 public:
  // Before the run, so that what an earlier one left in the file cannot stand in for this one's.
  JsonMeasure(std::filesystem::path file, std::string key);

  // Throws Error, with a few words on why there is none.
  double take() const;

 private:
  std::filesystem::path file_;
  std::string key_;
  std::optional<std::filesystem::file_time_type> earlier_time_;
  std::string earlier_text_;
};

}  // namespace perfcast::study
