// Amounts, runs and the user's text, as a page spells them.
#pragma once

#include <string>
#include <string_view>

#include "base/amount.h"
#include "base/run.h"
#include "report/page.h"

namespace perfcast::report {

// Cut between characters, with an ellipsis, so that no name can swamp a page.
std::string clipped(std::string_view text, size_t most_bytes = 200);

std::string amount_text(double value, Unit unit);
inline std::string time_text(double seconds) { return amount_text(seconds, Unit::seconds); }
inline std::string share_text(double fraction) { return amount_text(fraction, Unit::fraction); }

std::string whole_text(size_t count);  // "10,000"
// "1 run", "10,000 runs".
inline std::string tally(size_t count, std::string_view noun) {
  return whole_text(count) + " " + base::noun_for(count, noun);
}

std::string settings_text(const base::Params& params);
// Its parameters, or else its command.
std::string input_text(const base::Run& run);
// The same, after the start of its id.
std::string run_text(const base::Run& run);

}  // namespace perfcast::report
