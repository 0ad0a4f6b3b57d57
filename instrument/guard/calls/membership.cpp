#include "instrument/guard/calls/membership.h"

#include "instrument/guard/proc.h"

namespace perfcast::guard {

bool belongs_to_job(pid_t id, Processes& processes, const Scratch& scratch) {
  if (processes.find(id)) return true;
  const std::string tracer = proc_field(proc_path(id, "status"), "TracerPid").value_or("0");
  const std::vector<std::string> words = split(content_of("/proc/" + tracer + "/cmdline"), '\0');
  return words.size() > 1 && words[1] == scratch.folder();
}

}  // namespace perfcast::guard
