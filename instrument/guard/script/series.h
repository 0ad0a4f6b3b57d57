// Tells the turns of a shell loop: commands that are the same but for numbers, each of which takes equal
// steps.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace perfcast::guard {

struct SeriesTurn {
  size_t series = 0;  // from 1
  size_t index = 0;   // from 0
};

class CommandSeries {
 public:
  // `command` has all that a program is given: its words, its folder, its input and its environment.
  SeriesTurn place(const std::string& command);

 private:
  struct Latest {
    SeriesTurn turn;
    std::vector<double> numbers;
    std::vector<double> steps;
  };

  std::map<size_t, Latest> by_shape_;
  size_t count_ = 0;
};

}  // namespace perfcast::guard
