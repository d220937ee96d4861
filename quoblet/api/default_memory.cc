#include "quoblet/api/default_memory.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/status.h"

namespace dquob {
namespace {

constexpr uint64_t kUsualMemoryBytes = uint64_t{512} << 20;

// The least that `file` says in the cgroup's folder and those above it. With no limit it says
// "max".
uint64_t LeastAbove(const std::string& mount, std::string cgroup, std::string_view file) {
  uint64_t least = UINT64_MAX;
  while (true) {
    uint64_t limit = 0;
    if (std::ifstream(Cat(mount, cgroup, "/", file)) >> limit) least = std::min(least, limit);
    const size_t slash = cgroup.rfind('/');
    if (slash == std::string::npos) return least;
    cgroup.resize(slash);
  }
}

uint64_t CgroupLimit(const std::string& root) {
  uint64_t least = UINT64_MAX;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> cells = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (cells.size() < 3) continue;
    if (cells[1].empty()) {
      least = std::min(least, LeastAbove(root + "/sys/fs/cgroup", cells[2], "memory.max"));
    } else if (cells[1] == "memory") {
      least = std::min(
          least, LeastAbove(root + "/sys/fs/cgroup/memory", cells[2], "memory.limit_in_bytes"));
    }
  }
  return least;
}

}  // namespace

size_t DefaultMemoryBytes(const std::string& root) {
  uint64_t least = CgroupLimit(root);
  // Batch systems bound a job with these as often as with a cgroup.
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      least = std::min<uint64_t>(least, limit.rlim_cur);
  }
  return std::clamp<uint64_t>(least / 4, 1, kUsualMemoryBytes);
}

}  // namespace dquob
