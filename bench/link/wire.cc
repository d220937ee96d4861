#include "bench/link/wire.h"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <utility>

namespace dquob::bench {
namespace {

// A backlog moves in bursts of this long, since each one costs a wake-up.
constexpr double kBurstSeconds = 0.002;
constexpr double kMaxBurstBytes = 256 * 1024;
// A thread that wakes late makes up for at most this much.
constexpr double kMaxCatchUpSeconds = 0.25;
// Like a TCP window, this bounds the memory that a fast, long link takes.
constexpr size_t kMaxBytesInFlight = size_t{64} << 20;

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool Wire::Flow::MayRead() const {
  return !ended && !blocked && bytes_in_flight < kMaxBytesInFlight;
}

void Wire::Add(std::shared_ptr<Descriptor> from, std::shared_ptr<Descriptor> to) {
  flows_.push_back({.from = std::move(from), .to = std::move(to)});
}

double Wire::Advance(const LinkShape& shape, double now, std::vector<pollfd>& waits) {
  const bool up = shape.mbit_per_s > 0;
  if (!up) backlog_ = false;
  while (up && free_at_ <= now && SendNext(shape, now)) {
  }
  for (Flow& flow : flows_) Deliver(flow, now);
  flows_.remove_if([](const Flow& flow) { return flow.ended && flow.in_flight.empty(); });

  const bool busy = free_at_ > now;
  double next = busy ? free_at_ : std::numeric_limits<double>::infinity();
  for (const Flow& flow : flows_) {
    if (up && !busy && flow.MayRead()) waits.push_back({.fd = flow.from->get(), .events = POLLIN});
    if (flow.blocked) {
      waits.push_back({.fd = flow.to->get(), .events = POLLOUT});
    } else if (!flow.in_flight.empty()) {
      next = std::min(next, flow.in_flight.front().arrival);
    }
  }
  return next;
}

bool Wire::SendNext(const LinkShape& shape, double now) {
  for (auto flow = flows_.begin(); flow != flows_.end(); ++flow) {
    if (flow->MayRead() && Send(*flow, shape, now)) {
      flows_.splice(flows_.end(), flows_, flow);
      return true;
    }
  }
  backlog_ = false;
  return false;
}

bool Wire::Send(Flow& flow, const LinkShape& shape, double now) {
  const double bytes_per_s = shape.mbit_per_s * 1e6 / 8;
  scratch_.resize(static_cast<size_t>(
      std::clamp<double>(bytes_per_s * kBurstSeconds, kSegmentBytes, kMaxBurstBytes)));
  const ssize_t result = recv(flow.from->get(), scratch_.data(), scratch_.size(), MSG_DONTWAIT);
  if (result < 0 && errno == EAGAIN) return false;
  const size_t size = std::max<ssize_t>(result, 0);

  // Bytes that were already waiting left when the wire fell free, however late this thread is.
  const double start = backlog_ ? std::max(free_at_, now - kMaxCatchUpSeconds) : now;
  free_at_ = start + static_cast<double>(size) / bytes_per_s;
  int waiting = 0;
  backlog_ = ioctl(flow.from->get(), FIONREAD, &waiting) == 0 && waiting > 0;

  flow.in_flight.push_back({free_at_ + shape.delay_ms / 1e3, {scratch_.data(), size}});
  flow.bytes_in_flight += size;
  flow.ended = size == 0;
  bytes_ += size;
  Deliver(flow, now);
  return true;
}

void Wire::Deliver(Flow& flow, double now) {
  flow.blocked = false;
  while (!flow.in_flight.empty() && flow.in_flight.front().arrival <= now) {
    std::string& data = flow.in_flight.front().data;
    if (data.empty()) {
      shutdown(flow.to->get(), SHUT_WR);
    } else {
      const ssize_t sent =
          send(flow.to->get(), data.data(), data.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (sent < 0 && errno != EAGAIN) {
        flow.in_flight.clear();
        flow.ended = true;
        return;
      }
      const size_t size = std::max<ssize_t>(sent, 0);
      flow.bytes_in_flight -= size;
      data.erase(0, size);
      flow.blocked = !data.empty();
      if (flow.blocked) return;
    }
    flow.in_flight.pop_front();
  }
}

}  // namespace dquob::bench
