// A guard's side of the probe's scratch folder (trace/guard_protocol.h).
#pragma once

#include <map>
#include <set>
#include <string>

#include "instrument/guard/system.h"
#include "instrument/trace/guard_protocol.h"

namespace perfcast::guard {

using trace::guard::Directive;
using trace::guard::GuardSetting;
using trace::guard::Note;

class Scratch {
 public:
  explicit Scratch(std::string folder) : folder_(std::move(folder)) {}

  const std::string& folder() const { return folder_; }
  std::string path(std::string_view name) const { return join(folder_, name); }
  // The same, for a folder that is made if it is missing.
  std::string subfolder(std::string_view name) const;

  // `stop` once the folder is gone.
  Directive order() const;
  void give(Directive order) const;

  std::map<std::string, std::string> settings(GuardSetting kind) const;

  // This guard's name among all of the probe.
  const std::string& guard_name() const { return guard_name_; }
  void announce_guard() const;
  void withdraw_guard() const;
  // Waits up to that long for every announced guard to withdraw.
  void await_other_guards(double seconds) const;

  // Returns whether notes can be written.
  bool open_notes();
  // A note that was written before is left out, and so is any beyond a few of its kind.
  void note_once(Note kind, const std::string& text);
  void note(Note kind, std::string text);
  // An input or an output, once.
  void note_file(Note kind, const std::string& name);
  // Lets other nodes see them.
  void publish_notes();

  // Ends the probe, as Perfcast could give no answer for the rest of the job.
  void refuse(const std::string& reason);

  // Removes it, and the folders that were made only to hold it.
  void remove() const;

 private:
  std::string folder_;
  std::string guard_name_ = host_name() + "." + std::to_string(getpid());
  File notes_;
  std::map<Note, std::set<std::string>> noted_;
  bool has_new_notes_ = false;
};

}  // namespace perfcast::guard
