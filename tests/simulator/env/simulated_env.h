#ifndef DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_ENV_H_
#define DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_ENV_H_

#include <cstdint>
#include <memory>
#include <set>
#include <string>

#include "base/env.h"
#include "tests/simulator/env/simulated_transport.h"
#include "tests/simulator/env/world.h"

namespace dquob::sim {

class SimulatedClock final : public TimeSource {
 public:
  // Clocks of one name agree. Any others differ by up to days, and their wall clocks by minutes.
  SimulatedClock(const World& world, const std::string& name);

  Instant Now() const override { return origin_ + world_.now(); }
  int64_t WallNs() const override { return (wall_origin_ + world_.now()).count(); }
  uint64_t id() const override { return id_; }

  Instant origin() const { return origin_; }

 private:
  const World& world_;
  Instant origin_;
  Nanos wall_origin_;
  uint64_t id_;
};

// The surroundings of one node in a World.
class SimulatedEnv final : public Env {
 public:
  struct Options {
    std::string machine;
    std::string clock;  // By default, the machine's name.
    std::set<Safeguard> omitted;
    bool shares_memory = false;
  };

  SimulatedEnv(World& world, const Options& options);

  const TimeSource& clock() const override { return clock_; }
  SimulatedLoop& loop() override { return *host_->loop; }
  Transport& transport() override { return transport_; }
  std::shared_ptr<LocalPort> NewLocalPort(Network& network) override;
  uint64_t RandomId() override { return dice_.Next() | 1; }
  absl::StatusOr<std::unique_ptr<Doorbell>> NewDoorbell() override;
  LoadReading ReadLoad() override;
  double ThreadSeconds() override { return thread_seconds_ += thread_step_; }
  bool Omits(Safeguard safeguard) const override { return omitted_.contains(safeguard); }

  Host& host() { return *host_; }
  // From now on other programs keep all the machine's cores busy, or none.
  void SetBusy(bool is_busy);
  // What ThreadSeconds gains at each call, and so what an event costs in a trial.
  void SetThreadStep(double seconds) { thread_step_ = seconds; }

 private:
  SimulatedNetwork& network_;
  const bool shares_memory_;
  const SimulatedClock clock_;
  Dice dice_;
  const std::shared_ptr<Host> host_;
  SimulatedTransport transport_;
  const std::set<Safeguard> omitted_;
  double thread_seconds_ = 0;
  double thread_step_ = 1e-6;
  LoadReading load_{.at = Now(), .cores = 4};
  bool is_busy_ = false;
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_ENV_H_
