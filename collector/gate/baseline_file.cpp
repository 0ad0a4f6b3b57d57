#include "collector/gate/baseline_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/duration.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"

namespace perfcast::collector {
namespace {

using nlohmann::json;

constexpr const char* baseline_format = "perfcast baseline";
constexpr int baseline_version = 1;

json encode_sample(const Sample& sample) {
  const auto& [typical, profile] = sample.typical;
  json runs = json::array();
  for (const auto& [run, cpu_seconds] : sample.runs) {
    runs.push_back({{"id", run.id},
                    {"started", run.started},
                    {"seconds", run.seconds.value()},
                    {"cpu_seconds", cpu_seconds ? json(*cpu_seconds) : json()}});
  }
  json features = json::array();
  for (const auto& [name, kind, file, line, min, max, sum] : profile.features) {
    if (!std::isfinite(min + max + sum)) continue;  // A program's own value may be NaN, which JSON lacks.
    features.push_back({name, trace::kind_names[static_cast<size_t>(kind)], file, line, min, max, sum});
  }
  return {{"app", typical.app},
          {"machine", typical.machine},
          {"params", typical.params},
          {"command", typical.command},
          {"runs", runs},
          {"median_run",
           {{"id", typical.id}, {"ranks", profile.ranks}, {"notes", profile.notes}, {"features", features}}}};
}

double decode_seconds(const json& number) {
  const double seconds = number;
  if (seconds < 0 || seconds > base::longest_duration_seconds)
    throw base::Error(number.dump() + " is no time");
  return seconds;
}

Feature decode_feature(const json& row) {
  const auto* kind = std::ranges::find(trace::kind_names, row.at(1).get<std::string>());
  if (kind == std::end(trace::kind_names)) throw base::Error(row.at(1).dump() + " is no kind of feature");
  return {row.at(0), static_cast<trace::Kind>(kind - std::begin(trace::kind_names)),
          row.at(2), row.at(3),
          row.at(4), row.at(5),
          row.at(6)};
}

// Field by field, as GCC 12 destroys a nested aggregate twice where a later initialiser throws.
TimedRun decode_run(const json& sample, const json& entry) {
  TimedRun timed;
  sample.at("app").get_to(timed.run.app);
  sample.at("machine").get_to(timed.run.machine);
  sample.at("params").get_to(timed.run.params);
  sample.at("command").get_to(timed.run.command);
  entry.at("id").get_to(timed.run.id);
  entry.at("started").get_to(timed.run.started);
  timed.run.seconds = decode_seconds(entry.at("seconds"));
  if (const json& cpu = entry.at("cpu_seconds"); !cpu.is_null()) timed.cpu_seconds = decode_seconds(cpu);
  return timed;
}

Sample decode_sample(const json& from) {
  Sample sample;
  const json& median = from.at("median_run");
  for (const json& entry : from.at("runs")) {
    sample.runs.push_back(decode_run(from, entry));
    if (entry.at("id") == median.at("id")) sample.typical.run = sample.runs.back().run;
  }
  if (!sample.typical.run.seconds) throw base::Error("its median run is not among its runs");
  Profile& profile = sample.typical.profile;
  median.at("ranks").get_to(profile.ranks);
  median.at("notes").get_to(profile.notes);
  for (const json& row : median.at("features")) profile.features.push_back(decode_feature(row));
  return sample;
}

}  // namespace

std::string baseline_text(const std::vector<Sample>& samples) {
  json all = json::array();
  for (const Sample& sample : samples) all.push_back(encode_sample(sample));
  return base::json_text({{"format", baseline_format}, {"version", baseline_version}, {"samples", all}}, 1) +
         "\n";
}

std::vector<Sample> read_baseline_file(const std::filesystem::path& file) {
  const std::string text = base::read_file(file);
  std::vector<Sample> samples;
  if (base::trimmed(text).empty()) return samples;
  const auto refusal = [&](const std::string& place, const std::string& what) {
    return base::BadInput(fmt::format("{}{}: {}", file.string(), place, what),
                          "name another file, or remove this one and save it with --save-baseline");
  };
  try {
    const json document = json::parse(text);
    if (!document.is_object() || document.value("format", json()) != baseline_format)
      throw refusal("", "it is no baseline of perfcast diff");
    if (const int version = document.at("version"); version > baseline_version) {
      throw base::BadInput(fmt::format("{}: it is a baseline of version {}, and this Perfcast reads up to {}",
                                       file.string(), version, baseline_version),
                           "upgrade Perfcast");
    }
    for (const json& sample : document.at("samples")) samples.push_back(decode_sample(sample));
  } catch (const json::parse_error& fault) {
    const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, fault.byte - 1), '\n');
    throw refusal(fmt::format(":{}", line), "it is no baseline, as its JSON is cut short or damaged");
  } catch (const base::BadInput&) {
    throw;
  } catch (const std::exception& fault) {
    throw refusal("", std::string("the baseline is damaged: ") + fault.what());
  }
  return samples;
}

}  // namespace perfcast::collector
