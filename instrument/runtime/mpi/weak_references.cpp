// A program may ask whether it has MPI by testing a weak reference: `if (MPI_Init) ...`. The loader binds
// that to our wrapper, so at start-up each one that has no real function behind it is made null again.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <span>
#include <string_view>

#include "instrument/runtime/mpi/binding.h"

namespace perfcast::runtime::mpi {
namespace {

const Elf64_Phdr* segment(const dl_phdr_info& library, Elf64_Word type) {
  for (const Elf64_Phdr& header : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    if (header.p_type == type) return &header;
  }
  return nullptr;
}

// 0 when the dynamic section lacks the tag.
uintptr_t dynamic_value(const dl_phdr_info& library, Elf64_Sxword tag) {
  const Elf64_Phdr* dynamic = segment(library, PT_DYNAMIC);
  if (!dynamic) return 0;
  const auto* entry = reinterpret_cast<const Elf64_Dyn*>(library.dlpi_addr + dynamic->p_vaddr);
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// The loader makes these addresses absolute only where the dynamic section is writable.
template <typename Entry>
const Entry* dynamic_table(const dl_phdr_info& library, Elf64_Sxword tag) {
  const uintptr_t address = dynamic_value(library, tag);
  return reinterpret_cast<const Entry*>(address < library.dlpi_addr ? library.dlpi_addr + address : address);
}

void clear(const dl_phdr_info& library, void** slot) {
  const uintptr_t page_size = getpagesize();
  const uintptr_t page = reinterpret_cast<uintptr_t>(slot) & -page_size;
  const Elf64_Phdr* sealed = segment(library, PT_GNU_RELRO);
  const uintptr_t start = sealed ? library.dlpi_addr + sealed->p_vaddr : 0;
  const bool read_only =
      sealed && page >= (start & -page_size) && page + page_size <= start + sealed->p_memsz;
  if (read_only && mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ | PROT_WRITE) != 0) return;
  *slot = nullptr;
  if (read_only) mprotect(reinterpret_cast<void*>(page), page_size, PROT_READ);
}

int clear_in(dl_phdr_info* library, size_t, void*) {
  if (dynamic_value(*library, DT_TEXTREL)) return 0;  // Its references may lie in code.
  const auto* relocations = dynamic_table<Elf64_Rela>(*library, DT_RELA);
  const auto* symbols = dynamic_table<Elf64_Sym>(*library, DT_SYMTAB);
  const char* names = dynamic_table<char>(*library, DT_STRTAB);
  const size_t size = dynamic_value(*library, DT_RELASZ) / sizeof(Elf64_Rela);
  // The first DT_RELACOUNT relocations, the great majority, name no symbol.
  for (size_t i = dynamic_value(*library, DT_RELACOUNT); i < size; ++i) {
    const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocations[i].r_info)];
    if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) != STB_WEAK) continue;
    const char* name = names + symbol.st_name;
    if (!std::string_view(name + (*name == 'P')).starts_with("MPI_")) continue;
    auto** slot = reinterpret_cast<void**>(library->dlpi_addr + relocations[i].r_offset);
    if (same_library(*slot, reinterpret_cast<void*>(clear_in)) && !dlsym(RTLD_NEXT, name)) {
      clear(*library, slot);
      dlerror();
    }
  }
  return 0;
}

[[gnu::constructor]] void clear_weak_references() {
  const int error_number = errno;
  dl_iterate_phdr(clear_in, nullptr);
  errno = error_number;
}

}  // namespace
}  // namespace perfcast::runtime::mpi
