#include "cli/output.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>

#include "base/number.h"

namespace perfcast::cli {
namespace {

std::string scaled(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  return fmt::format("{:.3g}{}", value, *unit);
}

}  // namespace

void warn(const std::string& sentence) {
  std::fprintf(stderr, "perfcast: warning: %s\n", printable(sentence).c_str());
}

void report_error(const std::string& what, const std::string& fix) {
  std::fprintf(stderr, "error: %s\n", printable(what).c_str());
  if (!fix.empty()) std::fprintf(stderr, "  %s\n", printable(fix).c_str());
}

void die_of(int signal) {
  const rlimit no_core{};  // Ours would overwrite the job's.
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::exit(128 + signal);
}

void print_json(const nlohmann::json& document) { fmt::print("{}\n", collector::json_text(document, 2)); }

nlohmann::json json_number(double value) {
  if (std::abs(value) < 0x1p63 && value == std::trunc(value)) return static_cast<int64_t>(value);
  return value;
}

nlohmann::json json_of(const collector::Params& params) {
  nlohmann::json values = nlohmann::json::object();
  for (const auto& [name, text] : params) {
    const auto number = base::parse_number(text);
    values[name] = number ? json_number(*number) : nlohmann::json(text);
  }
  return values;
}

nlohmann::json json_of(const collector::Run& run) {
  nlohmann::json fields;  // A list in braces would take twice as long.
  fields["id"] = run.id;
  fields["app"] = run.app;
  fields["machine"] = run.machine;
  fields["status"] = name_of(run.status);
  fields["seconds"] = run.seconds ? nlohmann::json(*run.seconds) : nlohmann::json();
  fields["params"] = json_of(run.params);
  fields["started"] = run.started;
  fields["command"] = run.command;
  return fields;
}

void print_runs_json(const std::vector<collector::Run>& runs) {
  fmt::print("{{\"runs\": [");
  for (const collector::Run& run : runs)
    fmt::print("{}{}", &run == runs.data() ? "" : ", ", collector::json_text(json_of(run), 2));
  fmt::print("]}}\n");
}

void print_columns(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                   std::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      line += alignment[i] == 'r' ? fmt::format("{:>{}}  ", cell, widths[i])
                                  : fmt::format("{:<{}}  ", cell, widths[i]);
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string printable(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return plain;
}

std::string params_text(const collector::Params& params) {
  std::string text;
  for (const auto& [name, value] : params)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  return text;
}

std::string counted(size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string count_text(double count) { return scaled(count, 1000, {"", "k", "M", "G", "T", "P"}); }

std::string bytes_text(double bytes) {
  return scaled(bytes, 1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB"});
}

std::string percent_text(double fraction) {
  return fmt::format("{:.{}f}%", 100 * fraction, std::abs(fraction) < 0.0995 ? 1 : 0);
}

}  // namespace perfcast::cli
