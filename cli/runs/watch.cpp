#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "base/duration.h"
#include "cli/output.h"
#include "cli/runs/eta_text.h"
#include "cli/runs/stall_text.h"
#include "cli/subcommands.h"

namespace perfcast::cli {
namespace {

constexpr double shortest_refresh_seconds = 1;
// A login node and its file system are shared, so it rests this many times as long as it reads.
constexpr double rest_per_reading = 10;
constexpr size_t shortest_run_prefix = 4;
constexpr size_t unknown_screen_rows = 24;

struct Watched {
  collector::RunningJob job;
  forecast::Estimate estimate;
  std::optional<collector::TimeLimit> limit;
  std::optional<forecast::Stall> stall;

  std::optional<forecast::Overrun> overrun() const {
    if (!estimate.time || !limit) return std::nullopt;
    return forecast::overrun_of(*estimate.time, *limit);
  }
};

nlohmann::json watched_json(const Watched& watched) {
  const auto& [job, estimate, limit, stall] = watched;
  nlohmann::json all = json_of(job.run);
  all.update({{"status", job.is_silent ? "silent" : "running"}, {"elapsed", job.elapsed}});
  for (const char* name :
       {"seconds", "low", "high", "remaining", "done", "basis", "reason", "limit", "overrun"})
    all[name] = nullptr;
  if (const auto& eta = estimate.time) {
    all.update({{"seconds", eta->median},
                {"low", eta->low},
                {"high", eta->high},
                {"remaining", eta->median - job.elapsed},
                {"done", job.elapsed / eta->median},
                {"basis", forecast::describe_basis(estimate)}});
  } else {
    all["reason"] = estimate.projected.reason;
  }
  all["stall"] = stall ? stall_json(*stall, job.elapsed) : nlohmann::json();
  if (limit) all["limit"] = limit->seconds;
  all["slurm_job"] = job.outlook.slurm_job.empty() ? nlohmann::json() : nlohmann::json(job.outlook.slurm_job);
  constexpr std::array overrun_names{"no", "possible", "likely", "certain"};
  if (const auto overrun = watched.overrun()) all["overrun"] = overrun_names[static_cast<size_t>(*overrun)];
  return all;
}

std::vector<std::string> watched_row(const Watched& watched) {
  const auto& [job, estimate, limit, stall] = watched;
  std::vector<std::string> row = {job.run.id.substr(0, 8), job.run.app, job.outlook.slurm_job,
                                  base::format_duration(job.elapsed)};
  if (stall) {
    row.insert(row.end(), {"", "", "", "", quiet_text(*stall, job.elapsed) + ": " + ranks_text(*stall)});
  } else if (const auto& eta = estimate.time) {
    const std::string overrun = limit ? overrun_text(*eta, *limit) : "";
    row.insert(row.end(), {done_text(*eta, job.elapsed), base::format_duration(eta->median - job.elapsed),
                           interval_text(*eta, job.elapsed), end_text(*eta, job.elapsed),
                           overrun.empty() ? "from " + forecast::describe_basis(estimate) : overrun});
  } else {
    row.insert(row.end(), {"", "", "", "", estimate.projected.reason});
  }
  return row;
}

// Where they do not fit, those in danger come first. Returns the number of lines.
size_t print_watched(std::vector<Watched> all, size_t most_lines) {
  const size_t fitting = all.size() < most_lines ? all.size() : std::max<size_t>(most_lines, 3) - 2;
  if (fitting < all.size()) {
    std::ranges::stable_sort(all, std::greater(), [](const Watched& one) {
      return std::tuple(one.stall.has_value(), one.overrun().value_or(forecast::Overrun::no),
                        !one.job.is_silent);
    });
  }
  std::vector<std::vector<std::string>> rows = {{"run", "app", "job", "elapsed", "done", "left",
                                                 fmt::format("{:g}%", 100 * forecast::usual_confidence),
                                                 "ETA", ""}};
  for (size_t i = 0; i < fitting; ++i) rows.push_back(watched_row(all[i]));
  std::string alignment = "llrrrrrrl";
  constexpr int job_column = 2;
  if (std::ranges::all_of(all, [](const Watched& one) { return one.job.outlook.slurm_job.empty(); })) {
    for (auto& row : rows) row.erase(row.begin() + job_column);
    alignment.erase(job_column, 1);
  }
  print_columns(rows, alignment);
  if (fitting == all.size()) return rows.size();
  fmt::print("and {} more; --once lists them all\n", all.size() - fitting);
  return rows.size() + 1;
}

class Watch : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.text("WHICH", "", which_, "An app's name, or the start of a run's id [every running job]");
    flags.flag("--once", once_, "Print once, also on a terminal");
    flags.store(store_);
    flags.json(json_);
  }

  int run() override {
    reader_.emplace(store_);
    std::vector<Watched> all = look(warn);
    if (json_) {
      nlohmann::json jobs = nlohmann::json::array();
      for (const Watched& watched : all) jobs.push_back(watched_json(watched));
      print_json({{"confidence", forecast::usual_confidence}, {"jobs", std::move(jobs)}});
    } else if (all.empty()) {
      fmt::print("no job {}is running in {}; those that have ended: perfcast runs\n",
                 which_ ? "of " + printable(*which_) + " " : "", printable(store_.string()));
    } else if (const char* terminal = std::getenv("TERM");
               once_ || !isatty(STDOUT_FILENO) || (terminal && std::string_view(terminal) == "dumb")) {
      print_watched(std::move(all), SIZE_MAX);
    } else {
      follow(std::move(all));
    }
    return 0;
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Heard {
    double heartbeat = 0;
    Clock::time_point since = Clock::now();
    bool has_changed = false;

    double age() const { return std::chrono::duration<double>(Clock::now() - since).count(); }
  };

  std::vector<collector::RunningJob> chosen_jobs(const base::Warn& report) const {
    std::vector<collector::RunningJob> jobs = collector::find_running_jobs(store_, report);
    if (!which_) return jobs;
    std::erase_if(jobs, [&](const collector::RunningJob& job) {
      return job.run.app != *which_ &&
             (which_->size() < shortest_run_prefix || !job.run.id.starts_with(*which_));
    });
    return jobs;
  }

  std::vector<Watched> look(const base::Warn& report) {
    std::vector<collector::RunningJob> jobs = chosen_jobs(report);
    limits_.refresh(jobs);
    std::vector<Watched> all;
    for (collector::RunningJob& job : jobs) {
      if (limits_.has_ended(job)) continue;
      Heard& heard = heard_.try_emplace(job.run.id, Heard{job.heartbeat}).first->second;
      if (heard.heartbeat != job.heartbeat) heard = {job.heartbeat, Clock::now(), true};
      // A heartbeat that we have seen come is fresh, whatever the clocks say.
      if (heard.has_changed && heard.age() < job.heartbeat_interval) job.is_silent = false;
      Watched& watched = all.emplace_back(Watched{job});
      if (job.is_silent) {
        watched.estimate.projected.reason = fmt::format(
            "no sign of life for {}", base::format_duration(base::seconds_since_1970() - job.heartbeat));
      } else {
        watched.estimate = reader_->read(job);
        watched.limit = limits_.of(job);
        watched.stall = forecast::noted_stall(job.folder);
      }
    }
    return all;
  }

  bool may_go_on(const Watched& watched) const {
    return !watched.job.is_silent || heard_.at(watched.job.run.id).age() < watched.job.heartbeat_interval;
  }

  void follow(std::vector<Watched> all) {
    // A frame is written in one piece, so that Ctrl-C never leaves wrapping off.
    static std::array<char, 1 << 16> frame;
    std::setvbuf(stdout, frame.data(), _IOFBF, frame.size());
    for (double pause = shortest_refresh_seconds; !all.empty();) {
      winsize screen{};
      ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen);
      fmt::print("\033[?7l");
      const size_t lines = print_watched(all, (screen.ws_row > 0 ? screen.ws_row : unknown_screen_rows) - 1);
      fmt::print("\033[?7h");
      if (std::fflush(stdout) != 0 ||
          std::ranges::none_of(all, [&](const Watched& one) { return may_go_on(one); }))
        return;
      std::this_thread::sleep_for(std::chrono::duration<double>(pause));
      const Clock::time_point before = Clock::now();
      all = look([](const std::string&) {});
      pause = std::max(shortest_refresh_seconds,
                       rest_per_reading * std::chrono::duration<double>(Clock::now() - before).count());
      fmt::print("\r\033[{}A\033[J", lines);
    }
    fmt::print("{} ended; see: perfcast runs\n",
               heard_.size() == 1 ? "the job has" : fmt::format("all {} jobs have", heard_.size()));
  }

  std::optional<std::string> which_;
  bool once_ = false;
  std::filesystem::path store_;
  std::optional<forecast::EtaReader> reader_;
  collector::TimeLimits limits_;
  std::map<std::string, Heard> heard_;  // by run
};

}  // namespace

constinit const Subcommand watch_command = {"watch", "Show when the jobs that are running now will end",
                                            "perfcast watch\n  perfcast watch lulesh --json", make<Watch>};

}  // namespace perfcast::cli
