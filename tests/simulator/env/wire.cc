#include "tests/simulator/env/wire.h"

#include <algorithm>

namespace dquob::sim {

void Wire::Open(End client, End listener) {
  ends_ = {std::move(client), std::move(listener)};
  std::erase_if(path_.wires, [](const std::weak_ptr<Wire>& wire) { return wire.expired(); });
  path_.wires.push_back(weak_from_this());
  Enqueue(kListener, {Packet::Kind::kOpen});
}

void Wire::Send(Side from, Parts message) {
  if (!is_broken_) return Enqueue(from, {Packet::Kind::kMessage, std::move(message)});
  if (from == kClient && keeps_stragglers_) stragglers_.push_back(std::move(message));
}

void Wire::Close(Side from) {
  if (!is_broken_) Enqueue(from, {Packet::Kind::kClose});
}

void Wire::Break(Nanos notice) {
  if (std::exchange(is_broken_, true)) return;
  keeps_stragglers_ = path_.dice.Percent(50);
  std::deque<Packet>& unsent = sent_by_[kClient];
  if (keeps_stragglers_) {
    for (size_t i = path_.dice.Below(unsent.size() + 1); i < unsent.size(); ++i) {
      if (unsent[i].kind == Packet::Kind::kMessage) stragglers_.push_back(unsent[i].message);
    }
  }
  for (const Side side : {kClient, kListener}) {
    sent_by_[side].clear();
    timeline_.After(path_.dice.UpTo(notice),
                    [self = shared_from_this(), side] { self->ends_[side].on_closed(); });
  }
}

void Wire::Enqueue(Side from, Packet packet) {
  Nanos& sent = busy_until_[from] = std::max(busy_until_[from], timeline_.now());
  if (path_.bytes_per_second > 0) {
    for (const Buffer& part : packet.message) {
      sent += Nanos(std::chrono::seconds(std::ssize(part.bytes()))) / path_.bytes_per_second;
    }
  }
  packet.due = sent + path_.delay + path_.dice.UpTo(path_.delay / 8);
  sent_by_[from].push_back(std::move(packet));
  if (sent_by_[from].size() == 1) PlanDelivery(from);
}

void Wire::PlanDelivery(Side from) {
  timeline_.At(std::max(sent_by_[from].front().due, path_.frozen_until),
               [self = shared_from_this(), from] { self->Deliver(from); });
}

void Wire::Deliver(Side from) {
  if (is_broken_) return;
  if (timeline_.now() < path_.frozen_until) return PlanDelivery(from);
  Packet packet = std::move(sent_by_[from].front());
  sent_by_[from].pop_front();
  if (!sent_by_[from].empty()) PlanDelivery(from);
  const End& to = ends_[from == kClient ? kListener : kClient];
  switch (packet.kind) {
    case Packet::Kind::kOpen:
      return to.on_open();
    case Packet::Kind::kMessage:
      return to.on_message(std::move(packet.message));
    case Packet::Kind::kClose:
      return to.on_closed();
  }
}

}  // namespace dquob::sim
