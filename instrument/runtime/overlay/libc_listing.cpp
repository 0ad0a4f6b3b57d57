// libc's folder streams. The job always holds a true DIR; one of a changed folder reads from a merged list.
#include <atomic>
#include <cstddef>
#include <cstdlib>

#include "instrument/runtime/overlay/interpose.h"
#include "instrument/runtime/overlay/listing.h"
#include "instrument/runtime/overlay/route.h"
#include "instrument/runtime/overlay/scope.h"

using namespace perfcast::overlay;

namespace {

struct MergedStream {
  std::atomic<DIR*> owner;  // null while free for reuse
  MergedStream* next;
  dirent* entries;
  size_t capacity;
  size_t count;
  size_t position;
};

// Streams are reused and never unlinked, so the list needs no lock that a fork could leave held.
std::atomic<MergedStream*> streams = nullptr;

MergedStream* find_stream(const DIR* owner) {
  MergedStream* stream = streams;
  while (stream && stream->owner != owner) stream = stream->next;
  return stream;
}

MergedStream* claim_stream(DIR* owner) {
  for (MergedStream* stream = streams; stream; stream = stream->next) {
    DIR* nobody = nullptr;
    if (stream->owner.compare_exchange_strong(nobody, owner)) return stream;
  }
  auto* stream = static_cast<MergedStream*>(std::calloc(1, sizeof(MergedStream)));
  if (!stream) return nullptr;
  stream->owner = owner;
  stream->next = streams;
  while (!streams.compare_exchange_weak(stream->next, stream)) {
  }
  return stream;
}

void release_stream(const DIR* owner) {
  MergedStream* stream = owner ? find_stream(owner) : nullptr;
  if (!stream) return;
  std::free(stream->entries);
  stream->entries = nullptr;
  stream->capacity = stream->count = stream->position = 0;
  stream->owner = nullptr;
}

int add_entry(const dirent& entry, void* context) {
  auto& stream = *static_cast<MergedStream*>(context);
  if (stream.count == stream.capacity) {
    const size_t capacity = 2 * stream.capacity + 16;
    void* grown = std::realloc(stream.entries, capacity * sizeof(dirent));
    if (!grown) return ENOMEM;
    stream.entries = static_cast<dirent*>(grown);
    stream.capacity = capacity;
  }
  dirent& copy = stream.entries[stream.count++];
  std::memcpy(&copy, &entry, std::min<size_t>(entry.d_reclen, sizeof copy));
  copy.d_off = static_cast<off_t>(stream.count);
  return 0;
}

int merge(DIR* owner) {
  if (!scope().active) return 0;
  Path name;
  bool diverted = false;
  if (folder_name(dirfd(owner), name, diverted)) return 0;
  Place folder = locate(AT_FDCWD, name.c_str(), Last::follow, Purpose::read);
  if (folder.error || !needs_merging(folder)) return 0;
  if (!folder.upper_type) folder = locate(AT_FDCWD, name.c_str(), Last::follow);
  MergedStream* stream = claim_stream(owner);
  return stream ? list_entries(folder, add_entry, stream) : ENOMEM;
}

DIR* merged(DIR* owner) {
  const int error = owner ? merge(owner) : 0;
  if (!error) return owner;
  closedir(owner);
  errno = error;
  return nullptr;
}

}  // namespace

INTERPOSE DIR* opendir(const char* path) { return merged(route_read(AT_FDCWD, path).call(NEXT(opendir))); }
INTERPOSE DIR* fdopendir(int descriptor) { return merged(NEXT(fdopendir)(descriptor)); }

INTERPOSE int closedir(DIR* owner) {
  release_stream(owner);
  return NEXT(closedir)(owner);
}

INTERPOSE dirent* readdir(DIR* owner) {
  MergedStream* stream = find_stream(owner);
  if (!stream) return NEXT(readdir)(owner);
  return stream->position < stream->count ? &stream->entries[stream->position++] : nullptr;
}

INTERPOSE int readdir_r(DIR* owner, dirent* entry, dirent** result) {
  const int saved = errno;
  errno = 0;
  const dirent* found = readdir(owner);
  if (found) std::memcpy(entry, found, offsetof(dirent, d_name) + std::strlen(found->d_name) + 1);
  *result = found ? entry : nullptr;
  const int error = errno;
  errno = saved;
  return error;
}

INTERPOSE void rewinddir(DIR* owner) {
  release_stream(owner);
  NEXT(rewinddir)(owner);
  merge(owner);
}

INTERPOSE long telldir(DIR* owner) {
  const MergedStream* stream = find_stream(owner);
  return stream ? static_cast<long>(stream->position) : NEXT(telldir)(owner);
}

INTERPOSE void seekdir(DIR* owner, long position) {
  MergedStream* stream = find_stream(owner);
  if (!stream) return NEXT(seekdir)(owner, position);
  stream->position = position;
}

INTERPOSE_ALIAS(readdir64, readdir);
INTERPOSE_ALIAS(readdir64_r, readdir_r);
