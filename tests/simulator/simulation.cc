#include "tests/simulator/simulation.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "tests/simulator/actors.h"
#include "tests/simulator/frame_text.h"

namespace dquob::sim {
namespace {

class Simulation {
 public:
  Simulation(uint64_t seed, const Scenario& scenario, const SimulationOptions& options)
      : world_(seed), scenario_(scenario), cluster_(world_, scenario, options.omitted) {
    world_.trace.PrintTo(options.trace);
    if (!options.traces_frames) return;
    world_.network.SetTap([this](const std::string& from, const std::string& to, Bytes part) {
      const std::string text = FrameText(part);
      if (!text.empty()) world_.trace.Print(Cat("    ", from, " > ", to), text);
    });
  }

  History Run() {
    PlanActors();
    Nanos healed{0};
    for (const Scenario::Fault& fault : scenario_.faults) {
      world_.timeline.At(fault.at, [this, &fault] { Inflict(fault); });
      healed = std::max(healed, fault.at + fault.duration + fault.notice);
    }
    world_.timeline.RunFor(healed);
    Await("a producer or a deployment has not finished", [this] { return working_ == 0; });
    Await("a reader is waiting for ever", [this] { return ReadersAreDone(); });
    if (AnyoneStillReads()) {
      const Nanos lease = scenario_.faults.empty() ? Nanos(0) : scenario_.lease;
      world_.timeline.RunFor(lease + 4 * scenario_.settle);
    }
    cluster_.Note("all", "stop");
    cluster_.Finish();
    Await("a node does not stop", [this] { return world_.processes.AllHaveFinished(); });
    History history = std::move(cluster_.history);
    if (!world_.processes.AllHaveFinished()) Misused(absl::StrJoin(history.hangs, "\n").c_str());
    history.hash = world_.trace.hash();
    history.length = world_.now();
    history.steps = world_.timeline.steps();
    return history;
  }

 private:
  void StartAt(Nanos time, const std::string& name, const std::function<void()>& program) {
    world_.timeline.At(time, [this, name, program] {
      if (!cluster_.is_finished()) world_.processes.Spawn(name, program);
    });
  }

  void StartServerAt(Nanos time, size_t server) {
    StartAt(time, scenario_.servers[server].name, [this, server] { Serve(cluster_, server); });
  }

  void PlanActors() {
    for (size_t i = 0; i < scenario_.producers.size(); ++i) {
      ++working_;
      StartAt(Nanos(0), scenario_.producers[i].name, [this, i] {
        Produce(cluster_, i);
        --working_;
      });
    }
    for (size_t i = 0; i < scenario_.servers.size(); ++i) {
      StartServerAt(scenario_.servers[i].start, i);
    }
    for (const Scenario::Deployment& deployment : scenario_.deployments) {
      if (deployment.sender.empty()) continue;
      ++working_;
      StartAt(deployment.start, deployment.sender, [this, &deployment] {
        Administer(cluster_, deployment, *cluster_.Boot(deployment.sender, /*listens=*/false));
        --working_;
      });
    }
    for (size_t i = 0; i < scenario_.readers.size(); ++i) {
      const Scenario::Reader& reader = scenario_.readers[i];
      StartAt(reader.start, reader.name, [this, i] { Read(cluster_, i); });
    }
  }

  void Inflict(const Scenario::Fault& fault) {
    using Kind = Scenario::Fault::Kind;
    cluster_.Note("fault", Describe(fault));
    SimulatedNetwork& network = world_.network;
    if (fault.kind == Kind::kCut) return network.Cut(fault.machine, fault.peer, fault.duration);
    if (fault.kind == Kind::kFreeze)
      return network.Freeze(fault.machine, fault.peer, fault.duration);
    const std::shared_ptr<Machine> machine = cluster_.Find(fault.machine);
    if (machine == nullptr) return;
    if (fault.kind == Kind::kKill) network.Unplug(machine->env->host(), fault.notice);
    if (std::exchange(machine->must_stop, true)) return;
    world_.processes.Recheck();
    for (size_t i = 0; i < scenario_.servers.size(); ++i) {
      if (scenario_.servers[i].name == fault.machine) StartServerAt(fault.at + fault.duration, i);
    }
  }

  // A reader of a hub, or one that follows, has no End to reach.
  bool ReadersAreDone() const {
    for (size_t i = 0; i < scenario_.readers.size(); ++i) {
      const Scenario::Reader& plan = scenario_.readers[i];
      const History::Reader& reader = cluster_.history.readers[i];
      const bool is_endless = plan.follow || scenario_.HasHub(plan.query);
      const Nanos done = is_endless ? std::min(reader.subscribed, reader.ended) : reader.ended;
      if (done == kNotYet && !reader.was_stopped) return false;
    }
    return true;
  }

  bool AnyoneStillReads() const {
    return std::ranges::any_of(cluster_.history.readers, [](const History::Reader& reader) {
      return reader.ended == kNotYet && !reader.was_stopped;
    });
  }

  void Await(const char* otherwise, const std::function<bool()>& condition) {
    const Nanos patience = 4 * scenario_.all_started + 10 * scenario_.lease + 80 * scenario_.settle;
    if (world_.timeline.RunUntil(condition, patience)) return;
    cluster_.history.hangs.push_back(
        Cat(world_.timeline.is_exhausted() ? "a loop spins, and " : "", otherwise,
            "; still running: ", absl::StrJoin(world_.processes.Unfinished(), ", ")));
  }

  World world_;
  const Scenario& scenario_;
  Cluster cluster_;
  size_t working_ = 0;  // Producers, and senders of deployments.
};

}  // namespace

History Simulate(uint64_t seed, const Scenario& scenario, const SimulationOptions& options) {
  return Simulation(seed, scenario, options).Run();
}

}  // namespace dquob::sim
