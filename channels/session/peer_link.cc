#include "channels/session/peer_link.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "channels/session/outbound.h"

namespace dquob {
namespace {

Backlog BacklogOf(const std::map<uint32_t, std::shared_ptr<Outbound>>& streams) {
  Backlog total;
  for (const auto& [id, stream] : streams) {
    const Backlog own = stream->backlog();
    total.unsent += own.unsent;
    total.on_the_way += own.on_the_way;
    total.unread += own.unread;
  }
  return total;
}

}  // namespace

void PeerLink::Introduce(std::string peer, std::string endpoint) {
  if (id_ == 0) id_ = ++network_.last_link;
  network_.links[id_] = weak_from_this();
  peer_ = std::move(peer);
  endpoint_ = std::move(endpoint);
  owes_answer_ = true;
}

void PeerLink::Close() {
  if (id_ != 0) network_.links.erase(std::exchange(id_, 0));
}

void PeerLink::Add(uint32_t stream, std::weak_ptr<Outbound> out, std::weak_ptr<Inbound> in) {
  if (!network_.measures) return;
  MutexLock lock(mutex_);
  streams_[stream] = {std::move(out), std::move(in)};
}

std::map<uint32_t, std::shared_ptr<Outbound>> PeerLink::Outbounds() {
  std::map<uint32_t, std::shared_ptr<Outbound>> alive;
  MutexLock lock(mutex_);
  std::erase_if(streams_, [](const auto& entry) {
    return entry.second.out.expired() && entry.second.in.expired();
  });
  for (const auto& [id, stream] : streams_) {
    if (std::shared_ptr<Outbound> out = stream.out.lock()) alive.emplace(id, std::move(out));
  }
  return alive;
}

std::unique_ptr<wire::PingT> PeerLink::NewPing() {
  if (!network_.measures) return nullptr;
  for (const auto& [id, stream] : Outbounds()) stream->ReviewSampling(network_.Now());
  MutexLock lock(mutex_);
  std::unique_ptr<wire::PingT> ping =
      meter_.NewPing({network_.Now(), network_.clock.WallNs()}, bytes_in_);
  ping->hurry = network_.Now() < network_.hurry_until.load();
  return ping;
}

bool PeerLink::OnPing(const wire::PingT& ping) {
  if (!network_.measures) return false;
  const LinkMeter::Time now{network_.Now(), network_.clock.WallNs()};
  const std::map<uint32_t, std::shared_ptr<Outbound>> streams = Outbounds();
  const Backlog backlog = BacklogOf(streams);
  peer_hurries_ = ping.hurry;

  MutexLock lock(mutex_);
  meter_.OnPing(ping, now, backlog);
  for (const wire::Transfer& transfer : ping.transfers) {
    const auto stream = streams.find(transfer.stream());
    if (stream == streams.end()) continue;
    const auto ns = static_cast<double>(std::max<int64_t>(transfer.ns(), 0));
    Outbound::Times& times = stream->second->times();
    times.transfer_ns.Add(ns, now.steady);
    meter_.OnTransfer(times.bytes.value().value_or(0), ns, now.steady);
  }
  return !ping.least_lag_ns && owes_answer_.exchange(false);
}

std::optional<double> PeerLink::OnTimedEvent(uint32_t stream, const EventTiming& timing) {
  if (!network_.measures) return std::nullopt;
  MutexLock lock(mutex_);
  return meter_.OnTimedEvent(stream, timing, network_.Now());
}

LinkFigures PeerLink::InboundFigures() {
  MutexLock lock(mutex_);
  LinkFigures figures = meter_.Figures(network_.Now(), {});
  figures.bytes_in = bytes_in_;
  return figures;
}

LinkFigures PeerLink::Figures() {
  const std::map<uint32_t, std::shared_ptr<Outbound>> streams = Outbounds();
  const Backlog backlog = BacklogOf(streams);
  uint64_t lost = lost_by_closed_;
  for (const auto& [id, stream] : streams) lost += stream->level().lost;

  MutexLock lock(mutex_);
  LinkFigures figures = meter_.Figures(network_.Now(), backlog);
  figures.streams = streams_.size();
  figures.bytes_in = bytes_in_;
  figures.lost = lost;
  return figures;
}

}  // namespace dquob
