#ifndef DQUOB_CHANNELS_SESSION_PUMP_H_
#define DQUOB_CHANNELS_SESSION_PUMP_H_

#include <functional>
#include <memory>
#include <utility>

#include "channels/channel.h"
#include "channels/session/inbound.h"
#include "channels/session/network.h"
#include "channels/wire/decoder.h"

namespace dquob {

// Moves a stream from another node into a channel here, on the loop. While a blocking tap is full
// it stops, and so returns no credit. It runs until it is destroyed.
class Pump : public std::enable_shared_from_this<Pump> {
 public:
  // Gets each Progress, Gap and End, to pass on as it sees fit. Its result is Channel::Forward's.
  using MarkHandler = std::function<bool(const Item&)>;

  static std::shared_ptr<Pump> Start(Network& network, std::shared_ptr<Inbound> from, Schema schema,
                                     std::shared_ptr<Channel> to, MarkHandler on_mark);
  Pump(Network& network, std::shared_ptr<Inbound> from, Schema schema, std::shared_ptr<Channel> to,
       MarkHandler on_mark);

  // For a node that is shutting down. Every pump takes no more frames, and passes on those that it
  // has, room or no room, and then an End with `status`.
  static void FinishAll(Network& network, const absl::Status& status);

  // `holds` is shown the first event. If it says true, the pump waits there until Release.
  void HoldFirstEventIf(std::function<bool(const Envelope&)> holds) { gate_ = std::move(holds); }
  void Release();

  // Verifies the events to come as `schema`, which extends the one before.
  void Widen(Schema schema) { decoder_.Widen(std::move(schema)); }
  void RefuseAnnexes() { decoder_.RefuseAnnexes(); }
  // As Inbound::IdleAt, for the events that it has passed on.
  Instant IdleAt() const { return stalled_ || held_ ? Instant::min() : from_->IdleAt(); }

  // Whether the sender has finished, whatever is still to be passed on.
  bool HasAllArrived() const { return from_->IsClosed(); }
  // Passes on what has arrived, as far as there is room, without waiting for its next turn.
  void CatchUp();

 private:
  std::function<void()> Waker(void (Pump::*method)());
  void Resume();
  void Run();

  Network& network_;
  const std::shared_ptr<Inbound> from_;
  const std::shared_ptr<Channel> to_;
  const MarkHandler on_mark_;
  Decoder decoder_;
  std::function<bool(const Envelope&)> gate_;
  bool held_ = false;
  bool event_waits_ = false;  // In the decoder.
  bool stalled_ = false;
  bool finishing_ = false;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_PUMP_H_
