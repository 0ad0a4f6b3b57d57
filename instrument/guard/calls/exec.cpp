#include <elf.h>
#include <sys/syscall.h>

#include "instrument/guard/calls/context.h"
#include "instrument/guard/commands/daemons.h"
#include "instrument/guard/commands/programs.h"
#include "instrument/guard/commands/srun.h"
#include "instrument/guard/files/route.h"
#include "instrument/guard/proc.h"
#include "instrument/trace/utilities.h"

namespace perfcast::guard {
namespace {

// Enough for a script's first line, and for the name of a program's loader.
constexpr size_t head_bytes = 2048;
constexpr size_t most_script_bytes = 256 << 10;
// As in Linux.
constexpr size_t longest_first_line = 255;
constexpr int most_interpreters = 4;

// The interpreter, and its argument if there is one. Empty for what is no script.
std::vector<std::string> interpreter_of(std::string_view head) {
  if (!head.starts_with("#!")) return {};
  std::string_view line =
      head.substr(2, std::min(head.find_first_of(std::string_view("\n\0", 2)), longest_first_line) - 2);
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  std::vector<std::string> words;
  for (size_t start = 0; (start = line.find_first_not_of(" \t")) != std::string_view::npos;) {
    line.remove_prefix(start);
    line.remove_prefix(
        words.emplace_back(line.substr(0, words.empty() ? line.find_first_of(" \t") : line.size())).size());
  }
  return words;
}

class Exec {
 public:
  Exec(SystemCall& call, CallContext& context, PathAt at)
      : call_(call), context_(context), at_(at), argument_(at.of(call)) {}

  void run() {
    call_.process().has_tried_exec = true;
    const bool is_at = call_.number() == SYS_execveat;
    if (is_at && argument_.path.empty() && (call_[4] & AT_EMPTY_PATH)) {
      argument_.path = descriptor_path(call_.thread(), argument_.folder);
      is_by_descriptor_ = true;
    }
    const ResolvedPath place =
        find(argument_.path, is_at && !is_by_descriptor_ ? last_of_flags(call_[4]) : Last::follow);
    route_ = is_by_descriptor_ ? std::nullopt : route_read(place);
    // A search along PATH tries many.
    if (place.error || !place.type() || place.type() == S_IFDIR || access(place.shown().c_str(), X_OK) != 0)
      return follow_route(call_, at_.path, route_);

    note_input(context_, call_, place);
    const std::vector<std::string> given = words_ = read_texts(call_.thread(), call_[at_.path + 1]);
    Environment environment(read_texts(call_.thread(), call_[at_.path + 2]));
    const std::string path = place.type() == S_IFLNK ? link_target(place.lower).value_or("") : place.name;
    const std::string head = start_program(path, environment) ? start_interpreters(place) : "";
    const auto read = [this](const std::string& script) {
      const ResolvedPath file = find(script);
      const bool is_plain = !file.error && file.type() == S_IFREG;
      std::string text = is_plain ? File(file.shown(), O_RDONLY).read(most_script_bytes) : "";
      return text.size() < most_script_bytes ? text : "";
    };
    const auto is_changed = [this](const std::string& name) {
      const ResolvedPath file = find(name);
      return file.error || !file.type() || file.is_diverted;
    };
    if (!context_.steps.starts(call_.process(),
                               {given, final_words_, environment.entries(), read, is_changed}))
      stand_in(Invocation::Mode::pass);
    // ldd asks every loader, also the one for 32-bit programs, whether it knows a file.
    const bool is_narrow = head.starts_with(ELFMAG) && head[EI_CLASS] == ELFCLASS32;
    if (is_narrow && last_name(path).starts_with("ld-") &&
        (words_.size() < 2 || words_[1].starts_with("--ver"))) {
      route_ = "/bin/false";
      call_.process().next_program = Program{"false"};
    }
    context_.settings.apply(environment,
                            head.starts_with("#!") || head.find("/ld-musl-") == std::string::npos);
    follow_route(call_, at_.path, route_);
    if (words_ != given) call_.set_texts(at_.path + 1, words_);
    if (environment.is_changed()) call_.set_texts(at_.path + 2, environment.entries());
  }

 private:
  ResolvedPath find(const std::string& path, Last last = Last::follow) const {
    return locate(
        context_.view,
        {argument_.process, argument_.thread, path == argument_.path ? argument_.folder : AT_FDCWD, path},
        last, Purpose::read);
  }

  // Returns false if it is held back.
  bool start_program(const std::string& real_name, Environment& environment) {
    // A command is known by the name that it is called by, and by that of its file.
    std::vector<std::string> words = words_.empty() ? std::vector<std::string>(1) : words_;
    std::string path = argument_.path.starts_with("/proc/") ? real_name : argument_.path;
    if (last_name(real_name).starts_with("ld-linux") && words.size() > 1 && !words[1].starts_with('-')) {
      words.erase(words.begin());
      path = words[0];
    }
    words[0] = path;
    const GuardedProcess& process = call_.process();
    Program& program = call_.process().next_program.emplace(Program{last_name(path)});
    call_.process().is_tool |= tries_commands_out(program.name);
    if (real_name == guard_path()) return true;
    if (talks_to_daemons(program.name)) program.role = ProcessRole::launcher;
    if (process.program.role == ProcessRole::hop)
      program = {program.name, ProcessRole::hop, process.program.launch};

    const Invocation task{.scratch = context_.scratch.folder(),
                          .launch = hash_of(context_.scratch.guard_name() + " " + std::to_string(process.id)),
                          .delay = process.delay.seconds};
    if (program.name == "srun" || last_name(real_name) == "srun") {
      words = guard_srun(words, environment, srun_context(task));
      words_.resize(words_.size() > 1 && words_[1] == path ? 2 : 1);
      words_.insert(words_.end(), words.begin() + 1, words.end());
      program = {program.name, ProcessRole::launcher, task.launch};
    } else if (!words_.empty() && guard_daemon(words_, words_before_command(task))) {
      program = {program.name, ProcessRole::hop, task.launch};
    } else {
      // ssh reaches a node behind another through a second ssh.
      const bool is_jump = program.role == ProcessRole::hop && std::ranges::count(words, "-W") > 0;
      return is_jump || (!hold_back(path, words) && !hold_back(real_name, words));
    }
    note_standard_error();
    context_.view.has_other_guards = true;
    return true;
  }

  SrunContext srun_context(const Invocation& task) const {
    return {context_.scratch, task,
            [this](const std::string& path) {
              const ResolvedPath folder = find(path);
              return !folder.error && folder.type() && folder.is_diverted ? folder.name : "";
            },
            [this](const std::string& path) { return content_of(find(path).shown()); }};
  }

  // A node that lacks the guard can say so only there.
  void note_standard_error() const {
    const std::string file = link_target(descriptor_path(call_.thread(), STDERR_FILENO)).value_or("");
    if (context_.view.layer_with(file)) context_.scratch.note_once(Note::launch_errors, file);
  }

  bool hold_back(const std::string& path, const std::vector<std::string>& words) {
    const std::optional<HeldCommand> held = why_held_back(path, words);
    if (!held) return false;
    context_.scratch.note_once(held->kind, held->text);
    stand_in(Invocation::Mode::hold);
    return true;
  }

  void stand_in(Invocation::Mode mode) {
    words_ = words_before_command({.scratch = context_.scratch.folder(), .mode = mode});
    route_ = guard_path();
    call_.process().next_program = Program{"true"};
  }

  // The kernel would look for the interpreter among the real files, and tell it the script's path in the
  // layer. Returns how the program at the end of the chain begins.
  std::string start_interpreters(ResolvedPath place) {
    std::vector<std::string> words = words_;
    std::string path = argument_.path;
    bool is_diverted = route_.has_value();
    for (int depth = 0;; ++depth) {
      std::string head = File(place.shown(), O_RDONLY | O_NONBLOCK).read(head_bytes);
      std::vector<std::string> interpreter = interpreter_of(head);
      if (interpreter.empty() || is_by_descriptor_) {
        note_lost_rights(place);
        call_.process().next_program->is_shell = trace::is_shell(last_name(path));
        if (depth > 0 && is_diverted) std::tie(route_, words_) = std::pair(place.shown(), words);
        final_words_ = std::move(words);
        return head;
      }
      if (depth == most_interpreters) throw Errno{ELOOP};
      if (words.empty()) words.emplace_back();
      words[0] = std::exchange(path, interpreter[0]);
      words.insert(words.begin(), interpreter.begin(), interpreter.end());
      place = find(path);
      if (place.error || !place.type()) throw Errno{place.error ? place.error : ENOENT};
      is_diverted |= place.is_diverted;
    }
  }

  void note_lost_rights(const ResolvedPath& place) const {
    struct stat file{};
    stat(place.shown().c_str(), &file);
    const bool gains_rights = ((file.st_mode & S_ISUID) && file.st_uid != geteuid()) ||
                              ((file.st_mode & S_ISGID) && file.st_gid != getegid());
    if (gains_rights && geteuid() != 0)
      context_.scratch.note_once(Note::hindered,
                                 last_name(place.name) + " is set-uid, and ran without its rights");
  }

  SystemCall& call_;
  CallContext& context_;
  PathAt at_;
  PathArgument argument_;
  bool is_by_descriptor_ = false;
  Redirection route_;
  std::vector<std::string> words_;
  std::vector<std::string> final_words_;  // with the interpreters; empty if it is held back
};

}  // namespace

Traps exec_traps() {
  return {{SYS_execve, [](SystemCall& call, CallContext& context) { Exec(call, context, {0}).run(); }},
          {SYS_execveat,
           [](SystemCall& call, CallContext& context) { Exec(call, context, usual_path_at).run(); }}};
}

}  // namespace perfcast::guard
