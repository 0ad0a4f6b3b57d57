#include "collector/probe/script_steps.h"

#include <algorithm>
#include <sstream>

#include "base/files.h"
#include "base/text.h"
#include "collector/command/naming.h"

namespace perfcast::collector {
namespace {

using trace::guard::Note;

std::string rest_of(std::istream& fields) {
  std::string rest;
  std::getline(fields.ignore(), rest);
  return rest;
}

std::vector<std::string> words_in(std::istream& fields) {
  std::vector<std::string> words = base::split(rest_of(fields), trace::guard::word_end);
  words.resize(std::max<size_t>(words.size(), 1));
  return words;
}

}  // namespace

double ScriptNotes::read_clock(std::istream& fields) const {
  double moment = 0;
  double likely = 0;
  double sure = 0;
  fields >> moment >> likely >> sure;
  return moment - (discount_ == Discount::likely ? likely : sure);
}

bool ScriptNotes::take(Note kind, const std::string& text, const std::filesystem::path& scratch) {
  std::istringstream fields(text);
  size_t id = 0;
  fields >> id;
  std::vector<ScriptStep>& steps = script_.steps;
  if (kind == Note::script) {
    StartedScript& started = script_.scripts.emplace_back();
    std::string file;
    fields >> started.outer >> file;
    const std::vector<std::string> words = words_in(fields);
    started.steps_before = steps.size();
    started.app = default_app(words);
    started.is_installed = std::ranges::any_of(words, [](const std::string& word) {
      return word.find("/shims/") != std::string::npos || word.find("/libexec/") != std::string::npos;
    });
    auto& plan = plans_[file];
    const std::filesystem::path path = scratch / trace::guard::scripts_folder / file;
    if (!plan) plan = std::make_shared<ScriptPlan>(plan_of_script(exists(path) ? base::read_file(path) : ""));
    started.plan = plan;
  } else if (kind == Note::step_began || kind == Note::step_passed) {
    ScriptStep& step = steps.emplace_back(ScriptStep{.id = steps.size() + 1});
    fields >> step.script >> step.series >> step.turn;
    step.began = step.ended = read_clock(fields);
    step.words = words_in(fields);
    step.app = default_app(step.words);
    if (kind == Note::step_passed) step.fate = ScriptStep::Fate::passed_over;
  } else if (kind != Note::step_ended && kind != Note::step_goes_on) {
    return false;
  } else if (id > 0 && id <= steps.size()) {
    ScriptStep& step = steps[id - 1];
    step.cannot_end_early = kind == Note::step_goes_on;
    if (step.cannot_end_early) return true;
    step.ended = std::max(read_clock(fields), step.began);
    bool is_cut_short = false;
    fields >> is_cut_short >> step.has_other_nodes >> step.inputs >> step.reads_changed >> step.reads_false;
    step.unfinished_input = rest_of(fields);
    step.fate = is_cut_short ? ScriptStep::Fate::ended_early : ScriptStep::Fate::ended;
  }
  return true;
}

}  // namespace perfcast::collector
