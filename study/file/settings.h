// A TOML file as settings that know their place, so that an error can name its line. Only settings.cpp sees
// the parser.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace perfcast::study {

// Each accessor throws BadInput for a setting of another type.
struct Setting {
  enum class Type { table, list, word, integer, real, boolean, other };

  std::string file;
  size_t line = 0;
  std::string key;  // an item of a list has the list's
  Type type = Type::table;
  std::string spelling;        // of a single value, as it was typed
  std::vector<Setting> parts;  // of a table or a list, in the file's order

  const std::string& text() const;
  double number() const;
  size_t count(size_t least) const;
  bool truth() const;
  double duration() const;
  // A word, a number or true or false.
  const std::string& value() const;
  // A single value is a list of one.
  std::vector<Setting> items() const;
  const std::vector<Setting>& entries() const;

  const Setting* find(std::string_view name) const;
  // Refuses a table with any other key.
  void allow_only(const std::vector<std::string>& keys) const;

  // "study.toml:4: " and the sentence.
  std::string at(const std::string& sentence) const;
  [[noreturn]] void refuse(const std::string& what, const std::string& fix = {}) const;
  // Does the work, and gives a BadInput from it this setting's place.
  template <typename Work>
  auto blame(Work work) const {
    try {
      return work();
    } catch (const base::BadInput& fault) {
      refuse(fault.what(), fault.fix());
    }
  }
};

// Throws BadInput.
Setting read_settings(const std::string& path);

}  // namespace perfcast::study
