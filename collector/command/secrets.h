// Finds tokens and passwords in commands, URLs, variables and parameters, and masks them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/run.h"

namespace perfcast::collector {

// It takes a secret's place. Digits may follow, to tell two secrets apart.
inline constexpr std::string_view secret_mask = "***";

// Shown everything first, it also masks a secret where nothing beside it gives it away.
class Secrets {
 public:
  // A shell line or any other text. $NAME, $(...) and {name} only refer to a secret.
  void find_in(std::string_view text);
  // A variable or a parameter.
  void find_in(std::string_view name, std::string_view value);

  bool empty() const { return found_.empty(); }
  bool has(const std::string& value) const { return found_.contains(value); }
  // Those that are too long to turn up in other text by chance, longest first.
  std::vector<std::string> distinctive() const;

  std::string masked(std::string_view text) const;
  std::string masked(std::string_view name, std::string_view value) const;

 private:
  std::set<std::string> found_;
};

// What is masked already stays so.
void mask_secrets(base::Run& run);
base::Params masked(base::Params params);

}  // namespace perfcast::collector
