#include "tests/support/json.h"

#include <gtest/gtest.h>

using perfcast::tests::Json;

template <>
Json& Json::operator[](std::string key) {  // NOLINT(performance-unnecessary-value-param): the library's.
  return at(key);
}

template <>
const Json& Json::operator[](const std::string& key) const {
  return at(key);
}

// The library declares the comparisons noexcept, so they report a failure and do not throw.
// NOLINTBEGIN(bugprone-exception-escape)
template <>
std::partial_ordering Json::operator<=>(const basic_json& rhs) const noexcept {
  if (is_number() && rhs.is_number()) return get<long double>() <=> rhs.get<long double>();
  if (is_string() && rhs.is_string()) return get<std::string>() <=> rhs.get<std::string>();
  ADD_FAILURE() << *this << " and " << rhs << " have no order";
  return std::partial_ordering::unordered;
}

template <>
bool Json::operator!=(const basic_json& rhs) const noexcept {
  if (is_null() || rhs.is_null()) ADD_FAILURE() << *this << " != " << rhs << " proves nothing; ask is_null()";
  return !(*this == rhs);
}
// NOLINTEND(bugprone-exception-escape)
