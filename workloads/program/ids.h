// The ids in a workload's input, as spreadsheets and data frames write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace perfcast::workloads {

// The whole number below 2^64 that a cell holds: "1002", "1002.0", or with thousands marked, "1,002" and "1
// 002".
std::optional<uint64_t> id_in_cell(std::string_view cell);

// Whether the two could be one number that was cut at its mark of thousands, as "1" and "002".
bool may_be_one_number(std::string_view first, std::string_view second);

}  // namespace perfcast::workloads
