#include "scheduler/logs/log_stream.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/input.h"
#include "base/text.h"

namespace perfcast::scheduler {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr size_t longest_line_bytes = 1 << 20;
// Slurm takes a script of 4 MiB by default, and JSON may hold it.
constexpr size_t longest_value_bytes = 16 << 20;

}  // namespace

LogStream::LogStream(std::string source, std::function<std::string_view(size_t)> next_block)
    : source_(std::move(source)), next_block_(std::move(next_block)) {
  sgetc();
  line_end_ = base::line_end_of({gptr(), egptr()});
  if (peek().starts_with(base::byte_order_mark)) gbump(base::byte_order_mark.size());
}

LogStream::int_type LogStream::underflow() {
  line();
  if (bytes_of_value_ > longest_value_bytes) {
    throw base::BadInput(fmt::format("{}:{}: a value, or the gap before it, is longer than {} MiB", source_,
                                     line(), longest_value_bytes >> 20),
                         "check that this is a job log");
  }
  const std::string_view block = next_block_(std::exchange(lines_given_, 0));
  bytes_of_value_ += block.size();
  char* const begin = const_cast<char*>(block.data());  // A stream that is only read writes nothing.
  setg(begin, begin, begin + block.size());
  counted_ = begin;
  return block.empty() ? traits_type::eof() : traits_type::to_int_type(*begin);
}

std::string_view LogStream::peek() {
  while (sgetc() != traits_type::eof() && blanks.find(*gptr()) != std::string_view::npos) sbumpc();
  return {gptr(), egptr()};
}

std::optional<std::string_view> LogStream::next_line() {
  if (sgetc() == traits_type::eof()) return std::nullopt;
  line_.clear();
  ++lines_given_;
  end_value();
  while (!line_.ends_with(line_end_) && sgetc() != traits_type::eof()) {
    const std::string_view rest(gptr(), egptr());
    const std::string_view piece = rest.substr(0, std::min(rest.find(line_end_), longest_line_bytes) + 1);
    line_ += piece;
    gbump(static_cast<int>(piece.size()));
    if (line_.size() > longest_line_bytes) {
      throw base::BadInput(fmt::format("{}:{}: the line is longer than 1 MiB", source_, line()),
                           "check that this is a text file");
    }
  }
  return std::string_view(line_).substr(0, line_.find_last_not_of("\r\n") + 1);
}

size_t LogStream::line() {
  if (counted_ != gptr()) {
    lines_ += std::ranges::count(std::string_view(counted_, gptr()), line_end_);
    in_line_ = gptr()[-1] != line_end_;
    counted_ = gptr();
  }
  return lines_ + in_line_;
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
