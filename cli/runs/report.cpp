#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/statistics.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "forecast/parameters/parameters.h"
#include "forecast/progress/input_names.h"
#include "forecast/progress/observation.h"
#include "forecast/shelf/model_shelf.h"
#include "forecast/training/labels.h"
#include "forecast/training/probe_examples.h"
#include "report/app_page.h"
#include "report/html.h"
#include "tuner/importance.h"

namespace perfcast::cli {
namespace {

// Reading a run's profile or its traces takes milliseconds, so only so many are read, spread over all runs.
constexpr size_t most_read_runs = 100;
// The run that is looked at closely is the longest of so many latest: it is of today's build, and no toy.
constexpr size_t close_up_candidates = 20;
// How the title of report/page.html ends, in every release.
constexpr const char* page_mark = " · Perfcast</title>";

report::Evidence parameter_evidence(std::vector<base::Run> runs, uint64_t seed) {
  forecast::drop_labels(runs);
  report::Evidence evidence{.options = {.seed = seed}};
  for (size_t index = 0; index < runs.size(); ++index) {
    const base::Run& run = runs[index];
    if (!forecast::has_a_time(run) || run.params.empty()) continue;
    evidence.examples.push_back(forecast::example_of(run));
    evidence.runs.push_back(index);
  }
  return evidence;
}

report::Evidence probe_evidence(const report::App& app, const forecast::TrainingRuns& traced, uint64_t seed,
                                const models::ProbeModel* stored) {
  // With a stored model, the runs are seen at its main loop. What `train` would warn of is no news here.
  auto seen = forecast::probe_examples(traced, seed, [](const std::string&) {}, stored);
  if (!seen) return {};
  report::Evidence evidence{.examples = std::move(seen->examples), .options = seen->options};
  for (const std::string& id : seen->run_ids)
    evidence.runs.push_back(std::ranges::find(app.runs, id, &base::Run::id) - app.runs.begin());
  for (const std::string& input : evidence.options.preferred) {
    const std::string place = forecast::place_of(&seen->model, input);
    evidence.names[input] = {forecast::describe_input(input, place), place};
    if (forecast::is_timing(input) || (place.empty() && input != forecast::ranks_input))
      evidence.symptoms.insert(input);
  }
  if (stored && stored->point.main_loop == seen->model.point.main_loop) evidence.stored = stored->regression;
  return evidence;
}

std::map<std::string, double> parameter_shares(const study::Space& space, const study::History& history) {
  std::map<std::string, double> shares;
  for (const auto& [parameter, share] : tuner::importances(space, history)) shares[parameter] = share;
  return shares;
}

class Report : public Command {
 public:
  void declare(Flags& flags) override {
    flags.required("APP", name_, "The app to report on");
    flags.output("-o,--out", out_, "The HTML file to write [report.html]", page_mark);
    flags.text("--run", "RUN", close_up_,
               "List this run's loops, calls and kernels [the longest of the latest 20]");
    flags.seed(seed_);
    flags.machine(machine_);
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    report::require_charts();
    report::App app{.name = name_, .weigh = parameter_shares};
    const forecast::TrainingRuns traced = read_store(app);
    app.studies = study::read_records(store_, name_, warn);
    const std::optional<models::Model> model = stored_model(app.machine);
    app.by_parameters = parameter_evidence(app.runs, seed_);
    app.by_probe = probe_evidence(app, traced, seed_, model && model->by_probe ? &*model->by_probe : nullptr);
    if (model) {
      if (model->by_parameters) app.by_parameters.stored = model->by_parameters->regression;
      const auto last = std::ranges::find(app.runs, model->last_run, &base::Run::id);
      if (last != app.runs.end()) app.first_untrained = last - app.runs.begin() + 1;
    }
    const report::Page page = report::app_page(app);
    const std::string html = report::html_of(page);
    base::write_file(*out_, html);
    print(app, page, html.size());
    return 0;
  }

 private:
  forecast::TrainingRuns read_store(report::App& app) const {
    const collector::Store store(store_, warn);
    app.machine = store.machine_of(name_, machine_);
    const std::map<std::string, int> ranks = store.ranks({name_, app.machine});
    std::vector<size_t> recorded;
    std::vector<base::Run> runs = store.runs({name_});
    study::drop_outdated(runs, store_, name_);
    for (base::Run& run : runs) {
      if (run.machine == app.machine) {
        if (!run.command.empty() && forecast::has_a_time(run)) recorded.push_back(app.runs.size());
        app.ranks.push_back(ranks.at(run.id));
      }
      (run.machine == app.machine ? app.runs : app.elsewhere).push_back(std::move(run));
    }
    std::vector<base::Run> sample;
    for (const size_t index : base::evenly_chosen(recorded, most_read_runs)) {
      const base::Run& run = sample.emplace_back(app.runs[index]);
      if (run.status == base::Status::ok) app.sample.push_back({index, store.profile(run)});
    }
    if (const auto index = close_up_run(store, app)) app.close_up = {*index, store.profile(app.runs[*index])};
    return forecast::gather_runs(store, name_, app.machine, std::move(sample));
  }

  std::optional<size_t> close_up_run(const collector::Store& store, const report::App& app) const {
    if (close_up_) {
      const auto named = std::ranges::find(app.runs, store.find(*close_up_).id, &base::Run::id);
      if (named != app.runs.end()) return named - app.runs.begin();
      throw base::BadInput(fmt::format("run {} is not one of {} on {}", *close_up_, name_, app.machine),
                           "list them with: perfcast runs " + name_);
    }
    std::vector<size_t> latest;
    for (size_t index = app.runs.size(); index-- > 0 && latest.size() < close_up_candidates;) {
      if (app.ranks[index] > 0) latest.push_back(index);
    }
    if (latest.empty()) return std::nullopt;
    return std::ranges::max(latest, {}, [&](size_t index) {
      return std::pair(app.runs[index].status == base::Status::ok, app.runs[index].seconds);
    });
  }

  std::optional<models::Model> stored_model(const std::string& machine) const {
    const std::filesystem::path path = forecast::shelf_path(store_, name_, machine);
    if (!std::filesystem::exists(path)) return std::nullopt;
    try {
      return models::load_model(path);
    } catch (const base::Error& fault) {
      warn(fmt::format("the report does without the stored model: {}", fault.what()));
      return std::nullopt;
    }
  }

  void print(const report::App& app, const report::Page& page, size_t bytes) const {
    // The page itself may have gone there.
    if (*out_ == "/dev/stdout") return;
    nlohmann::json sections = nlohmann::json::array();
    for (const report::Section& section : page.sections) {
      if (section.figures.empty()) continue;
      const std::string finding(base::trimmed(section.finding));
      sections.push_back({{"id", section.id}, {"title", section.title}, {"finding", finding}});
    }
    if (json_) {
      return print_json({{"app", app.name},
                         {"machine", app.machine},
                         {"runs", app.runs.size()},
                         {"file", *out_},
                         {"bytes", bytes},
                         {"sections", sections}});
    }
    fmt::print("Wrote {} ({}): {}, {}.\nOpen it in a browser, or mail it; it needs no other file.\n",
               printable(*out_), bytes_text(static_cast<double>(bytes)), printable(page.title),
               printable(page.subtitle));
  }

  std::string name_;
  std::optional<std::string> out_ = "report.html";
  std::optional<std::string> close_up_;
  std::optional<std::string> machine_;
  std::filesystem::path store_;
  uint64_t seed_ = 0;
  bool json_ = false;
};

}  // namespace

constinit const Subcommand report_command = {"report",
                                             "Draw an app's runs, model and studies in one HTML file",
                                             "perfcast report lulesh -o lulesh.html", make<Report>};

}  // namespace perfcast::cli
