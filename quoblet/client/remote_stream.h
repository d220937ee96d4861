#ifndef DQUOB_QUOBLET_CLIENT_REMOTE_STREAM_H_
#define DQUOB_QUOBLET_CLIENT_REMOTE_STREAM_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "channels/session/pump.h"
#include "quoblet/catalog/stream_batch.h"
#include "quoblet/client/upstream.h"
#include "quoblet/dataflow/item_source.h"
#include "quoblet/protocol/request.h"

namespace dquob {

// The results of a query that another node runs for this one. A StreamBatch asks for it; destroying
// it unsubscribes. For the loop's thread only.
class RemoteStream final : public WantedStream {
 public:
  RemoteStream(std::shared_ptr<Upstream> upstream, QueryRequest request);
  RemoteStream(const RemoteStream&) = delete;
  RemoteStream& operator=(const RemoteStream&) = delete;
  ~RemoteStream() override;

  uint32_t id() const { return id_; }
  const std::shared_ptr<Upstream>& upstream() const { return upstream_; }
  // The rest is for a stream that has been accepted.
  const Schema& schema() const { return schema_; }

  // It is read in one of two ways. The first feeds `channel`, verified as `schema`; its other items
  // go to `on_mark` instead, if that is given. The second is for a subscriber's own thread.
  void PumpInto(const std::shared_ptr<Channel>& channel, const Schema& schema,
                Pump::MarkHandler on_mark = nullptr);
  std::unique_ptr<ItemSource> ReadDirectly() const;
  // As Feed::IdleAt, for what has been pumped.
  Instant IdleAt() const { return pump_ != nullptr ? pump_->IdleAt() : Instant::min(); }

  // Whether the other node has lately said that its other readers are waiting on this stream.
  bool IsHoldingUp() const;
  // Answers that, as in wire::Revise.
  void ReportStalled(const std::string& reader, bool yields);
  // For a stream that is read directly: a count that grows as it is read, and whether more waits.
  uint64_t items_read() const { return items_read_->load(std::memory_order_relaxed); }
  bool has_unread() const { return inbound_->has_frames(); }
  // For the same, while the loop is its reader: `notify` is called, on any thread and with a lock
  // held, when more has come. Null ends that.
  void OnUnread(std::function<void()> notify);

  void SetParameters(const Parameters& parameters, const Done<>& done);
  void WantProgress();
  // As Feed::PutSeam, for a stream that has been asked for.
  void PutSeam(Seam seam, const Done<>& done);
  // Unsubscribes, and ends the stream with `status` after what has arrived.
  void Fail(const absl::Status& status);

 private:
  const void* node() const override { return upstream_.get(); }
  void AskFor(const Group& group, Instant deadline) override;

  const std::shared_ptr<Upstream> upstream_;
  QueryRequest request_;
  const std::shared_ptr<Dialer> dialer_;
  const uint32_t id_;
  const std::shared_ptr<Inbound> inbound_;
  const std::shared_ptr<const Instant> held_up_at_ = upstream_->FollowHoldUps(id_);
  const std::shared_ptr<std::atomic<uint64_t>> items_read_ =
      std::make_shared<std::atomic<uint64_t>>();
  Schema schema_;
  std::shared_ptr<void> watch_;
  std::shared_ptr<Pump> pump_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_REMOTE_STREAM_H_
