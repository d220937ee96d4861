#include "tests/simulator/oracle.h"

#include <algorithm>
#include <memory>
#include <string>

#include "quoblet/api/create_node.h"
#include "tests/simulator/env/simulated_env.h"

namespace dquob::sim {
namespace {

void MustSucceed(const absl::Status& status) {
  if (!status.ok()) Misused(("the oracle failed: " + status.ToString()).c_str());
}

std::vector<Reading> PublishedOn(const Scenario::Channel& channel, size_t round,
                                 const Scenario& scenario, const History& history) {
  std::vector<Reading> readings;
  for (const size_t producer : channel.producers) {
    for (size_t i = 0; i < history.runs[producer][round].published.size(); ++i) {
      readings.push_back(scenario.producers[producer].runs[round].events[i].reading);
    }
  }
  std::ranges::sort(readings, {}, &Reading::time);
  return readings;
}

std::vector<Row> AllRowsOf(Subscription& subscription) {
  std::vector<Row> rows;
  while (true) {
    const Item item = subscription.Next(absl::ZeroDuration()).value();
    if (const Gap* gap = item.gap()) MustSucceed(absl::DataLossError(gap->ToString()));
    if (const Event* event = item.event()) rows.push_back(ToRow(*event));
    if (const End* end = item.end()) {
      MustSucceed(end->status);
      return rows;
    }
  }
}

void AnswerRound(size_t round, const Scenario& scenario, const History& history,
                 std::vector<Answer>& answers) {
  World world(0);
  const auto env = std::make_shared<SimulatedEnv>(world, SimulatedEnv::Options{"oracle"});
  Node node = CreateNode({.workers = 0}, {.reoptimise = false, .introspect = false}, env).value();
  std::vector<Publisher> publishers;
  for (const Scenario::Channel& channel : scenario.channels) {
    publishers.push_back(node.Advertise(channel.name, ReadingSchema(), ReadingOptions()).value());
  }
  std::vector<Subscription> subscriptions;
  for (const Scenario::Reader& reader : scenario.readers) {
    std::string text;
    for (const size_t rule : reader.query.rules) text += scenario.rules[rule].Statement();
    SubscribeOptions options;
    if (reader.has_edition) options.parameters = {{"edition", int64_t{0}}};
    subscriptions.push_back(node.Subscribe(text + reader.query.text, options).value());
  }
  for (size_t i = 0; i < publishers.size(); ++i) {
    for (const Reading& reading : PublishedOn(scenario.channels[i], round, scenario, history)) {
      MustSucceed(publishers[i].Publish(ToRecord(reading)));
    }
    MustSucceed(publishers[i].Close());
  }
  for (size_t i = 0; i < answers.size(); ++i) {
    std::vector<Row>& rows = answers[i].emplace_back(AllRowsOf(subscriptions[i]));
    std::erase_if(rows, [](const Row& row) { return !row.has_id(); });
  }
}

}  // namespace

std::vector<Answer> AskOracle(const Scenario& scenario, const History& history) {
  std::vector<Answer> answers(scenario.readers.size());
  for (size_t round = 0; round < scenario.rounds; ++round) {
    AnswerRound(round, scenario, history, answers);
  }
  return answers;
}

}  // namespace dquob::sim
