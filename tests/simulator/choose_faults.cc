#include <algorithm>
#include <chrono>

#include "tests/simulator/choose.h"

namespace dquob::sim {
namespace {

Scenario::Fault ChooseFault(Dice& dice, const Scenario& scenario) {
  using Kind = Scenario::Fault::Kind;
  const Scenario::Link link = dice.OneOf(scenario.links);
  Scenario::Fault fault{.at = ChooseBusyTime(dice, scenario)};
  fault.duration = dice.Percent(20) ? scenario.lease + dice.UpTo(scenario.lease / 2)
                                    : dice.UpTo(scenario.settle * (dice.Percent(50) ? 1 : 4));
  if (dice.Percent(60)) {
    fault.kind = dice.Percent(65) ? Kind::kCut : Kind::kFreeze;
    fault.machine = link.client;
    fault.peer = link.listener;
    return fault;
  }
  fault.kind = dice.Percent(75) ? Kind::kKill : Kind::kShutdown;
  fault.machine = dice.Percent(75) ? link.listener : link.client;
  // A process that dies resets its connections, but a machine that dies does not.
  fault.notice = dice.Percent(70) ? link.delay : Nanos(std::chrono::seconds(5));
  return fault;
}

}  // namespace

void ChooseFaults(Dice& dice, Scenario& scenario) {
  if (dice.Percent(50)) return;
  Nanos healed{0};
  for (size_t left = 1 + dice.Below(4); left > 0; --left) {
    const Scenario::Fault& fault = scenario.faults.emplace_back(ChooseFault(dice, scenario));
    healed = std::max(healed, fault.at + fault.duration + fault.notice);
  }
  std::ranges::stable_sort(scenario.faults, {}, &Scenario::Fault::at);
  if (scenario.rounds == 1 || dice.Percent(60)) return;
  // A second round that comes after all the trouble shows that the nodes have recovered.
  for (Scenario::Producer& producer : scenario.producers) {
    producer.runs[1].start += healed + scenario.lease + scenario.settle - producer.runs[0].start;
    producer.runs[1].start = std::max(producer.runs[1].start, Nanos(0));
  }
}

}  // namespace dquob::sim
