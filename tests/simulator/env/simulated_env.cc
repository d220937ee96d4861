#include "tests/simulator/env/simulated_env.h"

#include <chrono>
#include <utility>

#include "base/status.h"
#include "tests/simulator/env/simulated_port.h"

namespace dquob::sim {
namespace {

class SimulatedDoorbell final : public Doorbell {
 public:
  SimulatedDoorbell(std::shared_ptr<SimulatedLoop> loop, const TimeSource& clock)
      : loop_(std::move(loop)), clock_(clock), fd_(loop_->NewDescriptor()) {}
  ~SimulatedDoorbell() override { Silence(); }

  void Ring() const override { loop_->SetReadable(fd_, true); }
  int fd() const override { return fd_; }
  void Silence() const override { loop_->SetReadable(fd_, false); }
  void Wait(std::span<pollfd> /*fds*/, Instant deadline) const override {
    if (deadline > clock_.Now()) Misused("a thread waited for a doorbell, and not in Loop::Call");
    Silence();
  }

 private:
  const std::shared_ptr<SimulatedLoop> loop_;
  const TimeSource& clock_;
  const int fd_;
};

std::shared_ptr<Host> NewHost(World& world, const std::string& name, Instant origin, Dice& dice) {
  auto loop =
      std::make_shared<SimulatedLoop>(world.timeline, world.processes, origin, Dice(dice.Next()));
  return std::make_shared<Host>(Host{name, std::move(loop), Dice(dice.Next())});
}

}  // namespace

SimulatedClock::SimulatedClock(const World& world, const std::string& name) : world_(world) {
  using std::chrono::hours;
  constexpr Nanos kWallEpoch = hours(24 * 365 * 55);
  Dice dice(world.seed, Cat("clock ", name));
  origin_ = Instant(dice.Between(hours(1), hours(100)));
  wall_origin_ = kWallEpoch + dice.UpTo(std::chrono::minutes(5));
  id_ = dice.Next() | 1;
}

SimulatedEnv::SimulatedEnv(World& world, const Options& options)
    : network_(world.network),
      shares_memory_(options.shares_memory),
      clock_(world, options.clock.empty() ? options.machine : options.clock),
      dice_(world.seed, Cat("env ", ++world.envs_made)),
      host_(NewHost(world, options.machine, clock_.origin(), dice_)),
      transport_(world.network, host_),
      omitted_(options.omitted) {}

std::shared_ptr<LocalPort> SimulatedEnv::NewLocalPort(Network& /*network*/) {
  return shares_memory_ ? NewSimulatedPort(network_, host_) : nullptr;
}

LoadReading SimulatedEnv::ReadLoad() {
  const std::chrono::duration<double> elapsed = Now() - std::exchange(load_.at, Now());
  if (is_busy_) load_.machine += elapsed.count() * static_cast<double>(load_.cores);
  return load_;
}

void SimulatedEnv::SetBusy(bool is_busy) {
  ReadLoad();
  is_busy_ = is_busy;
}

absl::StatusOr<std::unique_ptr<Doorbell>> SimulatedEnv::NewDoorbell() {
  return std::make_unique<SimulatedDoorbell>(host_->loop, clock_);
}

}  // namespace dquob::sim
