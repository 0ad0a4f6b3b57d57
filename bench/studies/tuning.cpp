// Replays the tuner on tables of measured times, and prints Markdown tables. A score is the table's best time
// over the true time of the best configuration found.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <sstream>

#include "base/error.h"
#include "base/number.h"
#include "study/runners/table.h"
#include "tuner/statistics.h"
#include "tuner/tuning.h"

namespace {

using namespace perfcast;
using study::Point;
using tuner::mean_of;

constexpr const char* usage = R"(usage: bench_tuning FOLDER EXPERIMENT [NAME=VALUE]...
  FOLDER        holds tables named SPACE.csv.xz
  EXPERIMENT    scores, stopping, noise, transfer or small
  seeds=30 first=1001 runs=200 strategy=blend noise=0
  spaces=A,B    for transfer, SOURCE:TARGET,...
  per_source=5  for transfer, the seeds that share a source model
  reversed=1    for transfer, a source that has the order backwards
)";
constexpr const char* six_spaces =
    "convolution-a100,convolution-mi250x,dedispersion-mi250x,gemm-rtx2080ti,gemm-rtx3090,hsmgp-juqueen";
constexpr const char* six_pairs =
    "convolution-a4000:convolution-a100,convolution-a100:convolution-mi250x,convolution-mi250x:convolution-"
    "w6600,"
    "dedispersion-a100:dedispersion-mi250x,gemm-rtxtitan:gemm-rtx2080ti,gemm-rtx2080ti:gemm-rtx3090";
constexpr size_t first_budget = 25;  // the others are its doubles
constexpr double near_the_best = 1.05;
constexpr std::array<size_t, 3> small_sizes{20, 50, 100};
constexpr size_t source_rows = 1000;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

struct Settings {
  std::string folder;
  std::map<std::string, std::string> values;

  double number(const std::string& name) const { return base::parse_number(values.at(name)).value(); }
  size_t count(const std::string& name) const { return static_cast<size_t>(number(name)); }
  std::vector<uint64_t> seeds() const {
    std::vector<uint64_t> all(count("seeds"));
    std::iota(all.begin(), all.end(), count("first"));
    return all;
  }
  tuner::SearchOptions options(uint64_t seed) const {
    return {.method = tuner::method_named(values.at("strategy")), .seed = seed, .noisy = number("noise") > 0};
  }
};

struct Landscape {
  study::Measurements measurements;
  double best = HUGE_VAL;

  Landscape(const Settings& settings, const std::string& name)
      : Landscape(
            study::measurements_in(base::read_table(fmt::format("{}/{}.csv.xz", settings.folder, name)))) {}
  explicit Landscape(study::Measurements all) : measurements(std::move(all)) {
    for (const auto& [point, rows] : measurements.rows) best = std::min(best, seconds_of(point));
  }
  double seconds_of(const Point& point) const {
    return measurements.rows.at(point).front().seconds.value_or(HUGE_VAL);
  }
  double score_of(const study::Trial& trial) const { return trial.ok() ? best / seconds_of(trial.point) : 0; }
};

// Searches until a trial has that score, as later ones could change no figure.
study::History search_until(double score, const Landscape& landscape, const tuner::SearchOptions& options,
                            const Settings& settings) {
  study::TableRunner runner(landscape.measurements,
                            {.noise = settings.number("noise"), .seed = options.seed});
  study::Loop loop(landscape.measurements.problem, runner);
  struct Until : tuner::Search {
    using Search::Search;
    std::function<bool(const study::Trial&)> is_enough;
    std::optional<study::Request> ask(const study::History& history) override {
      return !history.trials().empty() && is_enough(history.trials().back()) ? std::nullopt
                                                                             : Search::ask(history);
    }
  } search(landscape.measurements.problem.space, options);
  search.is_enough = [&](const study::Trial& trial) { return landscape.score_of(trial) >= score; };
  loop.run(search, {.runs = settings.count("runs")});
  return loop.history();
}

void add_scores(std::vector<double>& figures, const Landscape& landscape, const tuner::SearchOptions& options,
                const Settings& settings) {
  const study::History history = search_until(1, landscape, options, settings);
  for (size_t budget = first_budget; budget <= settings.count("runs"); budget *= 2) {
    double score = 0;
    for (size_t i = 0; i < std::min(budget, history.trials().size()); ++i)
      score = std::max(score, landscape.score_of(history.trials()[i]));
    figures.push_back(score);
  }
}

// Each experiment gives, for one space, a row of figures for each seed.
using Figures = std::vector<std::vector<double>>;

Figures scores(const Settings& settings, const std::string& name) {
  const Landscape landscape(settings, name);
  Figures figures;
  for (const uint64_t seed : settings.seeds())
    add_scores(figures.emplace_back(), landscape, settings.options(seed), settings);
  return figures;
}

Figures stopping(const Settings& settings, const std::string& name) {
  const Landscape landscape(settings, name);
  Figures figures;
  for (const uint64_t seed : settings.seeds()) {
    std::vector<double>& row = figures.emplace_back();
    for (const bool stop_slow : {false, true}) {
      tuner::SearchOptions options = settings.options(seed);
      options.stop_slow = stop_slow;
      const study::History history = search_until(1 / near_the_best, landscape, options, settings);
      row.insert(row.end(),
                 {history.spent_seconds() / landscape.best, static_cast<double>(history.trials().size()),
                  landscape.score_of(history.trials().back()) >= 1 / near_the_best ? 1.0 : 0.0});
    }
  }
  return figures;
}

Figures noise(const Settings& settings, const std::string& name) {
  const Landscape landscape(settings, name);
  const study::Problem& problem = landscape.measurements.problem;
  Settings quiet = settings;
  quiet.values["noise"] = "0";
  Figures figures;
  for (const uint64_t seed : settings.seeds()) {
    const study::History exact = search_until(1, landscape, quiet.options(seed), quiet);
    study::TableRunner runner(landscape.measurements, {.noise = settings.number("noise"), .seed = seed});
    study::Loop loop(problem, runner);
    const study::Budget budget{.runs = settings.count("runs")};
    double unchecked = 0;
    const tuner::Finding finding = tuner::tune(problem, loop.history(), budget, settings.options(seed),
                                               [&](auto& strategy, tuner::Stage stage) {
                                                 loop.run(strategy, budget);
                                                 if (stage == tuner::Stage::search)
                                                   unchecked = landscape.score_of(*loop.history().best());
                                               });
    double seen = 0;
    for (const study::Trial& trial : loop.history().trials())
      seen = std::max(seen, landscape.score_of(trial));
    const double without = landscape.score_of(*exact.best());
    const double named = landscape.score_of(*finding.winner);
    figures.push_back({without, seen, unchecked, named, without - named, static_cast<double>(finding.runs)});
  }
  return figures;
}

// Drops random values of random parameters until at most that many rows are left, and at least half as many.
study::Measurements sub_grid(const Landscape& whole, size_t most, study::Random& random) {
  const study::Space& space = whole.measurements.problem.space;
  std::vector<Point> points;
  while (points.size() < most / 2) {
    points = space.points();
    while (points.size() > most) {
      const size_t parameter = random() % space.parameters().size();
      const double dropped = points[random() % points.size()][parameter];
      const auto has_it = [&](const Point& point) { return point[parameter] == dropped; };
      if (!std::ranges::all_of(points, has_it)) std::erase_if(points, has_it);
    }
    if (std::ranges::all_of(points, [&](const Point& point) { return whole.seconds_of(point) == HUGE_VAL; }))
      points.clear();
  }
  std::vector<std::string> names;
  for (const study::Parameter& parameter : space.parameters()) names.push_back(parameter.name());
  std::vector<base::Params> rows(points.size());
  std::ranges::transform(points, rows.begin(), [&](const Point& point) { return space.params_of(point); });
  study::Measurements part{{study::Space(names, rows)}};
  for (size_t i = 0; i < rows.size(); ++i)
    part.rows[*part.problem.space.point_of(rows[i])] = whole.measurements.rows.at(points[i]);
  return part;
}

// The runs until one is near the best of a sub-grid, which is another for each seed.
Figures small(const Settings& settings, const std::string& name) {
  const Landscape whole(settings, name);
  Figures figures;
  for (const uint64_t seed : settings.seeds()) {
    study::Random random(seed);
    std::vector<double>& row = figures.emplace_back();
    for (const size_t most : small_sizes) {
      const Landscape part(sub_grid(whole, most, random));
      row.push_back(static_cast<double>(
          search_until(1 / near_the_best, part, settings.options(seed), settings).trials().size()));
    }
  }
  return figures;
}

models::Model model_of(const Landscape& source, uint64_t seed, bool reversed) {
  const study::Space& space = source.measurements.problem.space;
  study::Random random(seed);
  std::vector<models::Example> examples;
  for (const Point& point : space.sample(source_rows, random)) {
    if (source.seconds_of(point) == HUGE_VAL) continue;
    models::Example& example = examples.emplace_back();
    example.seconds = source.seconds_of(point);
    for (const auto& [name, text] : space.params_of(point)) {
      const std::optional<double> number = base::parse_number(text);
      example.question.inputs[name] = number ? models::Value(*number) : models::Value(text);
    }
    if (reversed) example.seconds = 1 / example.seconds;
  }
  return {"source", "", models::ParameterModel{models::Regression::fit(examples, {.seed = seed})}};
}

Figures transfer(const Settings& settings, const std::string& pair) {
  const std::vector<std::string> names = split(pair, ':');
  const Landscape source(settings, names.at(0));
  const Landscape target(settings, names.at(1));
  std::optional<tuner::Prior> prior;
  Figures figures;
  for (const uint64_t seed : settings.seeds()) {
    if (figures.size() % settings.count("per_source") == 0)
      prior.emplace(model_of(source, seed, settings.count("reversed") > 0),
                    target.measurements.problem.space);
    tuner::SearchOptions options = settings.options(seed);
    add_scores(figures.emplace_back(), target, options, settings);
    options.prior = &*prior;
    add_scores(figures.back(), target, options, settings);
  }
  return figures;
}

std::vector<std::string> budget_names(const Settings& settings, const char* prefix) {
  std::vector<std::string> names;
  for (size_t budget = first_budget; budget <= settings.count("runs"); budget *= 2)
    names.push_back(fmt::format("{}{} runs", prefix, budget));
  return names;
}

// The means of each space, their mean, and its standard error.
void report(const Settings& settings, Figures (*experiment)(const Settings&, const std::string&),
            const std::vector<std::string>& columns) {
  fmt::print("| space | {} |\n| --- |{}\n", fmt::join(columns, " | "),
             fmt::join(std::vector<std::string>(columns.size(), " ---: |"), ""));
  const std::vector<std::string> spaces = split(settings.values.at("spaces"), ',');
  std::vector<double> overall(columns.size());
  std::vector<double> errors(columns.size());
  for (const std::string& space : spaces) {
    const Figures figures = experiment(settings, space);
    const auto samples = static_cast<double>(figures.size() * spaces.size());
    std::vector<double> means;
    for (size_t column = 0; column < columns.size(); ++column) {
      std::vector<double> values;
      for (const std::vector<double>& row : figures) values.push_back(row[column]);
      overall[column] += means.emplace_back(mean_of(values)) / static_cast<double>(spaces.size());
      errors[column] = std::hypot(errors[column], std::sqrt(tuner::scatter_of(values)) / samples);
    }
    fmt::print("| {} | {:.3f} |\n", space, fmt::join(means, " | "));
    std::fflush(stdout);
  }
  fmt::print("| mean | {:.3f} |\n| its standard error | {:.3f} |\n", fmt::join(overall, " | "),
             fmt::join(errors, " | "));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw base::BadInput(usage);
  const std::string experiment = argv[2];
  Settings settings{argv[1],
                    {{"seeds", "30"},
                     {"first", "1001"},
                     {"runs", "200"},
                     {"strategy", "blend"},
                     {"reversed", "0"},
                     {"per_source", "5"},
                     {"noise", experiment == "noise" ? "0.1" : "0"},
                     {"spaces", experiment == "transfer" ? six_pairs : six_spaces}}};
  for (int i = 3; i < argc; ++i) {
    const std::vector<std::string> parts = split(argv[i], '=');
    if (parts.size() != 2 || !settings.values.contains(parts[0])) throw base::BadInput(usage);
    settings.values[parts[0]] = parts[1];
  }
  if (experiment == "scores") {
    report(settings, scores, budget_names(settings, ""));
  } else if (experiment == "stopping") {
    report(settings, stopping,
           {"time, in best runs", "runs", "arrived", "stopping: time", "runs", "arrived"});
  } else if (experiment == "noise") {
    report(settings, noise,
           {"without noise", "best that ran", "before the check", "named", "fall", "runs of the check"});
  } else if (experiment == "small") {
    std::vector<std::string> columns;
    columns.reserve(small_sizes.size());
    for (const size_t most : small_sizes) columns.push_back(fmt::format("{} to {} rows", most / 2, most));
    report(settings, small, columns);
  } else if (experiment == "transfer") {
    std::vector<std::string> columns = budget_names(settings, "alone, ");
    std::ranges::copy(budget_names(settings, "with it, "), std::back_inserter(columns));
    report(settings, transfer, columns);
  } else {
    throw base::BadInput(usage);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
