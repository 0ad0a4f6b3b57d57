#include "collector/probe/guard_notes.h"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;
using trace::guard::Note;

// A thousand ranks may each have their own to tell.
constexpr size_t most_texts_of_a_kind = 20;

}  // namespace

void GuardNotes::read_new() {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(scratch_ / trace::guard::notes_folder, absent)) {
    const std::string guard = entry.path().filename();
    std::streamoff& read_bytes = guards_[guard].read_bytes;
    std::ifstream file(entry.path());
    file.seekg(read_bytes);
    for (std::string line; std::getline(file, line) && !file.eof(); read_bytes += std::ssize(line) + 1) {
      if (!line.empty()) take(guard, line);
    }
  }
}

void GuardNotes::take(const std::string& guard, const std::string& line) {
  const auto kind = static_cast<Note>(line[0]);
  const std::string text = line.substr(1);
  const std::string host = guard.substr(0, guard.rfind('.') + 1);
  static const std::map<Note, std::set<std::string> UsedFiles::*> file_lists = {
      {Note::input, &UsedFiles::inputs},
      {Note::output, &UsedFiles::outputs},
      {Note::folder, &UsedFiles::folders},
      {Note::absent, &UsedFiles::absent}};
  if (kind == Note::clock) {
    std::string process;
    double moment = 0;
    double delay = 0;
    double copy_delay = 0;
    double cpu_seconds = 0;
    if (!(std::istringstream(text) >> process >> moment >> delay >> copy_delay >> cpu_seconds)) return;
    delays_.add(host + process, moment, delay, cpu_seconds);
    copy_delays_.add(host + process, moment, copy_delay, cpu_seconds);
  } else if (steps_.take(kind, text, scratch_)) {
    slowest_steps_.take(kind, text, scratch_);
  } else if (kind == Note::read_back) {
    ReadBack& file = read_back_.emplace_back();
    std::istringstream fields(text);
    std::getline((fields >> file.begun >> file.read).ignore(), file.name);
  } else if (const auto list = file_lists.find(kind); list != file_lists.end()) {
    std::set<std::string>& names = files_.*list->second;
    if (names.size() <= trace::guard::most_noted_files) names.insert(text);
  } else if (kind == Note::gone) {
    delays_.end(host + text);
    copy_delays_.end(host + text);
  } else if (kind == Note::obeyed) {
    guards_[guard].obeyed += text;
  } else if (auto& texts = texts_[kind];
             texts.size() < most_texts_of_a_kind && std::ranges::count(texts, text) == 0) {
    texts.push_back(text);
  }
}

std::vector<std::string> GuardNotes::operator[](Note kind) const {
  return texts_.contains(kind) ? texts_.at(kind) : std::vector<std::string>();
}

bool GuardNotes::all_have_obeyed(trace::guard::Directive order) const {
  std::error_code absent;
  const fs::directory_iterator running(scratch_ / trace::guard::alive_folder, absent);
  const auto has_obeyed = [&](const fs::directory_entry& mark) {
    const auto found = guards_.find(mark.path().filename());
    return found != guards_.end() && found->second.obeyed.find(static_cast<char>(order)) != std::string::npos;
  };
  return running != fs::directory_iterator() && std::ranges::all_of(running, has_obeyed);
}

}  // namespace perfcast::collector
