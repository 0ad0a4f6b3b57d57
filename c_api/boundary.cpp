#include "c_api/boundary.h"

#include <fmt/format.h>
#include <pthread.h>

#include <array>
#include <clocale>
#include <cstdio>

#include "base/error.h"

namespace perfcast::c_api {
namespace {

// Of fixed size, so that running out of memory can be told too. It has room for the longest path and a
// sentence.
thread_local std::array<char, 5000> last_error{};

perfcast_status failure(perfcast_status status, const char* what, const char* fix) {
  std::snprintf(last_error.data(), last_error.size(), "%s%s%s", what, *fix ? "; " : "", fix);
  return status;
}

// XGBoost reads numbers by the thread's locale. Slurm cancels threads, which would unwind through noexcept.
class CallerSetAside {
 public:
  CallerSetAside() {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    locale_ = uselocale(plain);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  }
  ~CallerSetAside() {
    uselocale(locale_);
    pthread_setcancelstate(cancel_state_, nullptr);
  }
  CallerSetAside(const CallerSetAside&) = delete;
  CallerSetAside& operator=(const CallerSetAside&) = delete;

 private:
  locale_t locale_ = nullptr;
  int cancel_state_ = 0;
};

}  // namespace

perfcast_status guarded(const std::function<void()>& work) noexcept {
  const CallerSetAside caller;
  try {
    work();
    return PERFCAST_OK;
  } catch (const base::BadInput& fault) {
    return failure(PERFCAST_BAD_INPUT, fault.what(), fault.fix().c_str());
  } catch (const base::Error& fault) {
    return failure(PERFCAST_FAILED, fault.what(), fault.fix().c_str());
  } catch (const std::exception& fault) {
    return failure(PERFCAST_FAILED, fault.what(), "");
  }
}

void require_argument(const void* pointer, const char* name) {
  if (!pointer) throw base::BadInput(fmt::format("{} is null", name));
}

void require_confidence(double confidence) {
  if (confidence > 0 && confidence < 1) return;
  throw base::BadInput(fmt::format("the confidence {} is not between 0 and 1", confidence),
                       "give 0.9 for 90%");
}

std::filesystem::path file_argument(const char* path) {
  require_argument(path, "path");
  return std::string_view(path) == "-" ? "./-" : path;
}

}  // namespace perfcast::c_api

const char* perfcast_error() { return perfcast::c_api::last_error.data(); }

const char* perfcast_version() { return PERFCAST_VERSION; }
