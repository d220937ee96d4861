#ifndef DQUOB_TESTS_INTROSPECT_RIG_H_
#define DQUOB_TESTS_INTROSPECT_RIG_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "dquob/node.h"

namespace dquob {

class NodeRoot;

// A real node with no workers and no timers, whose housekeeping clock the test moves. It has the
// channels `a` and `b`, whose events have a timestamp `t` and a key `k`, and may come in any order.
class HousekeepingRig {
 public:
  explicit HousekeepingRig(NodeOptions options = {});
  ~HousekeepingRig();

  absl::Status Deploy(std::string_view text);
  Rule Find(std::string_view rule);
  absl::StatusOr<Subscription> Subscribe(std::string_view sql,
                                         const SubscribeOptions& options = {});

  void Publish(const std::string& channel, absl::Duration timestamp, int64_t key = 0);
  // `count` events with timestamps evenly spread from `first` to `last`, in seconds.
  void Publish(const std::string& channel, int count, double first, double last);

  // Moves the clock to `elapsed` after the last Deploy or Subscribe, or after the last Pass if that
  // is later, and lets the housekeeping rules act on what is then due.
  void Pass(absl::Duration elapsed);

  NodeStats Stats();
  // Of the first window on `channel`, or of that rule's.
  WindowStats Window(std::string_view channel, std::string_view rule = "");
  std::optional<uint64_t> Size(std::string_view channel, std::string_view rule = "");

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::shared_ptr<NodeRoot> root_;
  std::map<std::string, Publisher> publishers_;
  std::vector<std::string> warnings_;
  std::chrono::steady_clock::time_point now_;
};

// The events that are waiting, as JSON.
std::vector<std::string> TakeEvents(Subscription& subscription);

}  // namespace dquob

#endif  // DQUOB_TESTS_INTROSPECT_RIG_H_
