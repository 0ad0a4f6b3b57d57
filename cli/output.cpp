#include "cli/output.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>

#include "base/exit_status.h"
#include "base/json.h"
#include "base/number.h"

namespace perfcast::cli {
namespace {

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

// Lists in braces would copy each field twice, which `runs --json` feels.
template <typename Json>
Json fields_of(const base::Run& run) {
  Json all;
  all["id"] = run.id;
  all["app"] = run.app;
  all["machine"] = run.machine;
  all["status"] = name_of(run.status);
  all["seconds"] = run.seconds ? Json(*run.seconds) : Json();
  all["started"] = run.started;
  all["params"] = json_of(run.params);
  all["spellings"] = run.params;
  all["command"] = run.command;
  return all;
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
  std::exit(base::signal_status_base + signal);
}

void print_json(const nlohmann::json& document) { fmt::print("{}\n", base::json_text(document, 2)); }

nlohmann::json json_number(double value) {
  if (std::abs(value) < 0x1p63 && value == std::trunc(value)) return static_cast<int64_t>(value);
  return value;
}

nlohmann::json json_of(const base::Params& params) {
  nlohmann::json values = nlohmann::json::object();
  for (const auto& [name, text] : params) {
    const auto number = base::parse_number(text);
    values[name] = number ? json_number(*number) : nlohmann::json(text);
  }
  return values;
}

nlohmann::json params_fields(const base::Params& params) {
  return {{"params", json_of(params)}, {"spellings", params}};
}

nlohmann::json json_of(const base::Run& run) { return fields_of<nlohmann::json>(run); }

void print_runs_json(const std::vector<base::Run>& runs, const collector::RunObjectives& objectives) {
  fmt::print("{{\"runs\": [");
  for (const base::Run& run : runs) {
    auto entry = fields_of<nlohmann::ordered_json>(run);
    if (const auto own = objectives.find(run.id); own != objectives.end()) entry["objectives"] = own->second;
    fmt::print("{}\n  {}", &run == runs.data() ? "" : ",", base::json_line(entry));
  }
  fmt::print("\n]}}\n");
}

void print_columns(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                   std::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string line;
  for (const auto& row : rows) {
    line = indent;
    for (size_t i = 0; i < row.size(); ++i) {
      if (is_plain_ascii(row[i])) {  // Measuring other text's width is slow.
        const size_t before = alignment[i] == 'r' ? widths[i] - row[i].size() : 0;
        line.append(before, ' ').append(row[i]).append(widths[i] - row[i].size() - before + 2, ' ');
        continue;
      }
      const std::string cell = printable(row[i]);
      line += alignment[i] == 'r' ? fmt::format("{:>{}}  ", cell, widths[i])
                                  : fmt::format("{:<{}}  ", cell, widths[i]);
    }
    fmt::print("{}\n", std::string_view(line).substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string printable(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return plain;
}

std::string params_text(const base::Params& params) {
  std::string text;
  for (const auto& [name, value] : params)
    text.append(text.empty() ? "" : " ").append(name).append("=").append(value);
  return text;
}

}  // namespace perfcast::cli
