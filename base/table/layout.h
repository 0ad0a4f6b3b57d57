// Finds a table's separator and its header among the first rows of a file.
#pragma once

#include <cstddef>
#include <string_view>

namespace perfcast::base {

struct TableLayout {
  char separator = ',';
  size_t header_line = 0;  // if no row looks like a header, the first row of values; 0 if there are no rows
};

TableLayout find_layout(std::string_view text);

}  // namespace perfcast::base
