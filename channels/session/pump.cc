#include "channels/session/pump.h"

#include <utility>

namespace dquob {
namespace {

// So that one stream does not keep the loop from the others.
constexpr int kFramesPerTurn = 16;

}  // namespace

std::shared_ptr<Pump> Pump::Start(Network& network, std::shared_ptr<Inbound> from, Schema schema,
                                  std::shared_ptr<Channel> to, MarkHandler on_mark) {
  auto pump = std::make_shared<Pump>(network, std::move(from), std::move(schema), std::move(to),
                                     std::move(on_mark));
  pump->from_->SetListener(pump->Waker(&Pump::Run));
  if (network.pumps.size() == network.pumps.capacity()) {
    std::erase_if(network.pumps, [](const std::weak_ptr<Pump>& each) { return each.expired(); });
  }
  network.pumps.push_back(pump);
  return pump;
}

void Pump::FinishAll(Network& network, const absl::Status& status) {
  for (const std::weak_ptr<Pump>& each : std::exchange(network.pumps, {})) {
    const std::shared_ptr<Pump> pump = each.lock();
    if (pump == nullptr) continue;
    pump->from_->Fail(status);
    pump->finishing_ = true;
    pump->stalled_ = pump->held_ = false;
    pump->gate_ = nullptr;
    pump->Run();
  }
}

void Pump::Release() {
  held_ = false;
  Waker (&Pump::Run)();
}

void Pump::CatchUp() {
  while (!stalled_ && !held_ && from_->has_frames()) Run();
}

Pump::Pump(Network& network, std::shared_ptr<Inbound> from, Schema schema,
           std::shared_ptr<Channel> to, MarkHandler on_mark)
    : network_(network),
      from_(std::move(from)),
      to_(std::move(to)),
      on_mark_(std::move(on_mark)),
      decoder_(std::move(schema), network.limits) {}

std::function<void()> Pump::Waker(void (Pump::*method)()) {
  return [&loop = network_.loop, work = IfAlive(weak_from_this(), method)] { loop.Post(work); };
}

void Pump::Resume() {
  stalled_ = !to_->HasRoom(Waker(&Pump::Resume));
  Run();
}

void Pump::Run() {
  for (int frames = 0; !stalled_ && !held_;) {
    const Decoder::Found found =
        std::exchange(event_waits_, false) ? decoder_.VerifyAgain() : decoder_.Next();
    bool has_room = true;
    if (found == Decoder::Found::kEvent) {
      if (const EventTiming* timing = decoder_.timing()) {
        if (const auto age_ns = from_->OnTimedEvent(*timing))
          to_->age_ns()->Add(*age_ns, network_.Now());
      }
      Offer event = decoder_.OfferedEvent();
      held_ = event_waits_ = gate_ && std::exchange(gate_, nullptr)(event.envelope);
      if (held_) return;
      has_room = to_->Forward(event);
    } else if (found != Decoder::Found::kNothing) {
      if (found == Decoder::Found::kMalformed) to_->CountRefused();
      has_room = on_mark_(decoder_.TakeMark());
    } else if (++frames > kFramesPerTurn && !finishing_) {
      return Waker(&Pump::Run)();
    } else if (std::optional<ReceivedFrame> frame = from_->Take()) {
      decoder_.Start(*std::move(frame));
    } else {
      return;
    }
    stalled_ = !has_room && !finishing_ && !to_->HasRoom(Waker(&Pump::Resume));
  }
}

}  // namespace dquob
