#include "tests/simulator/env/simulated_network.h"

#include <algorithm>

namespace dquob::sim {
namespace {

void BreakWires(Path& path, Nanos notice) {
  for (const std::weak_ptr<Wire>& each : std::exchange(path.wires, {})) {
    if (const std::shared_ptr<Wire> wire = each.lock()) wire->Break(notice);
  }
}

}  // namespace

Path& SimulatedNetwork::Between(const std::string& one, const std::string& other) {
  const auto& [first, second] = std::minmax(one, other);
  return paths_.try_emplace({first, second}, Path{Dice(seed_, first + " " + second)}).first->second;
}

void SimulatedNetwork::Cut(const std::string& one, const std::string& other, Nanos duration) {
  Path& path = Between(one, other);
  path.cut_until = std::max(path.cut_until, timeline_.now() + duration);
  BreakWires(path, path.delay);
}

void SimulatedNetwork::Freeze(const std::string& one, const std::string& other, Nanos duration) {
  Path& path = Between(one, other);
  path.frozen_until = std::max(path.frozen_until, timeline_.now() + duration);
}

void SimulatedNetwork::Unplug(Host& host, Nanos notice) {
  if (std::exchange(host.is_unplugged, true)) return;
  std::erase_if(bindings_, [&](const auto& entry) { return entry.second.host.get() == &host; });
  for (auto& [names, path] : paths_) {
    if (names.first == host.name || names.second == host.name) BreakWires(path, notice);
  }
}

bool SimulatedNetwork::Bind(const std::string& endpoint, Binding binding) {
  return binding.host->is_unplugged || bindings_.emplace(endpoint, std::move(binding)).second;
}

void SimulatedNetwork::Unbind(const std::string& endpoint, const Host& host) {
  const Binding* binding = Find(endpoint);
  if (binding != nullptr && binding->host.get() == &host) bindings_.erase(endpoint);
}

const SimulatedNetwork::Binding* SimulatedNetwork::Find(const std::string& endpoint) const {
  const auto found = bindings_.find(endpoint);
  return found == bindings_.end() ? nullptr : &found->second;
}

void SimulatedNetwork::OnDelivered(const std::string& from, const std::string& to, Bytes part) {
  trace_.Count(Dice(part.size(), to).Next());
  if (tap_) tap_(from, to, part);
}

}  // namespace dquob::sim
