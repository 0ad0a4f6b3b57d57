#include "instrument/guard/tracing/processes.h"

#include <utility>

namespace perfcast::guard {
namespace {

void give_back_buffer(Thread& thread) {
  if (thread.buffer.size > 0) thread.process->spare_buffers->push_back(std::exchange(thread.buffer, {}));
}

}  // namespace

Thread& Processes::add_process(pid_t id, const GuardedProcess* parent, bool shares_memory) {
  auto process = std::make_shared<GuardedProcess>();
  process->id = id;
  if (parent) {
    process->parent = parent->id;
    process->program = parent->program;
    process->program.launch.clear();
    process->script = parent->script;
    process->step = parent->step;
    process->is_inside_tool = parent->is_tool || parent->is_inside_tool;
    process->delay = {parent->delay.seconds, parent->delay.copying_seconds};
    if (shares_memory) process->spare_buffers = parent->spare_buffers;
  }
  return add_thread(id, process);
}

Thread& Processes::add_thread(pid_t id, const std::shared_ptr<GuardedProcess>& process) {
  return threads_[id] = {.id = id, .process = process};
}

void Processes::replace_program(Thread& first) {
  GuardedProcess& process = *first.process;
  give_back_buffer(first);  // to the parent, after vfork
  first.pending.reset();
  first.errands.clear();
  std::erase_if(threads_, [&](const auto& entry) {
    return entry.second.process == first.process && entry.first != first.id;
  });
  process.spare_buffers = std::make_shared<std::vector<Buffer>>();
  process.has_own_program = true;
  process.status_of_test.reset();
  process.first_call.reset();
  process.may_start.reset();
  if (process.next_program) process.program = *std::exchange(process.next_program, std::nullopt);
}

void Processes::remove(pid_t thread) {
  if (Thread* found = find(thread)) give_back_buffer(*found);
  threads_.erase(thread);
}

Thread* Processes::find(pid_t thread) {
  const auto found = threads_.find(thread);
  return found == threads_.end() ? nullptr : &found->second;
}

std::vector<std::shared_ptr<GuardedProcess>> Processes::all() const {
  std::vector<std::shared_ptr<GuardedProcess>> processes;
  for (const auto& [id, thread] : threads_) {
    if (id == thread.process->id) processes.push_back(thread.process);
  }
  return processes;
}

}  // namespace perfcast::guard
