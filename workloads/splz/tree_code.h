// Codes a tree against a dictionary, another tree of the same size. As in LZ77 it is copies and literals in
// turn, but a copy always comes from the same position, so decoding patches the dictionary in place.
//
//   code = { number of bytes to keep, number of literals, the literals }...
//
// Numbers are LEB128: seven bits a byte, lowest first.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "workloads/splz/tree.h"

namespace perfcast::workloads::splz {

using CodeBytes = std::span<const uint8_t>;

void append_number(std::vector<uint8_t>& bytes, uint64_t number);

// Removes a number from the front.
inline std::optional<uint64_t> take_number(CodeBytes& bytes) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const uint8_t byte = bytes.front();
    bytes = bytes.subspan(1);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

std::vector<uint8_t> encode_tree(const Tree& tree, const Tree& dictionary);
// Turns the dictionary into the tree. False if the code is cut short or runs past the tree's end.
[[nodiscard]] bool apply_code(CodeBytes code, Tree& dictionary);

}  // namespace perfcast::workloads::splz
