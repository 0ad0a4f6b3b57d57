#include <fmt/chrono.h>

#include <algorithm>

#include "base/input.h"
#include "base/number.h"
#include "base/time_unit.h"
#include "collector/formats/documents.h"

namespace perfcast::collector {
namespace {

// A stopped run's time is a word, so that no tool takes it for a result. This measurement has its lower
// bound.
constexpr const char* lower_bound_name = "at_least";
// Tuners write such as 1e20 for "no time". In nanoseconds, this is 11 days.
constexpr double least_placeholder = 1e15;

class T4Reader {
 public:
  T4Reader(const Source& source, const ImportChoices& choices)
      : source_(source), choices_(choices), runs_(source) {
    const JsonValue head = read_json_head(source, "metadata", "results");
    if (const JsonValue* metadata = head.find("metadata")) file_unit_ = metadata->spelling_of("timeunit");
  }

  Imported read() && {
    const JsonValue top = read_json(source_, {"results", [&](const JsonValue& result) { add(result); }});
    top.need("results", JsonValue::Type::list, source_);
    const std::string version = top.spelling_of("schema_version");
    if (base::parse_number(version.substr(0, version.find('.'))) > 1.0) {
      source_.refuse(top.find("schema_version")->line,
                     fmt::format("this is T4 {}, and this Perfcast reads version 1", version));
    }
    if (const JsonValue* metadata = top.find("metadata")) runs_.add_problem(*metadata, choices_.shared);
    return std::move(runs_).finish();
  }

 private:
  static const JsonValue* measurement(const JsonValue& result, const std::string& name) {
    const JsonValue* all = result.find("measurements");
    if (!all) return nullptr;
    const auto found =
        std::ranges::find(all->parts, name, [](const JsonValue& one) { return one.spelling_of("name"); });
    return found == all->parts.end() || !found->find("value") ? nullptr : &*found;
  }

  // With no "time", the objective, if that is in a unit of time.
  std::string metric_of(const JsonValue& result) const {
    if (choices_.metric) return *choices_.metric;
    const JsonValue* objectives = result.find("objectives");
    if (measurement(result, "time") || !objectives || objectives->parts.size() != 1) return "time";
    const JsonValue* objective = measurement(result, objectives->parts[0].spelling);
    return objective && base::unit_named(objective->spelling_of("unit")) ? objective->spelling_of("name")
                                                                         : "time";
  }

  base::TimeUnit unit_of(const std::string& own_unit, size_t line) const {
    if (choices_.unit) return *choices_.unit;
    const std::string& unit = own_unit.empty() ? file_unit_ : own_unit;
    if (const auto known = base::unit_named(unit)) return *known;
    source_.refuse(line, unit.empty() ? "the time has no unit" : base::excerpt(unit) + " is no unit of time",
                   "give it with --unit ns, us, ms, s, min, h or d");
  }

  // A list holds repeats within one process, and counts as their mean.
  void add_time(const JsonValue& time, const std::string& unit, base::Params params, RowState status) {
    if (base::parse_number(time.spelling))
      return runs_.add(time.line, std::move(params), time.spelling, unit_of(unit, time.line), status);
    std::optional<double> sum = 0;
    for (const JsonValue& repeat : time.parts) {
      const auto value = base::parse_number(repeat.spelling);
      sum = sum && value ? std::optional(*sum + *value) : std::nullopt;
    }
    if (time.parts.empty() || !sum) return runs_.add_failure(time.line, std::move(params));
    runs_.add(time.line, std::move(params), fmt::to_string(*sum / static_cast<double>(time.parts.size())),
              unit_of(unit, time.line), status);
  }

  void add(const JsonValue& result) {
    base::Params params =
        parameters_in(result.need("configuration", JsonValue::Type::object, source_), source_);
    const std::string invalidity = result.spelling_of("invalidity");
    const std::string correctness = result.spelling_of("correctness");
    const std::string metric = metric_of(result);
    const bool timed_out = invalidity == "timeout";
    const JsonValue* bound =
        timed_out || invalidity == "runtime" ? measurement(result, lower_bound_name) : nullptr;
    // Other tools give the time that a run had until it was stopped, or a placeholder.
    if (const JsonValue* time = measurement(result, metric); !bound && timed_out && time) {
      const double value = base::parse_number(time->spelling_of("value")).value_or(0);
      if (value > 0 && value < least_placeholder) bound = time;
    }
    if (bound) {
      return add_time(*bound->find("value"), bound->spelling_of("unit"), std::move(params),
                      timed_out ? RowState::timeout : RowState::killed);
    }
    if ((!invalidity.empty() && invalidity != "correct") || base::parse_number(correctness) == 0.0 ||
        correctness == "false")
      return runs_.add_failure(result.line, std::move(params));
    if (const JsonValue* time = measurement(result, metric))
      return add_time(*time->find("value"), time->spelling_of("unit"), std::move(params), RowState::ok);
    const JsonValue* times = result.find("times");
    const JsonValue* repeats = times && !choices_.metric ? times->find("runtimes") : nullptr;
    if (repeats && !repeats->parts.empty()) return add_time(*repeats, "", std::move(params), RowState::ok);
    std::vector<std::string> names;
    if (const JsonValue* all = result.find("measurements")) {
      for (const JsonValue& one : all->parts) names.push_back(one.spelling_of("name"));
    }
    source_.refuse(
        result.line, "the result has no measurement named " + base::excerpt(metric),
        names.empty() ? "" : "name the measured time with --metric, from: " + listed_choices(names));
  }

  const Source& source_;
  const ImportChoices& choices_;
  RunList runs_;
  std::string file_unit_;
};

std::string t4_result(const base::Run& run, const std::string& metric, const RunObjectives& objectives) {
  const bool ok = run.status == base::Status::ok;
  const bool timed_out = run.status == base::Status::timeout;
  const std::string time = base::number_in(*base::time_unit("ms"), run.seconds.value_or(0));
  constexpr const char* form = R"({{"name": {}, "value": {}, "unit": "ms"}})";
  std::string measurements = fmt::format(form, metric, ok ? time : json_string("RuntimeFailedConfig"));
  if (base::was_cut_short(run)) measurements += ", " + fmt::format(form, json_string(lower_bound_name), time);
  // The time stays the first objective, which a reader takes.
  std::string names = metric;
  if (const auto own = objectives.find(run.id); ok && own != objectives.end()) {
    for (const auto& [name, value] : own->second) {
      measurements += fmt::format(R"(, {{"name": {}, "value": {}, "unit": ""}})", json_string(name), value);
      names += ", " + json_string(name);
    }
  }
  return fmt::format(
      R"({{"timestamp": "{:%F %T}+00:00", "configuration": {}, "times": {{"runtimes": [{}]}}, )"
      R"("invalidity": "{}", "correctness": {:d}, "measurements": [{}], "objectives": [{}]}})",
      fmt::gmtime(static_cast<time_t>(run.started)), json_object(run.params), ok ? time : "",
      ok          ? "correct"
      : timed_out ? "timeout"
                  : "runtime",
      ok, measurements, names);
}

}  // namespace

Imported read_t4(const Source& source, const ImportChoices& choices) {
  return T4Reader(source, choices).read();
}

std::string format_t4(const std::vector<base::Run>& runs, const std::string& metric,
                      const RunObjectives& objectives) {
  std::string text = R"({"schema_version": "1.0.0", "metadata": {"timeunit": "milliseconds"}, "results": [)";
  for (const base::Run& run : runs)
    text += (&run == runs.data() ? "\n  " : ",\n  ") + t4_result(run, json_string(metric), objectives);
  return text + "\n]}\n";
}

}  // namespace perfcast::collector
