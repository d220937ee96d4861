#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "tests/simulator/actors.h"

namespace dquob::sim {
namespace {

absl::StatusOr<std::vector<Rule>> Deploy(Cluster& cluster, const Scenario::Deployment& deployment,
                                         Node& node, Nanos timeout) {
  const Scenario& scenario = cluster.scenario;
  std::string text;
  for (const size_t rule : deployment.rules) text += scenario.rules[rule].Statement();
  DeployOptions options{.independent = deployment.independent};
  options.target.timeout = absl::FromChrono(timeout);
  if (!deployment.sender.empty()) {
    options.target.endpoint = EndpointOf(scenario.servers[deployment.server].name);
  }
  return node.Deploy(text, options);
}

absl::Status Apply(Cluster& cluster, const Scenario::Deployment& deployment,
                   const Scenario::Change& change, Node& node, Rule& rule) {
  using Kind = Scenario::Change::Kind;
  const Scenario::Query& query = cluster.scenario.rules[change.rule].query;
  History::Rule& history = cluster.history.rules[change.rule];
  switch (change.kind) {
    case Kind::kDeployAgain:
      // A rule that comes back from being dropped has passed over events, as a disabled one has.
      for (const size_t each : deployment.rules) {
        cluster.history.rules[each].was_disabled |= cluster.history.rules[each].was_dropped;
      }
      return Deploy(cluster, deployment, node, 2 * cluster.scenario.settle).status();
    case Kind::kSameText:
      return rule.Replace(query.text);
    case Kind::kOtherText:
      history.was_reworded = true;
      return rule.Replace(query.reworded);
    case Kind::kDisable:
      history.was_disabled = true;
      return rule.Disable();
    case Kind::kEnable:
      return rule.Enable();
    case Kind::kDrop:
      history.was_dropped = true;
      return rule.Remove();
  }
  return absl::OkStatus();
}

}  // namespace

void Administer(Cluster& cluster, const Scenario::Deployment& deployment, Machine& machine) {
  const Scenario& scenario = cluster.scenario;
  const std::string& name = machine.env->host().name;
  const Nanos asked = cluster.world.now();
  for (const size_t rule : deployment.rules) {
    cluster.history.rules[rule].asked = asked;
    cluster.history.rules[rule].confirmed = kNotYet;
    cluster.history.rules[rule].was_refused = false;
  }
  // Independent rules go on waiting after the timeout.
  const Nanos timeout =
      4 * scenario.settle + (deployment.independent ? Nanos(0) : scenario.all_started);
  absl::StatusOr<std::vector<Rule>> rules = Deploy(cluster, deployment, *machine.node, timeout);
  for (const size_t rule : deployment.rules) {
    History::Rule& history = cluster.history.rules[rule];
    if (history.asked != asked) continue;  // The server's next life has deployed it since.
    history.confirmed = cluster.world.now();
    history.was_refused = !rules.ok();
  }
  if (!cluster.Note(name, Cat("Deploy ", scenario.rules[deployment.rules[0]].name),
                    rules.status())) {
    return;
  }
  for (const Scenario::Change& change : deployment.changes) {
    if (change.at < asked) continue;
    if (!cluster.Sleep(change.at - cluster.world.now(), machine)) return;
    Rule& rule = rules->at(change.rule - deployment.rules.front());
    const std::string call = Cat(rule.name(), ": ", Describe(change.kind));
    cluster.Note(name, call);
    cluster.Note(name, call, Apply(cluster, deployment, change, *machine.node, rule));
  }
}

void Serve(Cluster& cluster, size_t server) {
  const Scenario::Server& plan = cluster.scenario.servers[server];
  const std::shared_ptr<Machine> machine =
      cluster.Boot(plan.name, /*listens=*/true, plan.upstreams);
  size_t deploying = 0;
  for (const Scenario::Deployment& deployment : cluster.scenario.deployments) {
    if (deployment.server != server || !deployment.sender.empty()) continue;
    ++deploying;
    cluster.world.processes.Spawn(Cat("a deployment on ", plan.name), [&] {
      Administer(cluster, deployment, *machine);
      --deploying;
    });
  }
  cluster.WaitUntil([] { return false; }, *machine);
  const bool was_killed = machine->env->host().is_unplugged;
  cluster.Note(plan.name, "Shutdown", machine->node->Shutdown(absl::Seconds(was_killed ? 0 : 5)));
  cluster.world.processes.WaitUntil([&] { return deploying == 0; });
  machine->node.reset();
}

}  // namespace dquob::sim
