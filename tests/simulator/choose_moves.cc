#include <algorithm>
#include <array>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "tests/simulator/choose.h"

namespace dquob::sim {
namespace {

// Spaces the events so that several are on their way during a move.
void SpreadEvents(Dice& dice, Nanos crossing, Scenario& scenario) {
  for (Scenario::Producer& producer : scenario.producers) {
    for (Scenario::Run& run : producer.runs) {
      const Nanos longest = std::min(crossing * (1 << dice.Below(4)), scenario.settle / 2);
      for (size_t i = 1; i < run.events.size(); ++i) run.events[i].pause = dice.UpTo(longest);
    }
  }
}

// Up to a few crossings before some event of the reader's own channels.
Nanos ChooseActionTime(Dice& dice, Nanos crossing, const Scenario& scenario,
                       const Scenario::Reader& reader) {
  const Scenario::Channel& channel = scenario.channels[dice.OneOf(reader.query.channels)];
  const Scenario::Run& run = scenario.producers[dice.OneOf(channel.producers)].runs[0];
  Nanos time = run.start + run.warm_up;
  for (size_t i = 0, count = 1 + dice.Below(run.events.size()); i < count; ++i) {
    time += run.events[i].pause;
  }
  return std::max(Nanos(0), time - dice.UpTo(4 * crossing));
}

void ChooseActions(Dice& dice, Nanos crossing, const Scenario& scenario, Scenario::Reader& reader) {
  constexpr std::array kPlaces = {Placement::kSource, Placement::kRelay, Placement::kSink};
  Scenario::Query& query = reader.query;
  reader.placement = Placement::kAuto;
  reader.has_edition = query.kind == Scenario::Query::Kind::kEvents &&
                       query.text.starts_with("SELECT *") &&
                       query.text.find("UNION") == std::string::npos && dice.Percent(50);
  if (reader.has_edition) {
    const char* edition =
        dice.Percent(50) ? "x.key - x.key + $edition" : "array_max(x.v[:$edition + 1])";
    query.text = absl::StrReplaceAll(
        query.text, {{"SELECT *", Cat("SELECT x.id AS id, ", edition, " AS edition")}});
    query.selects_all = false;
  }
  for (size_t left = 1 + dice.Below(5); left > 0; --left) {
    const Nanos at = ChooseActionTime(dice, crossing, scenario, reader);
    reader.actions.push_back({at, dice.OneOf(kPlaces)});
    if (reader.has_edition && dice.Percent(45))
      reader.actions.push_back({at + dice.UpTo(5 * crossing)});
  }
  std::ranges::stable_sort(reader.actions, {}, &Scenario::Action::at);
}

}  // namespace

void ChooseMoves(Dice& dice, Scenario& scenario) {
  if (dice.Percent(55)) return;
  Nanos crossing{0};
  for (const Scenario::Link& link : scenario.links) crossing += link.delay;
  if (dice.Percent(80)) SpreadEvents(dice, crossing, scenario);
  for (Scenario::Reader& reader : scenario.readers) {
    // A query with state is asked to move too, and must refuse.
    if (dice.Percent(reader.query.has_state ? 30 : 85))
      ChooseActions(dice, crossing, scenario, reader);
  }
}

}  // namespace dquob::sim
