#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "tests/simulator/actors.h"

namespace dquob::sim {
namespace {

SubscribeOptions OptionsOf(const Scenario::Reader& plan) {
  SubscribeOptions options{.placement = plan.placement,
                           .timeout = absl::FromChrono(plan.timeout),
                           .rejoin = absl::FromChrono(plan.rejoin),
                           .follow = plan.follow};
  if (plan.from_upstreams) return options;
  for (const std::string& node : plan.from) options.from.push_back(EndpointOf(node));
  return options;
}

// Never waits, so it can run in a step of the timeline.
void TakeItems(Cluster& cluster, const std::string& name, Subscription& subscription,
               History::Reader& history) {
  while (history.ended == kNotYet) {
    const absl::StatusOr<Item> item = subscription.Next(absl::ZeroDuration());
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
