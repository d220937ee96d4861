#ifndef DQUOB_BASE_ENV_H_
#define DQUOB_BASE_ENV_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "base/clock.h"
#include "base/doorbell.h"
#include "base/loop.h"
#include "base/processor_use.h"

namespace dquob {

class LocalPort;
class Transport;
struct Network;

// All that a node takes from its surroundings. Each node has its own. The system's is in
// channels/zmq/, and the simulator gives another. Thread-safe.
class Env {
 public:
  // Protections that the simulator takes out, to show that it notices their absence.
  enum class Safeguard : uint8_t { kStartBarrier, kMissedStartGap };

  virtual ~Env() = default;

  virtual const TimeSource& clock() const = 0;
  Instant Now() const { return clock().Now(); }
  virtual Loop& loop() = 0;
  virtual Transport& transport() = 0;
  // The way to nodes on the same host, for a network that outlives it. Null if there is none.
  virtual std::shared_ptr<LocalPort> NewLocalPort(Network& /*network*/) { return nullptr; }
  // Differs from every other node's numbers, and is never zero.
  virtual uint64_t RandomId() = 0;

  // Its descriptor is for loop().Watch.
  virtual absl::StatusOr<std::unique_ptr<Doorbell>> NewDoorbell() = 0;

  // As the functions of these names in processor_use.h.
  virtual LoadReading ReadLoad() = 0;
  virtual double ThreadSeconds() = 0;

  virtual bool Omits(Safeguard /*safeguard*/) const { return false; }
};

}  // namespace dquob

#endif  // DQUOB_BASE_ENV_H_
