#include "study/journal/keyed_hash.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/random.h>

#include <bit>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/files.h"
#include "base/run.h"
#include "collector/store/paths.h"

namespace perfcast::study {
namespace {

namespace fs = std::filesystem;

// By a link, so that of two commands that start together both use the first one's.
void make_key(const fs::path& path) {
  const std::string draft = fmt::format("{}.{}.part", path.string(), base::new_run_id());
  const base::Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  HashKey key{};
  const bool made = file && getentropy(key.data(), sizeof key) == 0 &&
                    write(file.get(), key.data(), sizeof key) == sizeof key && fsync(file.get()) == 0 &&
                    (link(draft.c_str(), path.c_str()) == 0 || errno == EEXIST);
  const int reason = errno;
  unlink(draft.c_str());
  if (!made) throw base::Error(fmt::format("cannot write {}: {}", path.string(), std::strerror(reason)));
}

void sip_rounds(std::array<uint64_t, 4>& v, int rounds) {
  for (; rounds > 0; --rounds) {
    v[0] += v[1];
    v[2] += v[3];
    v[1] = std::rotl(v[1], 13) ^ v[0];
    v[3] = std::rotl(v[3], 16) ^ v[2];
    v[0] = std::rotl(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = std::rotl(v[1], 17) ^ v[2];
    v[3] = std::rotl(v[3], 21) ^ v[0];
    v[2] = std::rotl(v[2], 32);
  }
}

}  // namespace

HashKey own_key(const fs::path& store) {
  const fs::path path = store / fmt::format("{}{}", collector::store_paths::key_prefix, getuid());
  if (!fs::exists(path)) make_key(path);
  const std::string bytes = base::read_file(path);
  HashKey key{};
  if (bytes.size() != sizeof key) {
    throw base::Error(path.string() + " is damaged",
                      "restore it from a copy; or remove it, and your studies with secrets start again");
  }
  std::memcpy(key.data(), bytes.data(), sizeof key);
  return key;
}

uint64_t keyed_hash(const HashKey& key, std::string_view bytes) {
  std::array<uint64_t, 4> state = {key[0] ^ 0x736F6D6570736575, key[1] ^ 0x646F72616E646F6D,
                                   key[0] ^ 0x6C7967656E657261, key[1] ^ 0x7465646279746573};
  for (size_t at = 0; at <= bytes.size(); at += 8) {
    const std::string_view block = bytes.substr(at, 8);
    uint64_t word = block.size() < 8 ? static_cast<uint64_t>(bytes.size()) << 56 : 0;
    for (size_t i = 0; i < block.size(); ++i)
      word |= static_cast<uint64_t>(static_cast<uint8_t>(block[i])) << (8 * i);
    state[3] ^= word;
    sip_rounds(state, 2);
    state[0] ^= word;
  }
  state[2] ^= 0xFF;
  sip_rounds(state, 4);
  return state[0] ^ state[1] ^ state[2] ^ state[3];
}

}  // namespace perfcast::study
