#include "tests/simulator/scenario.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "quoblet/subscriptions/placement_name.h"
#include "tests/simulator/env/trace.h"

namespace dquob::sim {
namespace {

std::string DescribeProducer(const Scenario& scenario, const Scenario::Producer& producer) {
  const Scenario::Channel& channel = scenario.channels[producer.channel];
  std::string text = Cat(producer.name, " produces ", channel.name,
                         channel.hub ? Cat(" on ", scenario.servers[*channel.hub].name) : "",
                         producer.allows_blocking ? ", blocking" : "",
                         producer.announces ? ", announced\n" : "\n");
  for (const Scenario::Run& run : producer.runs) {
    text += Cat("  starts at ", InSeconds(run.start), ", advertises after ", InSeconds(run.warm_up),
                ", awaits ", run.awaited_subscribers, ", publishes ", run.events.size(),
                ", lingers ", InSeconds(run.linger), run.keeps_node ? ", keeps its node\n" : "\n");
  }
  return text;
}

std::string DescribeDeployment(const Scenario& scenario, const Scenario::Deployment& deployment) {
  const std::string& server = scenario.servers[deployment.server].name;
  std::string text =
      Cat(deployment.sender.empty() ? server : deployment.sender, " deploys on ", server, " at ",
          InSeconds(deployment.start), deployment.independent ? ", independent\n" : "\n");
  for (const size_t rule : deployment.rules)
    text += Cat("  ", scenario.rules[rule].Statement(), "\n");
  for (const Scenario::Change& change : deployment.changes) {
    text += Cat("  at ", InSeconds(change.at), ", ", scenario.rules[change.rule].name, ": ",
                Describe(change.kind), "\n");
  }
  return text;
}

std::string DescribeReader(const Scenario::Reader& reader) {
  std::string actions;
  for (const Scenario::Action& action : reader.actions)
    actions += Cat("  at ", InSeconds(action.at), ", ", Describe(action), "\n");
  return Cat(reader.name, " starts at ", InSeconds(reader.start),
             reader.from_upstreams ? ", upstreams " : ", from ", absl::StrJoin(reader.from, " "),
             ", at ", NameOf(reader.placement), ", timeout ", InSeconds(reader.timeout),
             ", rejoin ", InSeconds(reader.rejoin), reader.follow ? ", follows" : "", "\n  ",
             reader.query.text, "\n", actions);
}

}  // namespace

std::string Scenario::Rule::Statement() const {
  return Cat("CREATE OR REPLACE VIEW ", name, " AS ", query.text, ";");
}

bool Scenario::HasHub(const Query& query) const {
  return std::ranges::any_of(query.channels, [&](size_t i) { return channels[i].hub.has_value(); });
}

bool Scenario::HasOnlyHubs(const Query& query) const {
  return std::ranges::all_of(query.channels, [&](size_t i) { return channels[i].hub.has_value(); });
}

std::string Describe(Scenario::Change::Kind kind) {
  constexpr std::array kNames = {"deploy again",
                                 "replace with the same text",
                                 "replace with another text",
                                 "disable",
                                 "enable",
                                 "drop"};
  return kNames[static_cast<size_t>(kind)];
}

std::string Describe(const Scenario::Action& action) {
  return action.move_to ? Cat("move to the ", NameOf(*action.move_to)) : "next edition";
}

std::string Describe(const Scenario::Fault& fault) {
  constexpr std::array kNames = {"cut", "freeze", "kill", "shut down"};
  return Cat(kNames[static_cast<size_t>(fault.kind)], " ", fault.machine,
             fault.peer.empty() ? "" : " - ", fault.peer, " for ", InSeconds(fault.duration));
}

std::string Describe(const Scenario& scenario) {
  std::string text =
      Cat("lease ", InSeconds(scenario.lease), ", settles in ", InSeconds(scenario.settle), "\n");
  for (const auto& producer : scenario.producers) text += DescribeProducer(scenario, producer);
  for (const Scenario::Server& server : scenario.servers) {
    text += Cat(server.name, " starts at ", InSeconds(server.start),
                server.upstreams.empty() ? "" : ", relays ", absl::StrJoin(server.upstreams, " "),
                "\n");
  }
  for (const auto& deployment : scenario.deployments)
    text += DescribeDeployment(scenario, deployment);
  for (const Scenario::Reader& reader : scenario.readers) text += DescribeReader(reader);
  for (const Scenario::Link& link : scenario.links) {
    text += Cat(link.client, " - ", link.listener, " takes ", InSeconds(link.delay), "\n");
  }
  for (const Scenario::Fault& fault : scenario.faults) {
    text += Cat("at ", InSeconds(fault.at), ", ", Describe(fault), "\n");
  }
  return text;
}

}  // namespace dquob::sim
