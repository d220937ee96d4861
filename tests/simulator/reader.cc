#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "quoblet/api/handles.h"
#include "quoblet/subscriptions/placement_name.h"
#include "tests/simulator/actors.h"

namespace dquob::sim {
namespace {

SubscribeOptions OptionsOf(const Scenario::Reader& plan) {
  SubscribeOptions options{.placement = plan.placement,
                           .timeout = absl::FromChrono(plan.timeout),
                           .rejoin = absl::FromChrono(plan.rejoin),
                           .follow = plan.follow};
  if (plan.has_edition) options.parameters = {{"edition", int64_t{0}}};
  if (plan.from_upstreams) return options;
  for (const std::string& node : plan.from) options.from.push_back(EndpointOf(node));
  return options;
}

// Never waits, so it can run in a step of the timeline.
void TakeItems(Cluster& cluster, const std::string& name, Subscription& subscription,
               History::Reader& history) {
  while (history.ended == kNotYet) {
    const PlacementChoice* const before = &subscription.placement();
    const absl::StatusOr<Item> item = subscription.Next(absl::ZeroDuration());
    const PlacementChoice& place = subscription.placement();
    if (&place != before && place.reason.starts_with("it was ")) {
      history.moves.push_back(history.rows.size());
      cluster.Note(name, Cat("now runs ", Describe(place)));
    }
    if (absl::IsDeadlineExceeded(item.status())) return;
    if (!item.ok() || item->end() != nullptr) {
      history.ended = cluster.world.now();
      history.end = item.ok() ? item->end()->status : item.status();
      cluster.Note(name, "End", history.end);
      cluster.world.processes.Recheck();
    } else if (const Event* event = item->event()) {
      cluster.Note(name, history.rows.emplace_back(ToRow(*event)).text);
    } else if (const Gap* gap = item->gap()) {
      history.gaps.push_back({history.rows.size(), gap->count});
      cluster.Note(name, Cat("Gap: ", gap->ToString()));
    }
  }
}

void Act(Cluster& cluster, const Scenario::Reader& plan, const Machine& machine,
         Subscription& subscription, History::Reader& history) {
  const auto is_over = [&] { return machine.must_stop || history.ended < kNotYet; };
  for (const Scenario::Action& action : plan.actions) {
    cluster.world.processes.Sleep(std::max(action.at - cluster.world.now(), Nanos(0)), is_over);
    if (is_over()) return;
    if (action.move_to) {
      const absl::Status begun = BeginMove(subscription, *action.move_to);
      history.moves_begun += cluster.Note(plan.name, Describe(action), begun) ? 1 : 0;
      continue;
    }
    history.editions.push_back(kNotYet);
    const absl::Status changed =
        subscription.SetParameters({{"edition", int64_t{std::ssize(history.editions)}}});
    if (cluster.Note(plan.name, Describe(action), changed))
      history.editions.back() = cluster.world.now();
  }
}

}  // namespace

void Read(Cluster& cluster, size_t reader) {
  const Scenario::Reader& plan = cluster.scenario.readers[reader];
  History::Reader& history = cluster.history.readers[reader];
  const std::shared_ptr<Machine> machine = cluster.Boot(
      plan.name, /*listens=*/false, plan.from_upstreams ? plan.from : std::vector<std::string>());
  history.began = cluster.world.now();
  absl::StatusOr<Subscription> subscription =
      machine->node->Subscribe(plan.query.text, OptionsOf(plan));
  if (cluster.Note(plan.name, "Subscribe", subscription.status())) {
    history.subscribed = cluster.world.now();
    const auto take = [&] {
      if (!machine->must_stop) TakeItems(cluster, plan.name, *subscription, history);
    };
    take();
    machine->env->loop().Observe(take);
    Act(cluster, plan, *machine, *subscription, history);
    cluster.WaitUntil([&] { return history.ended < kNotYet; }, *machine);
    machine->env->loop().Observe(nullptr);
    subscription->Close();
  } else {
    history.ended = cluster.world.now();
    history.end = subscription.status();
  }
  history.was_stopped = machine->must_stop && !cluster.is_finished();
  machine->node.reset();
}

}  // namespace dquob::sim
