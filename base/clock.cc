#include "base/clock.h"

#include <filesystem>
#include <fstream>
#include <string>

#include "base/random.h"

namespace dquob {

const TimeSource& TimeSource::System() {
  static const auto* const source = new TimeSource;
  return *source;
}

// The monotonic clock starts at boot, and a time namespace can move it.
uint64_t TimeSource::id() const {
  static const uint64_t kId = [] {
    std::string boot;
    if (!(std::ifstream("/proc/sys/kernel/random/boot_id") >> boot)) return RandomId();
    std::error_code no_namespaces;
    boot += std::filesystem::read_symlink("/proc/self/ns/time", no_namespaces).string();
    return uint64_t{std::hash<std::string>()(boot)} | 1;
  }();
  return kId;
}

}  // namespace dquob
