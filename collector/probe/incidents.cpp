#include "collector/probe/incidents.h"

#include <fmt/format.h>

namespace perfcast::collector {

std::string Incidents::suspicion() const {
  return hindrances.empty() ? "" : fmt::format("the probe may be the cause: {}", fmt::join(hindrances, "; "));
}

Incidents incidents_in(const GuardNotes& notes, const std::optional<Ending>& ending) {
  using trace::guard::Note;
  Incidents incidents{.read_back = notes.read_back(),
                      .is_read_back_by_utility = !notes[Note::read_by_utility].empty(),
                      .drivers = notes[Note::read_by_driver]};
  const auto doubt = [&](Note kind, const char* before, const char* after) {
    constexpr size_t most_named = 3;
    std::vector<std::string> texts = notes[kind];
    if (texts.empty()) return;
    texts.resize(std::min(texts.size(), most_named));
    incidents.doubts.push_back(fmt::format("{}{}{}", before, fmt::join(texts, ", "), after));
  };
  doubt(Note::held_work, "it has more to do, through ", "");
  doubt(Note::disk_full, "the disk of ", " was full, so its writes failed");
  if (const auto habits = notes[Note::memory_habit]; !habits.empty()) incidents.memory_doubt = habits.front();
  incidents.is_out_of_memory = ending && ending->is_out_of_memory;
  if (incidents.is_out_of_memory) incidents.doubts.emplace_back("it was killed for lack of memory");
  if (ending) {
    doubt(Note::failed_step, "a step failed: ", "");
    if (!notes[Note::failed_step].empty()) incidents.failed_step = incidents.doubts.back();
    doubt(Note::left_running, "it ended with ", " still running");
    doubt(Note::held_submit, "it hands its work to ", "; probe the command inside that job, with --sbatch");
    if (notes[Note::end].empty()) incidents.doubts.emplace_back("the guard could not report how it ended");
  }

  for (const Note kind : {Note::held_submit, Note::held_work, Note::held_back}) {
    for (const std::string& text : notes[kind]) incidents.held_back.push_back(text);
  }
  for (const std::string& folder : notes[Note::disk_full])
    incidents.hindrances.push_back("it keeps the job's files in " + folder +
                                   ", which is full; --store and TMPDIR name other places");
  if (!ending || (ending->status == base::Status::ok && notes[Note::failed_step].empty())) return incidents;
  for (const std::string& text : notes[Note::hindered]) incidents.hindrances.push_back(text);
  if (!incidents.held_back.empty())
    incidents.hindrances.push_back(fmt::format("it held back {}", fmt::join(incidents.held_back, ", ")));
  return incidents;
}

}  // namespace perfcast::collector
