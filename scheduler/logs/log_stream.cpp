#include "scheduler/logs/log_stream.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/input.h"

namespace perfcast::scheduler {
namespace {

constexpr std::string_view blanks = " \t\r\n";
// Slurm takes a script of 4 MiB by default, and JSON may hold it.
constexpr size_t longest_value_bytes = 16 << 20;

}  // namespace

LogStream::LogStream(std::string source, std::function<std::string_view(size_t)> next_block)
    : next_block_(std::move(next_block)), lines_(std::move(source), [this] { return fetch(); }) {
  if (!lines_.ahead().starts_with(base::byte_order_mark)) return;
  for (size_t i = 0; i < base::byte_order_mark.size(); ++i) lines_.skip_byte();
}

std::string_view LogStream::fetch() {
  if (bytes_of_value_ > longest_value_bytes) {
    throw base::fault_at(
        lines_.name(), line(),
        fmt::format("a value, or the gap before it, is longer than {} MiB", longest_value_bytes >> 20),
        "check that this is a job log");
  }
  const std::string_view block = next_block_(std::exchange(lines_given_, 0));
  bytes_of_value_ += block.size();
  return block;
}

std::string_view LogStream::peek() {
  while (!lines_.ahead().empty() && blanks.find(lines_.ahead().front()) != std::string_view::npos)
    lines_.skip_byte();
  return lines_.ahead();
}

std::optional<std::string_view> LogStream::next_line() {
  end_value();
  const auto text = lines_.next();
  if (!text) return std::nullopt;
  ++lines_given_;
  return text->substr(0, text->find_last_not_of("\r\n") + 1);
}

std::vector<std::string_view> words_of(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  std::vector<std::string_view> words;
  for (const char* at = text.begin(); (at = std::find_if_not(at, text.end(), is_blank)) != text.end();) {
    at = words.emplace_back(at, std::find_if(at, text.end(), is_blank)).end();
  }
  return words;
}

}  // namespace perfcast::scheduler
