#ifndef DQUOB_CHANNELS_SESSION_NETWORK_H_
#define DQUOB_CHANNELS_SESSION_NETWORK_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/block_source.h"
#include "base/env.h"
#include "base/loop.h"
#include "channels/queue_memory.h"
#include "channels/session/flusher.h"
#include "channels/session/pace.h"
#include "dquob/limits.h"
#include "dquob/security.h"

namespace dquob {

class Pump;
class PeerLink;

// What all the connections of one node share. It outlives them.
struct Network {
  Network(Env& env, std::string name, Nanos lease)
      : env(env), node_id(env.RandomId()), node_name(std::move(name)), lease(lease) {}

  Instant Now() const { return clock.Now(); }

  Env& env;
  const TimeSource& clock = env.clock();
  Loop& loop = env.loop();
  const uint64_t node_id;
  const std::string node_name;
  const Nanos lease;  // How long a silent peer is waited for.
  // These do not change once the loop runs.
  Security security;
  Limits limits;
  std::shared_ptr<QueueMemory> memory = std::make_shared<QueueMemory>(SIZE_MAX);
  std::shared_ptr<LocalPort> port;  // Null unless it may share memory.
  std::shared_ptr<BlockSource> blocks = std::make_shared<BlockSource>();
  bool measures = true;  // Whether pings and events carry times.

  Flusher flusher{env};
  Pace pace;
  std::atomic<uint64_t> malformed_frames = 0;
  std::vector<std::weak_ptr<Pump>> pumps;  // For the loop.

  std::atomic<Instant> hurry_until = Instant();  // Until then, peers are asked to ping often.
  // For the loop.
  Instant clock_origin = Now();                       // Of the clock that new peers are shown.
  std::map<uint64_t, std::weak_ptr<PeerLink>> links;  // By id.
  uint64_t last_link = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_NETWORK_H_
