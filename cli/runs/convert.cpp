#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"
#include "study/file/space_settings.h"
#include "study/file/t1.h"

namespace perfcast::cli {
namespace {

class Convert : public CliCommand {
 public:
  void declare(Flags& flags) override {
    flags.required("SPACE", file_, "A T1 search space, plain or compressed; - for standard input");
    flags.text("--command", "LINE", command_, "The study's command, with such placeholders as {tile}");
    flags.json(json_);
  }

  int run() override {
    const study::Setting settings = study::read_t1(file_, warn);
    const study::Space space = study::read_problem(settings, {}, {}, {}, warn).space;
    const std::string text = study::study_text(settings, command_);
    if (json_) {
      print_json({{"study", text},
                  {"configurations", space.is_listed() ? nlohmann::json(space.points().size()) : nullptr}});
    } else {
      fmt::print("{}", text);
    }
    return 0;
  }

 private:
  std::string file_;
  std::string command_;
};

}  // namespace

constinit const Subcommand convert_command = {
    "convert", "Write a T1 search space as a study file",
    "perfcast convert space.json --command './solve --tile {tile}' > study.toml", make<Convert>};

}  // namespace perfcast::cli
