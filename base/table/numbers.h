// Numbers in a table as each country spells them: "1,5", "1.234,5", "1,234.5", "1 234".
#pragma once

#include <string_view>

#include "base/table/table.h"

namespace perfcast::base {

// Whether the text is a number in any of those spellings, or the plain one.
bool looks_like_number(std::string_view text);

// Rewrites such numbers as parse_number reads them. "1,234" follows the other numbers of its column, or else
// of the table, and is a BadInput where they leave it open.
void respell_numbers(Table& table, char separator);

}  // namespace perfcast::base
