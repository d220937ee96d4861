#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "tests/simulator/actors.h"

namespace dquob::sim {
namespace {

class ProducerActor {
 public:
  ProducerActor(Cluster& cluster, size_t index)
      : cluster_(cluster),
        scenario_(cluster.scenario),
        plan_(scenario_.producers[index]),
        channel_(scenario_.channels[plan_.channel]),
        runs_(cluster.history.runs[index]) {}

  void Run() {
    for (round_ = 0; round_ < scenario_.rounds; ++round_) {
      if (round_ > 0) AwaitEndOfLastRound();
      cluster_.world.processes.Sleep(plan().start);
      if (machine_ != nullptr && machine_->must_stop) Stop();
      if (machine_ == nullptr) {
        std::vector<std::string> upcoming;
        if (plan_.announces) upcoming.push_back(channel_.name);
        machine_ = cluster_.Boot(plan_.name, /*listens=*/!channel_.hub, {}, upcoming);
        node_started_ = now();
      }
      run().node_started = node_started_;
      if (cluster_.Sleep(plan().warm_up, *machine_) && Advertise() && AwaitReaders()) Publish();
      publisher_.reset();
      if (!cluster_.Sleep(plan().linger, *machine_) || !plan().keeps_node) Stop();
      run().over = now();
    }
  }

 private:
  const Scenario::Run& plan() const { return plan_.runs[round_]; }
  History::Run& run() { return runs_[round_]; }
  Nanos now() const { return cluster_.world.now(); }

  void AwaitEndOfLastRound() {
    cluster_.world.processes.WaitUntil([&] {
      return std::ranges::all_of(cluster_.history.runs,
                                 [&](const auto& runs) { return runs[round_ - 1].over < kNotYet; });
    });
    // Until the other producer's End has spread, this run would join the channel's last.
    if (channel_.producers.size() > 1) cluster_.world.processes.Sleep(scenario_.settle);
  }

  void MarkEarlierRunsWithdrawn(size_t count) {
    for (size_t i = 0; i < count; ++i) runs_[i].withdrawn = std::min(runs_[i].withdrawn, now());
  }

  bool Advertise() {
    ChannelOptions options = ReadingOptions();
    options.allow_blocking = plan_.allows_blocking;
    if (channel_.hub) options.to = EndpointOf(scenario_.servers[*channel_.hub].name);
    options.timeout = absl::FromChrono(scenario_.all_started + 4 * scenario_.settle);
    MarkEarlierRunsWithdrawn(round_);
    absl::StatusOr<Publisher> publisher =
        machine_->node->Advertise(channel_.name, ReadingSchema(), options);
    if (!cluster_.Note(plan_.name, "Advertise", publisher.status())) return false;
    publisher_ = *std::move(publisher);
    run().advertised = now();
    return true;
  }

  bool AwaitReaders() {
    if (channel_.producers.size() > 1 && channel_.starts_together) {
      const auto is_known = [&](size_t producer) {
        const History::Run& other = cluster_.history.runs[producer][round_];
        return std::min(other.advertised, other.over) < kNotYet;
      };
      const auto all_are = [&] { return std::ranges::all_of(channel_.producers, is_known); };
      if (!cluster_.WaitUntil(all_are, *machine_)) return false;
      if (!channel_.hub && !cluster_.Sleep(scenario_.settle, *machine_)) return false;
    }
    if (plan().awaited_subscribers == 0) return true;
    const Nanos patience = std::max(scenario_.all_started - now(), Nanos(0)) + 5 * scenario_.settle;
    const absl::Status status =
        publisher_->WaitForSubscribers(plan().awaited_subscribers, absl::FromChrono(patience));
    run().found_subscribers = cluster_.Note(plan_.name, "WaitForSubscribers", status);
    if (!status.ok()) run().gave_up_waiting = now();
    return true;
  }

  void Publish() {
    for (const auto& [pause, reading] : plan().events) {
      if (!cluster_.Sleep(pause, *machine_)) return;
      const absl::Status status =
          publisher_->Publish(ToRecord(reading), {.timeout = absl::ZeroDuration()});
      if (!cluster_.Note(plan_.name, Cat("Publish ", reading.id), status)) return;
      run().published.push_back(now());
    }
    publisher_->Advance({plan().last_progress, plan().last_progress}).IgnoreError();
    run().closed = now();
    cluster_.Note(plan_.name, "Close", publisher_->Close());
  }

  void Stop() {
    MarkEarlierRunsWithdrawn(round_ + (run().node_started < kNotYet ? 1 : 0));
    if (!machine_->env->host().is_unplugged) {
      cluster_.Note(plan_.name, "Shutdown", machine_->node->Shutdown(absl::InfiniteDuration()));
    }
    machine_->node.reset();
    machine_.reset();
  }

  Cluster& cluster_;
  const Scenario& scenario_;
  const Scenario::Producer& plan_;
  const Scenario::Channel& channel_;
  std::vector<History::Run>& runs_;

  size_t round_ = 0;
  std::shared_ptr<Machine> machine_;
  Nanos node_started_{0};
  std::optional<Publisher> publisher_;
};

}  // namespace

void Produce(Cluster& cluster, size_t producer) { ProducerActor(cluster, producer).Run(); }

}  // namespace dquob::sim
