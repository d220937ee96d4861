#include "tests/faults/simulator/link.h"

#include <utility>

namespace dquob::simulator {

class Link::AckSocket final : public Socket {
 public:
  explicit AckSocket(Link& link) : link_(link) {}

  bool Send(const std::string& /*peer*/, std::span<const Frame> frames) override {
    if (link_.connected()) link_.acks_.insert(link_.acks_.end(), frames.begin(), frames.end());
    return link_.connected();
  }

  // An Inbound only sends.
  int fd() const override { return -1; }
  void OnUnsignalledInput(std::function<void()> /*notify*/) override {}
  std::optional<Arrival> Receive() override { return std::nullopt; }
  void Cork() override {}
  void Uncork() override {}
  void Close() override {}

 private:
  Link& link_;
};

Link::Link(Weather& weather, QueueLimits limits)
    : Sink({limits.overflow, BacklogFor(limits)}),
      weather_(weather),
      sender_(1, limits),
      inbound_(std::make_shared<Inbound>(std::make_shared<AckSocket>(*this), "", 1,
                                         WindowFor(limits))) {}

void Link::PutEvent(Offer& event) {
  sender_.AddEvent(event, /*hold=*/sender_.has_backlog() || weather_.Below(3) == 0, outbox_);
  Send();
}

void Link::PutMark(const Item& mark) {
  sender_.AddMark(mark, outbox_);
  Send();
}

void Link::Send() {
  if (connected()) frames_.insert(frames_.end(), outbox_.begin(), outbox_.end());
  outbox_.clear();
  Filled(sender_.level().bytes);
}

bool Link::Flush() {
  if (!sender_.holding()) return false;
  sender_.Flush(outbox_);
  Send();
  AnnounceRoom();
  return true;
}

std::optional<Frame> Link::Take(std::deque<Frame>& flight) {
  if (weather_.frames++ == weather_.cut_at) {
    Cut(/*stragglers=*/false);
    return std::nullopt;
  }
  Frame frame = std::move(flight.front());
  flight.pop_front();
  return frame;
}

bool Link::DeliverFrame() {
  if (frames_.empty()) return false;
  if (const std::optional<Frame> frame = Take(frames_)) {
    weather_.protocol_broken |=
        !inbound_->OnFrame(Load<ItemsHeader>(frame->head.bytes().data()), *frame);
  }
  return true;
}

bool Link::DeliverAck() {
  if (acks_.empty()) return false;
  if (const std::optional<Frame> frame = Take(acks_)) {
    weather_.protocol_broken |= !sender_.OnAck(Load<Ack>(frame->head.bytes().data()), outbox_);
    Send();
    AnnounceRoom();
  }
  return true;
}

bool Link::Mend() {
  if (state_ == State::kUp || state_ == State::kExpired) return false;
  state_ = state_ == State::kDown ? State::kUnresumed : State::kUp;
  if (state_ == State::kUp) inbound_->Resume();
  return true;
}

void Link::Cut(bool stragglers) {
  if (state_ != State::kExpired) state_ = State::kDown;
  for (std::deque<Frame>* flight : {&frames_, &acks_}) {
    flight->resize(stragglers ? weather_.Below(flight->size() + 1) : 0);
  }
}

void Link::Expire() {
  state_ = State::kExpired;
  Cut(/*stragglers=*/true);
  inbound_->Fail(absl::UnavailableError("the lease has run out"));
}

}  // namespace dquob::simulator
