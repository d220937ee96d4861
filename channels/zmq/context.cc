#include "channels/zmq/context.h"

#include <algorithm>
#include <cerrno>
#include <vector>

#include "base/doorbell.h"
#include "base/sync.h"

namespace dquob {
namespace {

// A connection takes three, with its monitor.
constexpr int kMaxSockets = 1 << 14;
// A context and its first socket take six. The rest allow for what other threads open meanwhile.
constexpr size_t kDescriptorsToStart = 10;

}  // namespace

bool HasSpareDescriptors(size_t count) {
  return std::ranges::all_of(std::vector<EventDoorbell>(count), &EventDoorbell::ok);
}

std::shared_ptr<zmq::context_t> NewContext() {
  static auto* const mutex = new Mutex;
  MutexLock lock(*mutex);
  if (!HasSpareDescriptors(kDescriptorsToStart)) throw zmq::error_t(EMFILE);
  // ZeroMQ starts OpenPGM with its first context and stops it with its last, and the two can race.
  // This one has no socket, and so no thread.
  [[maybe_unused]] static const auto* const never_last = new zmq::context_t;
  auto context = std::make_shared<zmq::context_t>(/*io_threads=*/1, kMaxSockets);
  // A context starts with its first socket, and must do so while the descriptors are spare.
  const zmq::socket_t first(*context, zmq::socket_type::pair);
  return context;
}

std::shared_ptr<zmq::context_t> SharedContext() {
  static auto* const mutex = new Mutex;
  static auto* const current = new std::weak_ptr<zmq::context_t>;
  MutexLock lock(*mutex);
  std::shared_ptr<zmq::context_t> context = current->lock();
  if (context == nullptr) *current = context = NewContext();
  return context;
}

}  // namespace dquob
