#include "quoblet/catalog/awaited.h"

namespace dquob {

void AwaitSet::Add(const std::string& name, const Await& await) {
  if (++awaits_[name][await] == 1) on_change_(name);
}

void AwaitSet::Remove(const std::string& name, const Await& await) {
  Counts& counts = awaits_.at(name);
  if (--counts.at(await) > 0) return;
  counts.erase(await);
  if (counts.empty()) awaits_.erase(name);
  on_change_(name);
}

const AwaitSet::Counts& AwaitSet::Of(const std::string& name) const {
  static const auto* const none = new Counts;
  const auto found = awaits_.find(name);
  return found != awaits_.end() ? found->second : *none;
}

}  // namespace dquob
