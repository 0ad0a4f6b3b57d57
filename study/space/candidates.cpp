#include "study/space/candidates.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/number.h"

namespace perfcast::study {

const std::string& column_named(const base::Table& table, const std::string& name) {
  if (const auto column = table.find_column(name)) return table.columns[*column];
  throw base::BadInput(fmt::format("{}:{}: no column is named {}", table.source, table.header_line, name),
                       fmt::format("its columns are: {}", fmt::join(table.columns, ", ")));
}

bool has_values(const base::Params& configuration, const base::Params& values) {
  return std::ranges::all_of(values, [&](const auto& wanted) {
    const auto found = configuration.find(wanted.first);
    if (found == configuration.end()) return wanted.second.empty();
    const auto number = base::parse_number(wanted.second);
    return found->second == wanted.second || (number && number == base::parse_number(found->second));
  });
}

}  // namespace perfcast::study
