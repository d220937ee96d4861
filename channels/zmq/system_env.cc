#include "channels/zmq/system_env.h"

#include <utility>

#include "base/random.h"
#include "base/thread_loop.h"
#include "channels/shm/system_port.h"
#include "channels/zmq/zmq_socket.h"

namespace dquob {
namespace {

class SystemEnv final : public Env {
 public:
  explicit SystemEnv(Resolver resolver) : transport_(std::move(resolver)) {}

  const TimeSource& clock() const override { return TimeSource::System(); }
  Loop& loop() override { return loop_; }
  Transport& transport() override { return transport_; }
  std::shared_ptr<LocalPort> NewLocalPort(Network& network) override {
    return NewSystemPort(network);
  }
  uint64_t RandomId() override { return dquob::RandomId(); }

  absl::StatusOr<std::unique_ptr<Doorbell>> NewDoorbell() override {
    auto doorbell = std::make_unique<EventDoorbell>();
    if (!doorbell->ok()) return absl::InternalError("too many open files");
    return doorbell;
  }

  LoadReading ReadLoad() override { return dquob::ReadLoad(Now()); }
  double ThreadSeconds() override { return dquob::ThreadSeconds(); }

 private:
  ZmqTransport transport_;
  ThreadLoop loop_;
};

}  // namespace

std::shared_ptr<Env> NewSystemEnv(Resolver resolver) {
  return std::make_shared<SystemEnv>(std::move(resolver));
}

}  // namespace dquob
