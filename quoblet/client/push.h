#ifndef DQUOB_QUOBLET_CLIENT_PUSH_H_
#define DQUOB_QUOBLET_CLIENT_PUSH_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "quoblet/catalog/deliveries.h"
#include "quoblet/catalog/source_feed.h"
#include "quoblet/client/upstream.h"

namespace dquob {

// Sends all of a channel to the node that is to host it. If that node is lost, the events wait in
// the stream's queue, under its policy, while it reconnects. What the node had not acknowledged is
// then a Gap for the readers. It keeps itself alive until its Delivery has a result. For the loop's
// thread only.
class Push : public std::enable_shared_from_this<Push> {
 public:
  struct Options {
    size_t queue_bytes = 0;
    absl::Duration patience;  // For the host to answer, at first and after each loss.
    uint32_t producers = 0;   // As ChannelOptions::producers.
  };

  // `done` is called when the host has accepted or refused the channel.
  static void Start(std::shared_ptr<Upstream> host, Waits& waits, Deliveries& deliveries,
                    std::shared_ptr<SourceFeed> feed, const Options& options,
                    const Done<absl::StatusOr<std::shared_ptr<Delivery>>>& done);

  Push(std::shared_ptr<Upstream> host, Waits& waits, Deliveries& deliveries,
       std::shared_ptr<SourceFeed> feed, const Options& options);

 private:
  // Gives the step from which a producer that declares none is to count.
  void Ask(Instant deadline, const Done<absl::StatusOr<int64_t>>& done);
  void Send(Instant deadline, const Done<absl::StatusOr<int64_t>>& done);
  // The host is there, but its channel is in another run, which may be that of a killed job.
  void AwaitTurn(const absl::Status& busy, const Done<absl::StatusOr<int64_t>>& done);
  void AwaitEnd();
  void Reconnect(Instant deadline);
  void Finish(const absl::Status& result);

  const std::shared_ptr<Upstream> host_;
  Network& network_;
  Waits& waits_;
  Deliveries& deliveries_;
  const std::shared_ptr<SourceFeed> feed_;
  const Options options_;
  const std::string job_;
  const std::shared_ptr<void> watch_;
  std::shared_ptr<Outbound> out_;
  std::shared_ptr<Tap> tap_;
  std::shared_ptr<Delivery> delivery_;
  bool is_acknowledged_ = false;           // Up to its End.
  std::optional<uint64_t> hosted_family_;  // Of the channel that last accepted it.
  std::optional<Instant> turn_due_by_;
  // Of the present stream.
  std::shared_ptr<Dialer> dialer_;
  uint32_t stream_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_PUSH_H_
