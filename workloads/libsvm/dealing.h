// Deals the records of a text file to the ranks, like cards: record i goes to rank i modulo their number.
// Only rank 0 opens the file, so it may be standard input, and no rank ever holds all of it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace perfcast::workloads {

// A record travels as words; a double goes in by its bits.
using Words = std::vector<uint64_t>;

// Runs on rank 0, for each line that holds more than blanks and a # comment, without those. Appends the
// line's record, or nothing. A BadInput that it throws is given the file's name and the line's number.
using ParseLine = std::function<void(std::string_view line, Words& hand)>;

// Collective. `take` gets this rank's records in order, on all ranks at once. Gives the number of all
// records. Throws BadInput if there is none, with `form` as the fix.
uint64_t deal_records(const std::string& path, const char* form, const ParseLine& parse,
                      const std::function<void(const Words& hand)>& take);

// Takes the text's first field off it, with the gaps after it.
std::string_view take_field(std::string_view& text, std::string_view gaps);

// A whole number below 2^64, in decimal digits. Throws BadInput.
uint64_t parse_id(std::string_view text, std::string_view what, const char* form);
// A number whose square can be summed. Throws BadInput.
double parse_value(std::string_view text, const char* form);

}  // namespace perfcast::workloads
