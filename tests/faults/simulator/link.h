#ifndef DQUOB_TESTS_FAULTS_SIMULATOR_LINK_H_
#define DQUOB_TESTS_FAULTS_SIMULATOR_LINK_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <random>

#include "channels/session/inbound.h"
#include "channels/sink.h"
#include "channels/wire/parts.h"
#include "channels/wire/sender.h"

namespace dquob::simulator {

// What the links of one simulation share.
struct Weather {
  // From 0 to `bound` - 1. The standard distributions differ between libraries.
  uint64_t Below(uint64_t bound) { return random() % bound; }

  std::mt19937_64 random;
  uint64_t frames = 0;             // Due for delivery so far, acknowledgements included.
  uint64_t parts = 0;              // Of those, the parts of large frames.
  std::optional<uint64_t> cut_at;  // The one at which its link is cut instead.
  bool protocol_broken = false;
};

// One stream between two nodes: the real Sender, Splitter, Assembler and Inbound, and in place of
// ZeroMQ two queues of frames. Nothing moves but by the calls below, each of which says whether it
// did anything.
class Link final : public Sink {
 public:
  Link(Weather& weather, QueueLimits limits);

  void PutEvent(Offer& event) override;
  void PutMark(const Item& mark) override;
  QueueLevel level() const override { return sender_.level(); }

  const std::shared_ptr<Inbound>& inbound() const { return inbound_; }
  // Whether the sender knows that everything has arrived.
  bool finished() const { return sender_.finished(); }

  bool Flush();
  bool DeliverFrame();
  bool DeliverAck();
  // Reconnects, and at the next call resumes. What is sent in between arrives out of turn.
  bool Mend();

  // Loses what is on its way, but for some that straggles in later if `stragglers`.
  void Cut(bool stragglers);
  // The lease runs out, or the sender's node restarts.
  void Expire();

 private:
  class AckSocket;
  enum class State : uint8_t { kUp, kDown, kUnresumed, kExpired };

  bool connected() const { return state_ == State::kUp || state_ == State::kUnresumed; }
  std::optional<Frame> Take(std::deque<Frame>& flight);
  void Send();
  void Transmit();
  std::optional<Frame> Assemble(const Frame& part);

  Weather& weather_;
  Sender sender_;
  Sender::Outbox outbox_;
  Splitter splitter_;
  std::vector<Frame> split_;
  Assembler assembler_;
  const std::shared_ptr<Inbound> inbound_;
  State state_ = State::kUp;
  std::deque<Frame> frames_;
  std::deque<Frame> acks_;
};

}  // namespace dquob::simulator

#endif  // DQUOB_TESTS_FAULTS_SIMULATOR_LINK_H_
