#include "base/processor_use.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace dquob {
namespace {

std::vector<size_t> AllowedCores() {
  cpu_set_t allowed;
  std::vector<size_t> cores;
  if (sched_getaffinity(getpid(), sizeof(allowed), &allowed) != 0) return cores;
  for (size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

}  // namespace

double BusyTicks(std::string_view proc_stat, std::span<const size_t> cores) {
  // After a core's number: user, nice, system, idle, iowait, irq, softirq and steal.
  constexpr size_t kIdle = 4;
  constexpr size_t kWaitingForInput = 5;
  constexpr size_t kColumns = 9;
  double busy = 0;
  for (absl::string_view line : absl::StrSplit(ToAbsl(proc_stat), '\n')) {
    if (!absl::ConsumePrefix(&line, "cpu")) continue;
    const std::vector<absl::string_view> words = absl::StrSplit(line, ' ');
    size_t core = 0;
    if (!absl::SimpleAtoi(words[0], &core) || !std::ranges::binary_search(cores, core)) continue;
    for (size_t column = 1; column < std::min(words.size(), kColumns); ++column) {
      double ticks = 0;
      if (column == kIdle || column == kWaitingForInput) continue;
      if (absl::SimpleAtod(words[column], &ticks)) busy += ticks;
    }
  }
  return busy;
}

LoadReading ReadLoad(Instant now) {
  const std::vector<size_t> cores = AllowedCores();
  std::string text;
  std::ifstream file("/proc/stat");
  for (std::string line; std::getline(file, line) && line.starts_with("cpu");) text += line + '\n';
  return {.at = now,
          .cores = std::max<size_t>(cores.size(), 1),
          .machine = BusyTicks(text, cores) / static_cast<double>(sysconf(_SC_CLK_TCK)),
          .process = static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
}

double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace dquob
