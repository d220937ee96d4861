#include "introspect/node_load.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace dquob {
namespace {

// A full core does not show how many threads want it. A newcomer is taken to get this share.
constexpr double kShareOfAFullCore = 0.25;

}  // namespace

NodeLoad LoadBetween(const LoadReading& before, const LoadReading& after, size_t workers) {
  NodeLoad load{.workers = std::clamp<size_t>(workers, 1, after.cores)};
  const double elapsed = std::chrono::duration<double>(after.at - before.at).count();
  if (elapsed <= 0) return load;
  const auto cores = static_cast<double>(after.cores);
  const double on_rules = (after.workers - before.workers) / elapsed;
  load.utilisation = std::clamp(on_rules / static_cast<double>(load.workers), 0.0, 1.0);

  const double busy =
      std::max(after.machine - before.machine, after.process - before.process) / elapsed;
  // A worker is slowed only while every core has other work.
  const double all_taken = std::pow(std::clamp((busy - on_rules) / cores, 0.0, 1.0), cores);
  load.slowdown = 1 / (1 - (1 - kShareOfAFullCore) * all_taken);
  return load;
}

}  // namespace dquob
