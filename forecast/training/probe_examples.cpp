#include "forecast/training/probe_examples.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <tuple>

#include "forecast/estimate/inputs.h"
#include "forecast/estimate/observation.h"
#include "forecast/parameters/examples.h"
#include "forecast/progress/whole_run.h"
#include "forecast/training/phase_sum.h"

namespace perfcast::forecast {
namespace {

using base::Status;

// A feature may change after it was seen, or come late, in this share of the runs and still count as settled.
constexpr double unsettled_share = 0.1;
// The main loop must show its pace in this share of the runs.
constexpr double observable_share = 0.7;

struct TracedRun {
  const base::Run* run;
  const collector::Timeline* timeline;
  JobObservation observation;
};

size_t successful(const std::vector<TracedRun>& runs) {
  return std::ranges::count(runs, Status::ok, [](const TracedRun& recorded) { return recorded.run->status; });
}

// Long runs have more say, as they are more like those that will be probed.
size_t longest_stage(const std::vector<TracedRun>& runs) {
  std::map<size_t, double> votes;
  for (const TracedRun& recorded : runs)
    votes[find_longest_stage(*recorded.timeline)] += *recorded.run->seconds;
  return std::ranges::max_element(votes, {}, [](const auto& cast) { return cast.second; })->first;
}

// Each run halves its say from one choice to the next. An instrumented one's last choice is to have none.
std::vector<std::string> main_phases(const std::vector<TracedRun>& runs, bool is_instrumented) {
  std::map<std::string, double> votes;
  for (const TracedRun& recorded : runs) {
    std::vector<std::string> choices = find_main_phases(*recorded.timeline);
    if (is_instrumented) choices.emplace_back();
    double say = *recorded.run->seconds;
    for (const std::string& choice : choices) votes[choice] += (say /= 2);
  }
  std::vector<std::string> phases;
  phases.reserve(votes.size());
  for (const auto& [phase, say] : votes) phases.push_back(phase);
  std::ranges::stable_sort(phases, std::greater(), [&](const std::string& phase) { return votes.at(phase); });
  return phases;
}

// One that is late or missing in some run would keep a probe of such a run waiting.
std::string common_anchor(const std::vector<TracedRun>& runs) {
  for (const TracedRun& proposer : runs) {
    std::string anchor = find_anchor(*proposer.timeline);
    if (std::ranges::all_of(runs, [&](const TracedRun& run) { return comes_early(anchor, *run.timeline); }))
      return anchor;
  }
  return {};
}

std::vector<TracedRun> observe_all(const std::vector<TracedRun>& runs, const std::string& main_loop) {
  std::vector<TracedRun> observed;
  for (const auto& [run, timeline, unused] : runs) {
    auto observation = observe(*timeline, main_loop, true);
    const bool paced = observation && (main_loop.empty() || observation->has_pace);
    if (paced && observation->question.elapsed < *run->seconds)
      observed.push_back({run, timeline, std::move(*observation)});
  }
  return observed;
}

// This looks at when features change and never at how long runs took, so it need not be repeated in each
// fold.
void drop_unsettled(std::vector<TracedRun>& runs, const models::ProbeModel* source) {
  std::map<std::string, double> unsettled;
  for (const TracedRun& recorded : runs) {
    for (const std::string& name : recorded.observation.unsettled) ++unsettled[name];
  }
  std::map<std::string_view, double> present;
  for (const TracedRun& recorded : runs) {
    for (const auto& [name, value] : recorded.observation.question.inputs) ++present[name];
  }
  std::erase_if(unsettled,
                [&](const auto& seen) { return seen.second <= unsettled_share * present[seen.first]; });
  // The source has seen more runs, so one slow start among a few does not overrule it.
  if (source) {
    for (const models::Driver& driver : source->regression.drivers()) unsettled.erase(driver.input);
  }
  for (TracedRun& recorded : runs) {
    std::erase_if(recorded.observation.question.inputs,
                  [&](const auto& input) { return unsettled.contains(input.first); });
  }
}

// The program's timers follow the time of their own run, and its timestamps the order of the runs.
void drop_clocks(std::vector<TracedRun>& runs) {
  for (TracedRun& recorded : runs) {
    for (const trace::Trace& process : recorded.timeline->traces) {
      for (const trace::Series& series : process.series) {
        if (series.role == trace::Role::clock) recorded.observation.question.inputs.erase(series.name);
      }
    }
  }
}

// A source's regression reads the sum by its own course.
void add_phase_sums(std::vector<TracedRun>& runs, const models::ProbeModel* source,
                    models::ProbeModel& model) {
  std::vector<ObservedRun> finished;
  for (const auto& [run, timeline, observation] : runs) {
    if (run->status == Status::ok)
      finished.push_back({timeline, *run->seconds, &observation.question.inputs});
  }
  model.course = source ? source->course : common_course(finished, model.point.main_loop);
  for (TracedRun& recorded : runs) {
    if (model.course) add_phase_sum(*model.course, recorded.observation.question.inputs);
  }
}

struct Origin {
  std::string place;
  bool is_value = false;
  // Which of several inputs that move together is kept: values before counts, as they cost nothing
  // in a lean build and mean more to a reader, then the one seen first.
  std::tuple<bool, bool, double, unsigned> order;
};

std::map<std::string, Origin> find_origins(const std::vector<TracedRun>& runs) {
  std::map<std::string, Origin> origins;
  for (const TracedRun& recorded : runs) {
    for (const trace::Trace& process : recorded.timeline->traces) {
      for (const trace::Series& series : process.series) {
        if (origins.contains(series.name)) continue;
        origins[series.name] = {
            series.file.empty() ? "" : fmt::format("{}:{}", trace::source_name(series.file), series.line),
            series.kind == trace::Kind::value,
            {series.kind != trace::Kind::value, series.role != trace::Role::none,
             series.changes.front().seconds, series.line}};
      }
    }
  }
  return origins;
}

models::FitOptions fit_options(const std::vector<TracedRun>& runs,
                               const std::map<std::string, Origin>& origins, uint64_t seed) {
  std::map<std::string, decltype(Origin::order)> orders;
  for (const TracedRun& recorded : runs) {
    for (const auto& [name, value] : recorded.observation.question.inputs) {
      if (orders.contains(name)) continue;
      const auto features = ProbeInput::named(name).features();
      orders[name] = features.empty() ? decltype(Origin::order){} : origins.at(features.front()).order;
    }
  }
  models::FitOptions options{.seed = seed, .select = true};
  for (const auto& [name, order] : orders) {
    options.preferred.push_back(name);
    if (ProbeInput::named(name).is_seconds()) options.estimates.push_back(name);
  }
  std::ranges::stable_sort(options.preferred, {}, [&](const std::string& name) { return orders.at(name); });
  return options;
}

std::map<std::string, double> find_constants(const std::vector<TracedRun>& runs,
                                             const std::map<std::string, Origin>& origins) {
  std::map<std::string, double> constants;
  for (const auto& input : runs.front().observation.question.inputs) {
    const auto origin = origins.find(input.first);
    const InputKind kind = ProbeInput::named(input.first).kind;
    const bool is_given = kind == InputKind::ranks ||
                          (kind == InputKind::parameter && std::holds_alternative<double>(input.second));
    if (origin == origins.end() ? !is_given : !origin->second.is_value) continue;
    const auto has_it = [&](const TracedRun& recorded) {
      const models::Inputs& inputs = recorded.observation.question.inputs;
      return inputs.contains(input.first) && inputs.at(input.first) == input.second;
    };
    if (std::ranges::all_of(runs, has_it)) constants[input.first] = std::get<double>(input.second);
  }
  return constants;
}

// One command may read another input file each time, so repeats must also have done about the same work.
std::string repeat_key(const TracedRun& recorded) {
  double iterations = 0;
  for (const trace::Trace& process : recorded.timeline->traces) {
    for (const trace::Series& series : process.series) {
      if (series.kind == trace::Kind::loop) iterations += series.changes.back().value;
    }
  }
  return fmt::format("{:.1e} {}", iterations, fmt::join(recorded.run->command, " "));
}

std::map<std::string, std::set<uint64_t>> gather_sources(const std::vector<TracedRun>& runs,
                                                         const base::Warn& warn) {
  std::map<std::string, std::set<uint64_t>> by_name;
  std::map<std::string, uint64_t> by_path;
  std::string changed;
  for (const TracedRun& recorded : runs) {
    for (const trace::Trace& process : recorded.timeline->traces) {
      for (const auto& [path, fingerprint] : process.sources) {
        by_name[trace::source_name(path)].insert(fingerprint);
        if (by_path.try_emplace(path, fingerprint).first->second != fingerprint)
          changed = trace::source_name(path);
      }
    }
  }
  if (!changed.empty()) {
    warn(
        fmt::format("the runs come from different builds ({} changed); if the speed did too, record the new "
                    "one under another --app",
                    changed));
  }
  return by_name;
}

// At the first main phase that enough runs show. The source's comes first, as its features are counted by it.
std::vector<TracedRun> observe_at_main_phase(const std::vector<TracedRun>& runs,
                                             const models::ProbeModel* source, models::ProbeModel& model) {
  const double enough = std::max<double>(fewest_runs(source != nullptr),
                                         observable_share * static_cast<double>(successful(runs)));
  std::vector<std::string> phases = main_phases(runs, !model.sources.empty());
  if (source && source->sources.empty() == model.sources.empty())
    phases.insert(phases.begin(), source->point.main_loop);
  for (const std::string& phase : phases) {
    model.point.main_loop = phase;
    std::vector<TracedRun> observed = observe_all(runs, phase);
    if (phase.empty() || static_cast<double>(successful(observed)) >= enough) return observed;
  }
  return {};
}

ProbeExamples examples_of(std::vector<TracedRun> observed, models::ProbeModel model, uint64_t seed,
                          const models::ProbeModel* source) {
  drop_clocks(observed);
  drop_unsettled(observed, source);
  add_phase_sums(observed, source, model);
  const auto origins = find_origins(observed);
  if (model.point.main_loop.empty()) model.point.anchor = common_anchor(observed);
  model.point.uses_mpi = std::ranges::all_of(observed, [](const TracedRun& run) {
    return run.observation.question.inputs.contains(ProbeInput{InputKind::ranks}.name());
  });
  model.constants = find_constants(observed, origins);
  for (const auto& [name, origin] : origins) model.features[name] = origin.place;
  ProbeExamples seen{.options = fit_options(observed, origins, seed), .model = std::move(model)};
  for (TracedRun& recorded : observed) {
    seen.run_ids.push_back(recorded.run->id);
    seen.examples.push_back({std::move(recorded.observation.question), *recorded.run->seconds,
                             was_cut_short(*recorded.run), repeat_key(recorded)});
  }
  return seen;
}

}  // namespace

std::optional<ProbeExamples> probe_examples(const TrainingRuns& runs, uint64_t seed, const base::Warn& warn,
                                            const models::ProbeModel* source) {
  const auto has_code = [](const collector::Timeline& timeline) {
    return std::ranges::any_of(timeline.traces, trace::is_instrumented);
  };
  const bool is_instrumented = std::ranges::any_of(runs.timelines, has_code);
  std::vector<TracedRun> traced;
  for (size_t i = 0; i < runs.runs.size(); ++i) {
    if (is_instrumented ? has_code(runs.timelines[i]) : !runs.timelines[i].traces.empty())
      traced.push_back({&runs.runs[i], &runs.timelines[i]});
  }
  if (traced.empty()) return std::nullopt;
  models::ProbeModel model{.point = {.stage = longest_stage(traced)},
                           .sources = gather_sources(traced, warn)};
  std::deque<collector::Timeline> stages;
  for (TracedRun& recorded : traced)
    recorded.timeline = &stages.emplace_back(stage_of(*recorded.timeline, model.point.stage));
  std::vector<TracedRun> observed = observe_at_main_phase(traced, source, model);
  // Such runs need not give a probe's model, so nothing is said if they do not.
  if (!is_instrumented) {
    if (observed.empty()) return std::nullopt;
    for (TracedRun& recorded : observed) add_parameters(recorded.run->params, recorded.observation.question);
    return examples_of(std::move(observed), std::move(model), seed, source);
  }
  if (successful(observed) < fewest_runs(source != nullptr)) {
    warn(fmt::format("only {} successful runs are instrumented, and a probe needs {}", successful(observed),
                     fewest_runs(source != nullptr)));
    return std::nullopt;
  }
  if (observed.size() < traced.size()) {
    warn(fmt::format("{} runs were too short to show their pace, and the probe's model leaves them out",
                     traced.size() - observed.size()));
  }
  return examples_of(std::move(observed), std::move(model), seed, source);
}

}  // namespace perfcast::forecast
