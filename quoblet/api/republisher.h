#ifndef DQUOB_QUOBLET_API_REPUBLISHER_H_
#define DQUOB_QUOBLET_API_REPUBLISHER_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/node.h"
#include "dquob/recording.h"

namespace dquob {

// The producing end of a channel whose items were stamped long ago. Only Progress items advance it.
// Envelopes pass unchanged, except that those which go to a hub get new epochs. One thread uses it
// at a time.
class Republisher {
 public:
  // The channel has the topic's type and declared clocks.
  static absl::StatusOr<Republisher> Open(Node& node, std::string_view channel, const Topic& topic,
                                          ChannelOptions options);

  // An event waits for blocking subscribers; safe to retry after DeadlineExceeded.
  absl::Status Publish(const Item& item, absl::Duration timeout = absl::InfiniteDuration());
  // The error that Publish would give because the channel has ended, if it has.
  absl::Status CheckOpen() const;
  // As Publisher::Close. If the channel has ended already, that end stands.
  absl::Status Close(const absl::Status& status, absl::Duration timeout = absl::InfiniteDuration());

  // Of the node that has the channel.
  absl::StatusOr<NodeStats> Stats() const;

 private:
  struct Room;

  Republisher(Publisher publisher, uint64_t epoch_shift);
  bool AwaitRoom(absl::Duration timeout);

  Publisher publisher_;
  uint64_t epoch_shift_;
  std::shared_ptr<Room> room_;
  bool is_full_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_REPUBLISHER_H_
