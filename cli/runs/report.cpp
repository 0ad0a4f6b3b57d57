#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "report/app_page.h"
#include "report/html.h"

namespace perfcast::cli {
namespace {

// How the title of report/page.html ends, in every release.
constexpr const char* page_mark = " · Perfcast</title>";

class ReportCommand : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("APP", options_.app, "The app to report on");
    flags.output("-o,--out", out_, "The HTML file to write [report.html]", page_mark);
    flags.text("--run", "RUN", options_.close_up,
               "List this run's loops, calls and kernels [the longest of the latest 20]");
    flags.seed(options_.seed);
    flags.machine(options_.machine);
    flags.store(options_.store);
    flags.json(json_);
  }

  int run() override {
    report::require_charts();
    const report::AppData app = report::gather_app(options_, warn);
    const report::Page page = report::app_page(app);
    const std::string html = report::html_of(page);
    base::write_file(*out_, html);
    print(app, page, html.size());
    return 0;
  }

 private:
  void print(const report::AppData& app, const report::Page& page, size_t bytes) const {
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

  report::ReportOptions options_;
  std::optional<std::string> out_ = "report.html";
};

}  // namespace

constinit const Subcommand report_command = {"report",
                                             "Draw an app's runs, model and studies in one HTML file",
                                             "perfcast report lulesh -o lulesh.html", make<ReportCommand>};

}  // namespace perfcast::cli
