#include "tests/simulator/cluster.h"

#include <utility>

#include "base/status.h"
#include "quoblet/api/create_node.h"

namespace dquob::sim {
namespace {

// In half of the seeds, most machines do.
bool SharesMemory(uint64_t seed, const std::string& machine) {
  return Dice(seed, "shared memory").Percent(50) && Dice(seed, Cat("port ", machine)).Percent(80);
}

}  // namespace

Cluster::Cluster(World& world, const Scenario& scenario, std::set<Env::Safeguard> omitted)
    : world(world), scenario(scenario), omitted_(std::move(omitted)) {
  history.runs.assign(scenario.producers.size(), std::vector<History::Run>(scenario.rounds));
  history.rules.resize(scenario.rules.size());
  history.readers.resize(scenario.readers.size());
  for (const Scenario::Link& link : scenario.links) {
    world.network.Between(link.client, link.listener).delay = link.delay;
  }
}

std::shared_ptr<Machine> Cluster::Boot(const std::string& name, bool listens,
                                       const std::vector<std::string>& upstreams,
                                       const std::vector<std::string>& upcoming) {
  if (const std::shared_ptr<Machine> last = Find(name)) {
    last->must_stop = true;
    world.network.Unplug(last->env->host(), Nanos(0));
  }
  NodeOptions options{.name = name,
                      .upcoming = upcoming,
                      .accept_rules = listens,
                      .accept_channels = listens,
                      .workers = 0,
                      .lease = absl::FromChrono(scenario.lease),
                      // Or ASOF would stop waiting for a producer that has merely paused.
                      .max_wait = absl::InfiniteDuration()};
  if (listens) options.listen = {EndpointOf(name)};
  for (const std::string& upstream : upstreams) options.upstreams.push_back(EndpointOf(upstream));
  options.on_warning = [this, name](std::string_view text) { Note(name, Cat("warns: ", text)); };

  auto machine = std::make_shared<Machine>();
  machine->must_stop = is_finished_;
  machine->env = std::make_shared<SimulatedEnv>(
      world, SimulatedEnv::Options{name, scenario.share_a_clock.contains(name) ? "shared" : "",
                                   omitted_, SharesMemory(world.seed, name)});
  machines_[name] = machine;
  Note(name, "starts");
  machine->node = CreateNode(options, {.reoptimise = false}, machine->env).value();
  return machine;
}

std::shared_ptr<Machine> Cluster::Find(const std::string& name) { return machines_[name].lock(); }

bool Cluster::Sleep(Nanos duration, const Machine& machine) {
  world.processes.Sleep(duration, [&] { return machine.must_stop; });
  return !machine.must_stop;
}

bool Cluster::WaitUntil(const std::function<bool()>& condition, const Machine& machine) {
  world.processes.WaitUntil([&] { return machine.must_stop || condition(); });
  return !machine.must_stop;
}

void Cluster::Finish() {
  is_finished_ = true;
  for (const auto& [name, weak] : machines_) {
    if (const std::shared_ptr<Machine> machine = weak.lock()) machine->must_stop = true;
  }
  world.processes.Recheck();
}

bool Cluster::Note(const std::string& who, const std::string& call, const absl::Status& status) {
  Note(who, Cat(call, ": ", status.ToString()));
  return status.ok();
}

}  // namespace dquob::sim
