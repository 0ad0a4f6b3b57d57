// Scaling with ranks, from runs that differ in nothing else, and with the size of the problem.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/number.h"
#include "base/statistics.h"
#include "collector/command/count_names.h"
#include "forecast/parameters/examples.h"
#include "models/regression/counts.h"
#include "report/sections.h"
#include "report/wording.h"

namespace perfcast::report {
namespace {

using base::Run;

// A size is an input whose power in the time, and whose share of its variation, are at least these.
constexpr double least_size_exponent = 0.3;
constexpr double least_size_share = 0.03;
// Without a model, it is one whose logarithm follows that of the time this closely.
constexpr double least_size_correlation = 0.8;
constexpr size_t most_sizes = 2;
constexpr size_t fewest_size_values = 3;
constexpr int curve_steps = 24;
constexpr int doublings_beyond = 2;

// What the runs are spread over: a parameter such as `ranks` or `threads`, or else the ranks that were
// recorded.
struct Workers {
  std::string name;
  std::vector<double> counts;  // for each run; 0 where it is unknown or the run did not succeed
  std::set<double> distinct;
  bool recorded = false;
};

Workers find_workers(const AppData& app) {
  const auto gather = [&](const std::string& name, bool recorded) {
    Workers workers{.name = name, .recorded = recorded};
    for (size_t index = 0; index < app.runs.size(); ++index) {
      const Run& run = app.runs[index];
      const auto given = run.params.find(name);
      const double count = recorded                    ? app.ranks[index]
                           : given == run.params.end() ? 0
                                                       : base::parse_number(given->second).value_or(0);
      workers.counts.push_back(run.status == base::Status::ok && run.seconds > 0.0 ? std::max(count, 0.0)
                                                                                   : 0);
      if (workers.counts.back() > 0) workers.distinct.insert(count);
    }
    return workers;
  };
  for (const std::string& name : collector::usual_counts(base::parameter_names(app.runs))) {
    if (Workers workers = gather(name, false); workers.distinct.size() > 1) return workers;
  }
  return gather("ranks", true);
}

// The parameters that hold the count, whatever their name, and those such as `nodes` that go with it.
std::set<std::string> counting_parameters(const AppData& app, const Workers& workers) {
  if (!workers.recorded) {
    std::set<std::string> names = {workers.name};
    const std::vector<std::string> counts = collector::usual_counts(base::parameter_names(app.runs));
    for (const models::CountAxis& axis : models::find_axes(app.by_parameters.examples, counts)) {
      for (const models::Companion& companion : axis.companions) {
        if (axis.input == workers.name && std::ranges::count(counts, companion.input) > 0)
          names.insert(companion.input);
      }
    }
    return names;
  }
  std::set<std::string> names = base::parameter_names(app.runs);
  for (size_t index = 0; index < app.runs.size(); ++index) {
    for (const auto& [name, value] : app.runs[index].params) {
      if (workers.counts[index] > 0 && base::parse_number(value) != workers.counts[index]) names.erase(name);
    }
  }
  return names;
}

// All that says what the run did, but for its count.
base::Params problem_of(const Run& run, double count, const std::set<std::string>& counting) {
  base::Params problem = run.params;
  std::erase_if(problem, [&](const auto& param) { return counting.contains(param.first); });
  if (!run.params.empty()) return problem;
  std::vector<std::string> words = run.command;
  const std::string digits = fmt::to_string(count);
  const auto launcher_word = std::ranges::find_if(words, [&](const std::string& word) {
    return word == digits || word == "-n" + digits || word == "--ntasks=" + digits;
  });
  if (launcher_word != words.end())
    launcher_word->replace(launcher_word->size() - digits.size(), digits.size(), "N");
  return {{"", fmt::to_string(fmt::join(words, " "))}};
}

struct RunLadder {
  base::Params problem;
  std::map<double, std::vector<double>> seconds;  // by count
};

// The problems that ran with most counts, the longest first.
std::vector<RunLadder> find_ladders(const AppData& app, const Workers& workers) {
  const std::set<std::string> counting = counting_parameters(app, workers);
  std::map<base::Params, RunLadder> by_problem;
  for (size_t index = 0; index < app.runs.size(); ++index) {
    const double count = workers.counts[index];
    if (count > 0)
      by_problem[problem_of(app.runs[index], count, counting)].seconds[count].push_back(
          *app.runs[index].seconds);
  }
  std::vector<RunLadder> ladders;
  for (auto& [problem, ladder] : by_problem) {
    if (ladder.seconds.size() > 1) ladders.push_back({problem, std::move(ladder.seconds)});
  }
  std::ranges::stable_sort(ladders, std::greater(), [](const RunLadder& ladder) {
    return std::pair(ladder.seconds.size(), ladder.seconds.begin()->second.front());
  });
  ladders.resize(std::min(ladders.size(), plain_colours));
  return ladders;
}

// By what sets it apart from the others.
std::string ladder_name(const RunLadder& ladder, const std::vector<RunLadder>& all) {
  if (ladder.problem.contains("")) return clipped(ladder.problem.at(""));
  base::Params apart = ladder.problem;
  std::erase_if(apart, [&](const auto& param) {
    return all.size() > 1 && std::ranges::all_of(all, [&](const RunLadder& other) {
             return other.problem.contains(param.first) && other.problem.at(param.first) == param.second;
           });
  });
  return apart.empty() ? "measured" : settings_text(apart);
}

std::vector<PlotSeries> ladder_series(const std::vector<RunLadder>& ladders) {
  std::vector<PlotSeries> all;
  for (const RunLadder& ladder : ladders) {
    PlotSeries series{ladder_name(ladder, ladders), Mark::line, static_cast<Colour>(all.size())};
    for (const auto& [count, seconds] : ladder.seconds) {
      const auto [least, most] = std::ranges::minmax(seconds);
      series.points.push_back({count, base::median(seconds),
                               fmt::format("{}: {}", tally(seconds.size(), "run"), ladder_name(ladder, {})),
                               least < most ? least : NAN, most});
    }
    all.push_back(std::move(series));
  }
  return all;
}

// The model's time for the run of median length, as one input takes these values.
PlotSeries modelled_series(const Dataset& dataset, const models::Regression& regression,
                           const std::string& input, const std::vector<double>& values) {
  std::vector<const models::Example*> sorted;
  sorted.reserve(dataset.examples.size());
  for (const models::Example& example : dataset.examples) sorted.push_back(&example);
  std::ranges::sort(sorted, {}, &models::Example::seconds);
  std::vector<models::Question> questions(values.size(), sorted[sorted.size() / 2]->question);
  for (size_t index = 0; index < values.size(); ++index) questions[index].inputs[input] = values[index];
  PlotSeries series{"the model, for a typical run", Mark::curve, Colour::grey};
  try {
    for (const models::Prediction& said : regression.predict(questions, models::judged_confidence))
      series.points.push_back({values[series.points.size()], said.seconds, "modelled", said.low, said.high});
  } catch (const base::BadInput&) {
    return series;  // That run has a word which the model's runs lacked.
  }
  return series;
}

// What `predict` says of the ladder's problem beyond the largest count of any run.
PlotSeries series_beyond(const AppData& app, const Workers& workers, const RunLadder& ladder,
                         const std::optional<Validation>& validated) {
  PlotSeries series{"the model, beyond the runs", Mark::dots, Colour::grey};
  const std::vector<models::Example>& examples = app.by_parameters.examples;
  const std::vector<std::string> counts = collector::usual_counts(base::parameter_names(app.runs));
  std::optional<models::Regression> model = app.by_parameters.stored;
  if (!model && validated) model = models::with_scaling(validated->regression, examples, counts);
  if (!model && models::form_a_ladder(examples, counts)) model = models::fit_ladder(examples, counts);
  if (!model || workers.recorded || std::ranges::count(models::scaled_inputs(*model), workers.name) == 0)
    return series;
  models::Question question{forecast::inputs_from(ladder.problem)};
  for (int doubling = 1; doubling <= doublings_beyond; ++doubling) {
    const double count = std::ldexp(*workers.distinct.rbegin(), doubling);
    question.inputs[workers.name] = count;
    try {
      const models::Prediction said = model->predict({question}, models::judged_confidence).front();
      series.points.push_back(
          {count, said.seconds, "modelled: " + ladder_name(ladder, {}), said.low, said.high});
    } catch (const base::BadInput&) {
      break;  // The problem has a word which the model's runs lacked.
    }
  }
  return series;
}

void add_workers(Section& section, const std::string& name, std::vector<PlotSeries> times, bool measured,
                 const PlotSeries& beyond = {}) {
  std::vector<PlotSeries> efficiencies = times;
  for (PlotSeries& series : efficiencies) {
    const double work = series.points.front().x * series.points.front().y;
    for (PlotPoint& point : series.points) point = {point.x, work / (point.x * point.y), point.note};
  }
  const PlotPoint first = times.front().points.front();
  const PlotPoint last = times.front().points.back();
  const double efficiency = efficiencies.front().points.back().y;
  section.finding =
      fmt::format("As {} goes from {} to {}, {} from {} to {}, an efficiency of {}. ", name, first.x, last.x,
                  measured ? "one problem's time goes" : "the model takes a typical run", time_text(first.y),
                  time_text(last.y), share_text(efficiency));
  PlotSeries ideal{"ideal", Mark::guide, Colour::grey};
  for (int step = 0; step <= curve_steps; ++step) {
    const double count = first.x * std::pow(last.x / first.x, static_cast<double>(step) / curve_steps);
    ideal.points.push_back({count, first.y * first.x / count});
  }
  const bool goes_beyond = !beyond.points.empty();
  if (goes_beyond) times.push_back(beyond);
  times.push_back(ideal);
  efficiencies.push_back({"ideal", Mark::guide, Colour::grey, {{first.x, 1}, {last.x, 1}}});
  const PlotAxis counts{name, Unit::number, true};
  section.figures.push_back(
      {"Time by " + name,
       measured ? "Each line joins runs that differ in nothing else: their median, with bars from the least "
                  "to the most." +
                      std::string(goes_beyond ? " The model's bars are 90% intervals." : "")
                : "No two runs differ in this alone, so the line is the model's, with its 90% intervals.",
       Plot{counts, {"time", Unit::seconds, true}, times, measured ? "range" : "90% interval"}});
  section.figures.push_back(
      {"Efficiency by " + name,
       "The speed-up over the first count, as a share of the ideal. It holds where the whole "
       "problem stays the same size.",
       Plot{counts, {"efficiency", Unit::fraction}, efficiencies}});
}

// Each successful example with a positive number for the input.
std::vector<std::pair<size_t, PlotPoint>> size_points(const AppData& app, const Dataset& dataset,
                                                      const std::string& input) {
  std::vector<std::pair<size_t, PlotPoint>> points;
  for (size_t index = 0; index < dataset.examples.size(); ++index) {
    const models::Example& example = dataset.examples[index];
    const auto found = example.question.inputs.find(input);
    const double* size =
        found == example.question.inputs.end() ? nullptr : std::get_if<double>(&found->second);
    if (size && *size > 0 && example.seconds > 0 && !example.lower_bound)
      points.emplace_back(dataset.runs[index],
                          PlotPoint{*size, example.seconds, run_text(app.runs[dataset.runs[index]])});
  }
  return points;
}

double log_correlation(const std::vector<std::pair<size_t, PlotPoint>>& points) {
  double x = 0, y = 0, xx = 0, yy = 0, xy = 0;
  for (const auto& [run, point] : points) {
    x += std::log(point.x);
    y += std::log(point.y);
    xx += std::pow(std::log(point.x), 2);
    yy += std::pow(std::log(point.y), 2);
    xy += std::log(point.x) * std::log(point.y);
  }
  const auto count = static_cast<double>(points.size());
  return (count * xy - x * y) / std::sqrt((count * xx - x * x) * (count * yy - y * y));
}

std::vector<models::Driver> find_sizes(const AppData& app, const Dataset& dataset,
                                       const std::optional<Validation>& model) {
  std::vector<models::Driver> sizes;
  if (model) {
    std::ranges::copy_if(model->regression.drivers(), std::back_inserter(sizes),
                         [](const models::Driver& driver) {
                           return driver.exponent >= least_size_exponent && driver.share >= least_size_share;
                         });
    return sizes;
  }
  for (const std::string& name : base::parameter_names(app.runs)) {
    if (log_correlation(size_points(app, dataset, name)) >= least_size_correlation)
      sizes.push_back({name, 0, NAN});
  }
  return sizes;
}

std::optional<Figure> size_figure(const AppData& app, const Dataset& dataset, const std::string& input,
                                  const Workers& workers, const std::optional<Validation>& parameter_model) {
  const bool by_count = workers.distinct.size() > 1 && workers.distinct.size() <= plain_colours;
  std::map<double, std::vector<PlotPoint>> points;
  std::set<double> values;
  for (auto& [run, point] : size_points(app, dataset, input)) {
    values.insert(point.x);
    points[by_count ? workers.counts[run] : 0].push_back(std::move(point));
  }
  if (values.size() < fewest_size_values) return std::nullopt;
  const InputName name = name_of_input(dataset, input);
  Plot plot{{name.words, Unit::number, true}, {"time", Unit::seconds, true}};
  for (auto& [count, some] : points) {
    plot.series.push_back({count > 0 ? fmt::format("{}={}", workers.name, count) : "runs", Mark::dots,
                           static_cast<Colour>(plot.series.size() % plain_colours), std::move(some)});
  }
  if (parameter_model) {
    plot.series.push_back(
        modelled_series(dataset, parameter_model->regression, input,
                        base::evenly_chosen(std::vector(values.begin(), values.end()), curve_steps)));
    for (PlotPoint& point : plot.series.back().points) point = {point.x, point.y, point.note};
  }
  return Figure{"Time by " + plot.x.title + (name.place.empty() ? "" : " at " + name.place),
                "A dot is a run. Runs of one size may differ in other ways.", plot};
}

}  // namespace

Section scaling_section(const AppData& app, const Validations& validations) {
  Section section{"scaling", "Scaling"};
  const auto& parameter_model = validations.by_parameters;
  const Workers workers = find_workers(app);
  if (const auto ladders = find_ladders(app, workers); !ladders.empty()) {
    add_workers(section, workers.name, ladder_series(ladders), true,
                series_beyond(app, workers, ladders.front(), parameter_model));
  } else if (parameter_model && !workers.recorded) {
    PlotSeries series = modelled_series(
        app.by_parameters, parameter_model->regression, workers.name,
        base::evenly_chosen(std::vector(workers.distinct.begin(), workers.distinct.end()), curve_steps));
    series.mark = Mark::line;
    series.colour = Colour::blue;
    if (!series.points.empty()) add_workers(section, workers.name, {series}, false);
  }

  const bool from_source = !parameter_model && validations.by_source;
  const Dataset& dataset = from_source ? app.by_probe : app.by_parameters;
  const size_t before = section.figures.size();
  for (const models::Driver& size :
       find_sizes(app, dataset, from_source ? validations.by_source : parameter_model)) {
    if (section.figures.size() == before + most_sizes) break;
    auto figure = size.input == workers.name
                      ? std::nullopt
                      : size_figure(app, dataset, size.input, workers, parameter_model);
    if (!figure) continue;
    if (section.figures.size() == before) {
      section.finding += fmt::format(
          "The time grows with {}{}.", std::get<Plot>(figure->content).x.title,
          std::isnan(size.exponent) ? "" : fmt::format(", in the model to the power {:.2f}", size.exponent));
    }
    section.figures.push_back(std::move(*figure));
  }
  return section;
}

}  // namespace perfcast::report
