// What a workload prints: one result and its warnings, from rank 0 alone.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::workloads {

// Throws Error on rank 0 if standard output is full or closed, so call it last.
void print_once(const std::string& text);
void warn_once(const std::string& sentence);

// A JSON object of numbers and of the program's own words. It escapes nothing, so it takes no text of the
// user's; a JSON library would double the time to rebuild a workload.
class Json {
 public:
  // A number that is not finite becomes null.
  Json& add(std::string_view name, double value);
  template <std::integral T>
  Json& add(std::string_view name, T value) {
    if constexpr (std::same_as<T, bool>) return add_spelt(name, value ? "true" : "false");
    return add_spelt(name, std::to_string(value));
  }
  Json& add(std::string_view name, std::string_view word);
  Json& add(std::string_view name, const Json& object);
  Json& add(std::string_view name, const std::vector<Json>& objects);
  // A value that is already spelt as JSON.
  Json& add_spelt(std::string_view name, std::string_view value);

  // The document, with its line end.
  std::string line() const;

 private:
  std::string fields_;
};

}  // namespace perfcast::workloads
