#include <algorithm>
#include <chrono>

#include "tests/simulator/choose.h"

namespace dquob::sim {
namespace {

using namespace std::chrono_literals;

// The span of timestamps and steps that one round may use.
constexpr int64_t kRoundSpan = 100;

void ChooseDelays(Dice& dice, Scenario& scenario) {
  size_t slow_links = dice.Percent(25) ? 2 : 0;
  Nanos longest{0};
  Nanos sum{0};
  for (Scenario::Link& link : scenario.links) {
    link.delay = dice.Between(5us, dice.Percent(50) ? 200us : dice.Percent(60) ? 5ms : 80ms);
    if (slow_links > 0 && dice.Percent(35)) {
      --slow_links;
      link.delay = dice.Between(200ms, dice.Percent(60) ? 600ms : 2s);
    }
    longest = std::max(longest, link.delay);
    sum += link.delay;
    if (dice.Percent(15)) scenario.share_a_clock.insert({link.client, link.listener});
  }
  // A redial, a handshake on the slowest link, and a round trip over all of them.
  scenario.settle = 400ms + 8 * longest + 3 * sum;
  scenario.lease = sum > 500ms ? Nanos(30s) : dice.Between(10s, 15s);
}

Nanos FirstEventOf(const Scenario::Run& run) {
  return run.start + run.warm_up + run.events.front().pause;
}

Scenario::Run ChooseRun(Dice& dice, const Scenario& scenario, size_t producer, size_t round,
                        int64_t first_time) {
  const Nanos settle = scenario.settle;
  Scenario::Run run;
  if (round == 0 || dice.Percent(50)) run.start = dice.UpTo(2 * settle);
  if (dice.Percent(25)) run.start += dice.UpTo(6s);
  // The longer kind lets all who start early connect, and so puts them behind the barrier.
  if (dice.Percent(85)) run.warm_up = dice.UpTo(settle) + (dice.Percent(85) ? 3 * settle / 2 : 0ns);
  if (dice.Percent(50)) run.linger = dice.UpTo(3 * settle);
  run.keeps_node = round + 1 < scenario.rounds && dice.Percent(35);
  run.last_progress = first_time + kRoundSpan;

  const Nanos longest_pause = dice.Percent(40) ? Nanos(0) : dice.Percent(50) ? 1ms : settle / 2;
  // Two producers of one channel never share a time, so ASOF has no tie to break.
  auto time = first_time + 10 + static_cast<int64_t>(producer % 2);
  for (size_t i = 0, count = 3 + dice.Below(8); i < count; ++i) {
    time += 2 * static_cast<int64_t>(1 + dice.Below(3));
    const auto key = static_cast<int64_t>(10 * round + dice.Below(2));
    run.events.push_back({dice.UpTo(longest_pause), {ReadingId(round, producer, i), time, key}});
  }
  run.events.front().pause = dice.Percent(65) ? Nanos(0) : dice.UpTo(2 * settle);
  return run;
}

void ChooseRuns(Dice& dice, Scenario& scenario) {
  const auto has_hub = [](const Scenario::Channel& channel) { return channel.hub.has_value(); };
  const bool time_goes_on = std::ranges::any_of(scenario.channels, has_hub) || dice.Percent(30);
  for (size_t i = 0; i < scenario.producers.size(); ++i) {
    for (size_t round = 0; round < scenario.rounds; ++round) {
      const int64_t first_time = time_goes_on ? kRoundSpan * static_cast<int64_t>(round) : 0;
      scenario.producers[i].runs.push_back(ChooseRun(dice, scenario, i, round, first_time));
    }
    scenario.all_started =
        std::max(scenario.all_started, FirstEventOf(scenario.producers[i].runs[0]));
  }
}

// Mostly before the producers are ready.
Nanos ChooseStart(Dice& dice, Scenario& scenario, size_t percent_late) {
  const Nanos start =
      dice.Percent(percent_late) ? ChooseBusyTime(dice, scenario) : dice.UpTo(scenario.settle / 2);
  scenario.all_started = std::max(scenario.all_started, start);
  return start;
}

void ChooseChanges(Dice& dice, const Scenario& scenario, Scenario::Deployment& deployment) {
  using Kind = Scenario::Change::Kind;
  for (size_t left = dice.Below(3); left > 0; --left) {
    const Scenario::Change change{ChooseBusyTime(dice, scenario), static_cast<Kind>(dice.Below(6)),
                                  dice.OneOf(deployment.rules)};
    deployment.changes.push_back(change);
    if (change.kind != Kind::kDisable) continue;
    deployment.changes.push_back(
        {change.at + dice.UpTo(scenario.settle), Kind::kEnable, change.rule});
  }
  std::ranges::stable_sort(deployment.changes, {}, &Scenario::Change::at);
}

void ChooseWait(Dice& dice, Scenario& scenario, Scenario::Producer& producer) {
  const Scenario::Channel& channel = scenario.channels[producer.channel];
  size_t readers = 0;
  size_t followers = 0;
  for (const Scenario::Reader& reader : scenario.readers) {
    if (!reader.query.channels.contains(producer.channel)) continue;
    ++readers;
    if (reader.follow && !scenario.HasHub(reader.query)) ++followers;
  }
  if (channel.hub || readers == 0 || !dice.Percent(35)) return;
  // A rule counts too, and hides its own readers.
  const bool has_rule = std::ranges::any_of(scenario.rules, [&](const Scenario::Rule& rule) {
    return rule.query.channels.contains(producer.channel);
  });
  for (size_t round = 0; round < scenario.rounds; ++round) {
    Scenario::Run& run = producer.runs[round];
    run.awaited_subscribers = has_rule ? 1 : round == 0 ? readers : followers;
    run.awaits_every_reader = !has_rule && run.awaited_subscribers == readers;
  }
}

}  // namespace

Nanos ChooseBusyTime(Dice& dice, const Scenario& scenario) {
  const Scenario::Run& run = scenario.producers[dice.Below(scenario.producers.size())].runs[0];
  Nanos time = run.start + run.warm_up;
  for (size_t i = 0, count = 1 + dice.Below(run.events.size()); i < count; ++i) {
    time += run.events[i].pause;
  }
  const Nanos spread = scenario.settle / (1 << dice.Below(12));
  return std::max(Nanos(0), time + dice.Between(-spread, spread));
}

void ChooseSchedule(Dice& dice, Scenario& scenario) {
  scenario.rounds = dice.Percent(35) ? 2 : 1;
  ChooseDelays(dice, scenario);
  ChooseRuns(dice, scenario);
  for (Scenario::Server& server : scenario.servers) server.start = ChooseStart(dice, scenario, 8);
  for (Scenario::Deployment& deployment : scenario.deployments) {
    deployment.start = deployment.sender.empty() ? scenario.servers[deployment.server].start
                                                 : ChooseStart(dice, scenario, 15);
    ChooseChanges(dice, scenario, deployment);
  }
  for (Scenario::Reader& reader : scenario.readers) {
    reader.start = ChooseStart(dice, scenario, 20);
    reader.follow = dice.Percent(scenario.rounds > 1 ? 70 : 10);
    if (dice.Percent(50)) reader.rejoin = 4 * scenario.settle + dice.UpTo(scenario.lease);
  }
  for (Scenario::Reader& reader : scenario.readers) {
    reader.timeout = scenario.all_started - reader.start + 4 * scenario.settle + dice.UpTo(5s);
  }
  for (Scenario::Producer& producer : scenario.producers) ChooseWait(dice, scenario, producer);
}

}  // namespace dquob::sim
