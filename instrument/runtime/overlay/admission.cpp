#include "instrument/runtime/overlay/admission.h"

#include <elf.h>

#include <cstdlib>

#include "instrument/runtime/overlay/kernel.h"
#include "instrument/runtime/overlay/place.h"
#include "instrument/runtime/overlay/scope.h"
#include "instrument/runtime/overlay/scratch.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/srun_options.h"

// The linker's name for this library's own ELF header.
extern "C" [[gnu::visibility("hidden")]] const Elf64_Ehdr __ehdr_start;

namespace perfcast::overlay {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <class Record>
bool read_record(const kernel::File& file, off_t offset, Record& record) {
  return file.read(&record, sizeof record, offset).size() == sizeof record;
}

// Empty for a static program.
std::string_view loader_of(const kernel::File& file, const Elf64_Ehdr& header, Path& buffer) {
  Elf64_Phdr segment;
  for (size_t i = 0; i < header.e_phnum && read_record(file, header.e_phoff + i * sizeof segment, segment);
       ++i) {
    if (segment.p_type != PT_INTERP) continue;
    buffer.fill([&](char* text, size_t size) {
      return file.read(text, std::min<size_t>(size, segment.p_filesz), segment.p_offset).size();
    });
    return buffer.view();
  }
  return {};
}

bool is_go(const kernel::File& file, const Elf64_Ehdr& header) {
  Elf64_Shdr names;
  if (!header.e_shoff || !read_record(file, header.e_shoff + header.e_shstrndx * sizeof names, names))
    return false;
  std::array<char, 1024> buffer;
  const std::string_view text =
      file.read(buffer.data(), std::min(buffer.size(), names.sh_size), names.sh_offset);
  return contains(text, ".go.buildinfo") || contains(text, ".note.go.buildid") ||
         contains(text, ".gopclntab");
}

// The loader ignores LD_PRELOAD in a program that starts with more rights than its caller.
bool gains_rights(const char* file, const struct stat& status) {
  return ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
         ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
         (getuid() != 0 && kernel::call(SYS_getxattr, file, "security.capability", nullptr, 0) > 0);
}

// Why the overlay cannot enter the program, or null.
const char* obstacle(const char* path, const kernel::File& file, const struct stat& status) {
  if (gains_rights(path, status)) return "it runs with another user's rights";
  if (file.error()) return "it cannot be read";
  Elf64_Ehdr header;
  // What is not ELF goes to the kernel for its ENOEXEC.
  if (!read_record(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return nullptr;
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != __ehdr_start.e_machine) {
    return "it is built for another architecture";
  }
  Path buffer;
  const std::string_view loader = loader_of(file, header, buffer);
  if (loader.empty()) return "it is statically linked";
  if (contains(loader, "ld-musl")) return "it is linked against musl";
  return is_go(file, header) ? "it is a Go program, which makes its own system calls" : nullptr;
}

// srun's tasks, and the files that take their output, are started and opened by Slurm's own daemon.
const char* srun_obstacle(char* const* arguments) {
  const char* reason = nullptr;
  const char* setting = std::getenv("SLURM_EXPORT_ENV");
  std::string_view exported = setting ? setting : "ALL";
  trace::for_each_srun_option(arguments, [&](std::string_view name, std::string_view value, size_t) {
    if (name == "--export") exported = value;
    const bool names_file =
        name == "-o" || name == "-e" || name.starts_with("--out") || name.starts_with("--err");
    if (names_file && value != "/dev/null" && !trace::is_keyword(value, "none") &&
        !trace::is_keyword(value, "all"))
      reason = "Slurm itself writes the files of its --output and --error, so leave those options out";
  });
  if (contains(exported, "LD_PRELOAD=") ||
      (!trace::exports_all(exported) && !contains(exported, trace::overlay_variable)))
    reason = "its --export keeps Perfcast's libraries from the ranks, so use --export=ALL";
  return reason;
}

// System programs that touch no user's file. The loader itself, which ldd runs, honours LD_PRELOAD.
bool is_harmless(std::string_view name, char* const* arguments) {
  if (name == "ldconfig" || name == "ldconfig.real") {
    const std::string_view option = arguments && arguments[0] && arguments[1] ? arguments[1] : "";
    return option == "-p" || option == "--print-cache";
  }
  return name == "ssh-keysign" || name == "nvidia-modprobe" || name.starts_with("ld-linux") ||
         name.starts_with("ld64.so");
}

// The first refusal stands, and appears whole.
void write_refusal(const char* name, std::string_view reason) {
  Path draft;
  if (unique_work_path(draft)) return;
  const Place place = locate(AT_FDCWD, name, Last::keep);
  Path text(place.error ? name : place.name());
  text.append("\n").append(reason);
  {
    const kernel::File file(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    kernel::call(SYS_write, file.descriptor(), text.c_str(), text.view().size());
  }
  text.assign(scope().scratch.view()).join(trace::overlay_refusal_file);
  kernel::call(SYS_linkat, AT_FDCWD, draft.c_str(), AT_FDCWD, text.c_str(), 0);
}

bool read_interpreter(const kernel::File& file, Interpreter& interpreter) {
  std::string_view start = file.read(interpreter.line.data(), interpreter.line.size() - 1, 0);
  if (!start.starts_with("#!")) return false;
  std::string_view line = after(take_word(start, "\n"), 2);
  const auto trim = [&] {
    line = after(before(line, line.find_last_not_of(" \t") + 1), line.find_first_not_of(" \t"));
  };
  const auto terminate = [&](std::string_view word) {
    interpreter.line[word.data() + word.size() - interpreter.line.data()] = '\0';
    return word.empty() ? nullptr : word.data();
  };
  trim();
  interpreter.program = terminate(take_word(line, " \t"));
  trim();
  interpreter.argument = terminate(line);
  return true;
}

}  // namespace

int admit(const char* file, const char* name, char* const* arguments, Interpreter& interpreter) {
  struct stat status;
  if (const int error = kernel::attempt(SYS_newfstatat, AT_FDCWD, file, &status, 0)) return error;
  if (!S_ISREG(status.st_mode)) return EACCES;
  if (const int error = kernel::attempt(SYS_faccessat, AT_FDCWD, file, X_OK)) return error;
  const kernel::File program(file, O_RDONLY);
  if (program.error() && program.error() != EACCES) return program.error();
  if (read_interpreter(program, interpreter)) return 0;
  const char* reason =
      last_name(name) == "srun" && arguments ? srun_obstacle(arguments) : obstacle(file, program, status);
  if (!reason || is_harmless(last_name(name), arguments)) return 0;
  write_refusal(name, reason);
  return EPERM;
}

}  // namespace perfcast::overlay
