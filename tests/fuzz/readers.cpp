#include "tests/fuzz/readers.h"

#include <mpi.h>

#include <cstdlib>
#include <fstream>

#include "base/duration.h"
#include "base/error.h"
#include "base/files.h"
#include "base/table/table.h"
#include "collector/formats/csv.h"
#include "collector/formats/formats.h"
#include "collector/output/progress_pattern.h"
#include "collector/profile/profile.h"
#include "collector/store/run_folder.h"
#include "forecast/estimate/observation.h"
#include "forecast/progress/projection.h"
#include "forecast/progress/whole_run.h"
#include "instrument/trace/format.h"
#include "scheduler/simulator/waits.h"
#include "slurm/batch_script.h"
#include "slurm/times.h"
#include "study/file/study.h"
#include "study/recipe/placeholders.h"
#include "study/space/expression.h"
#include "tests/support/sandbox.h"
#include "workloads/bsp_density/point_file.h"
#include "workloads/cgc_svm/model_file.h"
#include "workloads/libsvm/samples.h"
#include "workloads/pagerank/edge_list.h"
#include "workloads/paramserver/learners/ratings.h"
#include "workloads/splz/dimacs.h"

namespace perfcast::tests {
namespace {

namespace fs = std::filesystem;

void ignore(const std::string& /*warning*/) {}

void read_and_write_table(const fs::path& file) {
  const base::Table table = base::read_table(file);
  const fs::path copy = file.parent_path() / "copy.csv";
  std::ofstream(copy) << base::format_csv(table);
  base::read_table(copy);
  collector::runs_in(table, "time");
}

void read_duration(const fs::path& file) {
  const double seconds = base::parse_duration(base::read_file(file));
  base::format_duration(seconds);
  slurm::format_limit(seconds);
}

void read_expression(const fs::path& file) {
  study::Expression(base::read_file(file)).holds([](const std::string& name) -> study::Expression::Value {
    if (name == "layout") return "rows";
    return static_cast<double>(name.size()) - 1;
  });
}

void read_shell_line(const fs::path& file) {
  study::fill_line(base::read_file(file), {{"n", "4"}, {"text", "it's \"$HOME\""}});
}

void read_sbatch_options(const fs::path& file) {
  const slurm::SbatchOptions options =
      slurm::plain_job_options({base::read_file(file)}).filled([](const std::string& text) {
        return study::fill_text(text, {{"n", "4"}});
      });
  options.words_that_matter();
  options.time_limit();
}

void read_batch_script(const fs::path& file) {
  slurm::is_batch_script(file);
  slurm::read_batch_script(file).options.words();
}

void read_study_file(const fs::path& file) {
  const study::Study read = study::read_study(file, {}, ignore);
  study::Random random(1);
  for (const study::Point& point : read.problem.space.sample(2, random))
    study::steps_of(read.recipe, read.problem.space.params_of(point), study::any_trial_folder);
}

void read_and_export_runs(const fs::path& file) {
  const std::vector<base::Run> runs = collector::read_runs_file(file, "", {}, ignore).runs.unpacked();
  for (const std::string& format : collector::export_formats())
    collector::format_runs(runs, format, "time", ignore);
}

void read_job_output(const fs::path& file) {
  collector::ProgressScanner scanner({R"(step (\S+)/(\S+))", {}}, [](const collector::ProgressMatch&) {});
  const std::string bytes = base::read_file(file);
  scanner.scan(bytes.substr(0, bytes.size() / 2), 1);
  scanner.scan(bytes.substr(bytes.size() / 2), 2);
  scanner.end_line();
}

void read_and_replay_jobs(const fs::path& file) {
  const scheduler::Workload workload = scheduler::make_workload(scheduler::read_job_log(file));
  scheduler::logged_waits(workload);
  scheduler::simulate(workload, scheduler::easy_plus_plus);
}

void read_run_json(const fs::path& file) {
  fs::rename(file, file.parent_path() / "run.json");
  collector::read_run_file(file.parent_path());
}

// A changed record would only fail its checksum, so each is given the right one.
std::string sealed_trace(std::string bytes) {
  constexpr size_t word = sizeof(uint32_t);
  uint32_t size = 0;
  for (size_t at = sizeof trace::magic + word; at + 2 * word <= bytes.size(); at += 2 * word + size) {
    bytes.copy(reinterpret_cast<char*>(&size), word, at);
    if (size > bytes.size() - at - 2 * word) break;
    const uint32_t checksum = trace::checksum(bytes.data() + at + 2 * word, size);
    bytes.replace(at + word, word, reinterpret_cast<const char*>(&checksum), word);
  }
  return bytes;
}

void read_and_follow_trace(const fs::path& file) {
  const std::string bytes = sealed_trace(base::read_file(file));
  std::ofstream(file.parent_path() / "0.node.1.1.trace") << bytes;
  collector::read_profile(file.parent_path(), {}, true);
  collector::Timeline timeline;
  collector::add_trace(timeline, bytes);
  if (timeline.traces.empty()) throw base::Error("it is no trace");
  timeline.launched = timeline.traces.front().started;
  for (const std::string& phase : forecast::find_main_phases(timeline))
    forecast::observe(timeline, phase, true);
  forecast::find_anchor(timeline);
  forecast::project(timeline, 1, {}, 0.9);
}

// The workloads' readers are collective.
void start_one_rank() {
  int started = 0;
  MPI_Initialized(&started);
  if (started) return;
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
  // Singletons that share a folder remove it from under each other.
  const auto own_folder =
      std::filesystem::temp_directory_path() / ("perfcast-mpi-" + std::to_string(getpid()));
  setenv("OMPI_MCA_orte_top_session_dir", own_folder.c_str(), 1);
  MPI_Init(nullptr, nullptr);
  std::atexit([] { MPI_Finalize(); });
}

template <auto read>
void read_on_one_rank(const fs::path& file) {
  start_one_rank();
  read(file);
}

}  // namespace

const std::map<std::string, Reader>& readers() {
  static const std::map<std::string, Reader> all = {
      {"table", read_and_write_table},
      {"duration", read_duration},
      {"expression", read_expression},
      {"shell_line", read_shell_line},
      {"sbatch", read_sbatch_options},
      {"batch_script", read_batch_script},
      {"study", read_study_file},
      {"runs", read_and_export_runs},
      {"job_output", read_job_output},
      {"job_log", read_and_replay_jobs},
      {"run_json", read_run_json},
      {"trace", read_and_follow_trace},
      {"roads", [](const fs::path& file) { workloads::splz::read_roads(file); }},
      {"coordinates", [](const fs::path& file) { workloads::splz::read_coordinates(file, 3); }},
      {"edge_list", read_on_one_rank<workloads::read_edge_list>},
      {"points", [](const fs::path& file) { workloads::bsp::read_points(file, "", ignore); }},
      {"svm_model", read_on_one_rank<workloads::svm::read_model>},
      {"libsvm", read_on_one_rank<workloads::read_training_set>},
      {"ratings", read_on_one_rank<workloads::paramserver::read_ratings>},
  };
  return all;
}

bool accepts(Reader reader, std::string_view bytes) {
  static const Sandbox box;
  const fs::path file = box.folder() / "input";
  std::ofstream(file) << bytes;
  try {
    reader(file);
    return true;
  } catch (const base::Error&) {
    return false;
  }
}

}  // namespace perfcast::tests
