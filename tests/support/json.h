// JSON as tests read it: no check passes because its field is absent or null.
//
// nlohmann::json gives null for an absent field and orders null below every number, so that
// EXPECT_LT(said["misspelt"], 10) holds. Json is the same but for three things:
// - [] throws where the field is absent. Ask with contains() or value(), and add one with emplace().
// - <, <=, > and >= fail the test unless both sides are numbers, or both strings.
// - != fails the test where a side is null, unless the other is the word nullptr.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace perfcast::tests {

// It only makes Json a type of its own, so that the product's JSON stays as it is.
template <typename Value, typename Enabled = void>
struct JsonSerializer : nlohmann::adl_serializer<Value, Enabled> {};

using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, int64_t, uint64_t, double,
                                  std::allocator, JsonSerializer>;

}  // namespace perfcast::tests

template <>
perfcast::tests::Json& perfcast::tests::Json::operator[](std::string key);
template <>
const perfcast::tests::Json& perfcast::tests::Json::operator[](const std::string& key) const;
template <>
std::partial_ordering perfcast::tests::Json::operator<=>(const basic_json& rhs) const noexcept;
template <>
bool perfcast::tests::Json::operator!=(const basic_json& rhs) const noexcept;

namespace perfcast::tests {

template <typename Value>
concept JsonScalar = std::is_scalar_v<Value> && !std::is_null_pointer_v<Value>;

// Without these, the library would answer through ==.
bool operator!=(const Json& left, JsonScalar auto right) { return left != Json(right); }
bool operator!=(JsonScalar auto left, const Json& right) { return Json(left) != right; }

}  // namespace perfcast::tests
