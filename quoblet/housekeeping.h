#ifndef DQUOB_QUOBLET_HOUSEKEEPING_H_
#define DQUOB_QUOBLET_HOUSEKEEPING_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "dquob/report.h"
#include "introspect/join_sampler.h"
#include "introspect/window_table.h"
#include "quoblet/request.h"
#include "quoblet/stage.h"
#include "quoblet/ticker.h"

namespace dquob {

class Core;

// Looks after a node's rules that keep state: it ticks them, and publishes what their windows have
// seen. What is done about that is up to the housekeeping rules. It sets no timer on a node without
// joins, or on one that lets no clock affect its answers. For the loop's thread only.
class Housekeeping {
 public:
  explicit Housekeeping(Core& core);

  // Opens the `sys.` channels and deploys the rules that read them.
  void Start(const Done<>& done);
  // Ends those channels.
  void Close();

  // Call these after each Install. A stage is forgotten once it is destroyed.
  void WatchRule(const std::string& name, const std::shared_ptr<Stage>& stage);
  void WatchSubscription(uint64_t id, const Stages& stages);

  // Publishes the samples and reports that are due at `now`.
  void Sample(Instant now);

  std::vector<WindowStats> Stats() const;

 private:
  struct Watched {
    std::weak_ptr<Stage> stage;
    std::unique_ptr<JoinSampler> sampler;
  };

  absl::Status OpenChannels();
  void Watch(std::string name, const std::shared_ptr<Stage>& stage, bool carries_on);
  void ForgetDestroyed();
  void WakeAt(Instant due);

  Core& core_;
  Ticker ticker_;
  const std::shared_ptr<WindowTable> windows_ = std::make_shared<WindowTable>();
  std::vector<Watched> watched_;
  std::shared_ptr<Channel> samples_;
  std::shared_ptr<Channel> reports_;
  Instant wakes_at_ = kNever;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_HOUSEKEEPING_H_
