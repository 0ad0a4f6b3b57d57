// A parameter of a study: its values, their order and their spelling.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "study/space/expression.h"

namespace perfcast::study {

struct Range {
  double min = 0;
  double max = 0;
  double step = 0;   // 0 for any real number
  bool log = false;  // each factor of ten is as likely as the next
};

// Where it does not hold, the parameter is absent. Conditions form no cycle.
struct Condition {
  std::vector<size_t> uses;  // the parameters that it reads
  std::function<bool(const Expression::Lookup&)> holds;
  std::optional<std::string> otherwise;  // what the study's lines get in the parameter's place
};

// A value is a double: the number itself, or a word's place in the list.
class Parameter {
 public:
  // Numbers are put in order. If any value is a word, all are, and they keep the order given.
  Parameter(std::string name, const std::vector<std::string>& spellings);
  Parameter(std::string name, const Range& range);

  const std::string& name() const { return name_; }
  bool is_word() const { return is_word_; }

  const std::optional<Condition>& condition() const { return condition_; }
  void make_conditional(Condition condition);
  // What a point has where the parameter is absent: the middle value, which is nearest to all others.
  double resting_value() const { return resting_value_; }

  // The number of values; infinite for a real parameter.
  double count() const;
  // From 0, in order. Not for a real parameter.
  double value_number(size_t index) const;

  // The value at a position from 0 to 1. Uniform positions give each value its fair chance.
  double value_at(double position) const;
  // From 0 for the first value to 1 for the last: by place in a list, and by logarithm in such a range.
  double position_of(double value) const;

  bool holds(double value) const;
  std::string spell(double value) const;
  // Any number, unless the values are words: a default may lie beside the searched values.
  std::optional<double> read(std::string_view text) const;

  // The values' spellings; none for a range.
  const std::vector<std::string>& listed() const { return spellings_; }
  // From now on spell() gives the stand-in, and read() takes it too.
  void respell(const std::string& spelling, const std::string& stand_in);
  std::string spell_as_given(double value) const;

 private:
  size_t place_of(double value) const;

  std::string name_;
  std::optional<Range> range_;
  std::vector<std::string> spellings_;
  std::vector<double> values_;                         // ascending, one for each spelling
  std::map<std::string, double, std::less<>> places_;  // of the spellings, as they were given
  std::map<double, std::string> stand_ins_;
  std::optional<Condition> condition_;
  double resting_value_ = 0;
  bool is_word_ = false;
};

std::vector<std::string> names_of(const std::vector<Parameter>& parameters);

}  // namespace perfcast::study
