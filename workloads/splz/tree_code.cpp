#include "workloads/splz/tree_code.h"

#include <cstring>

namespace perfcast::workloads::splz {
namespace {

// A new run's two numbers take about three bytes, so up to that many equal bytes stay among the literals.
constexpr size_t longest_gap = 3;

size_t next_difference(const Tree& a, const Tree& b, size_t position) {
  constexpr size_t word = sizeof(uint64_t);
  while (position + word <= a.size() && std::memcmp(&a[position], &b[position], word) == 0) position += word;
  while (position < a.size() && a[position] == b[position]) ++position;
  return position;
}

}  // namespace

void append_number(std::vector<uint8_t>& bytes, uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes.push_back(number | 0x80);
  bytes.push_back(number);
}

std::vector<uint8_t> encode_tree(const Tree& tree, const Tree& dictionary) {
  std::vector<uint8_t> code;
  size_t done = 0;
  for (size_t next = next_difference(tree, dictionary, 0); next < tree.size();) {
    const size_t first = next;
    size_t end = next;
    while (next < tree.size() && next - end <= longest_gap) {
      end = next + 1;
      next = next_difference(tree, dictionary, end);
    }
    append_number(code, first - done);
    append_number(code, end - first);
    code.insert(code.end(), tree.data() + first, tree.data() + end);
    done = end;
  }
  return code;
}

bool apply_code(CodeBytes code, Tree& dictionary) {
  std::span<uint8_t> rest = dictionary;
  while (!code.empty()) {
    const auto kept = take_number(code);
    const auto literals = take_number(code);
    if (!kept || !literals || *kept > rest.size() || *literals > rest.size() - *kept ||
        *literals > code.size())
      return false;
    std::memcpy(rest.data() + *kept, code.data(), *literals);
    rest = rest.subspan(*kept + *literals);
    code = code.subspan(*literals);
  }
  return true;
}

}  // namespace perfcast::workloads::splz
