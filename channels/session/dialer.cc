#include "channels/session/dialer.h"

#include <array>
#include <utility>

#include "base/status.h"

namespace dquob {

absl::StatusOr<std::shared_ptr<Dialer>> Dialer::Dial(Network& network, const std::string& endpoint,
                                                     std::function<void()> on_input) {
  DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Socket> socket,
                         network.env.transport().Dial(endpoint, network.security));
  DQUOB_ASSIGN_OR_RETURN(std::unique_ptr<Doorbell> doorbell, network.env.NewDoorbell());
  auto dialer = std::make_shared<Dialer>(network, socket, std::move(doorbell), std::move(on_input));
  // Close comes before destruction, and takes this callback away.
  socket->OnUnsignalledInput([self = dialer.get()] {
    self->Interrupt();
    if (self->watched_) self->network_.loop.Post(self->on_input_);
  });
  const auto follow = IfAlive(std::weak_ptr(dialer), &Dialer::FollowLink);
  if (const std::optional<int> fd = socket->link_fd()) network.loop.Watch(*fd, follow);
  follow();
  return dialer;
}

Dialer::Dialer(Network& network, std::shared_ptr<Socket> socket, std::unique_ptr<Doorbell> doorbell,
               std::function<void()> on_input)
    : network_(network),
      socket_(std::move(socket)),
      on_input_(std::move(on_input)),
      session_(network, socket_, ""),
      doorbell_(std::move(doorbell)) {}

void Dialer::FollowLink() {
  socket_->FollowLink();
  const Instant due = socket_->LinkDue();
  if (due >= link_due_) return;
  link_due_ = due;
  network_.loop.At(due, IfAlive(weak_from_this(), [due](Dialer& self) {
                     if (self.link_due_ != due) return;
                     self.link_due_ = kNever;
                     self.FollowLink();
                   }));
}

void Dialer::SetWatched(bool watched) {
  if (closed_ || watched_.exchange(watched) == watched) return;
  if (watched) {
    network_.loop.Watch(socket_->fd(), on_input_);
    network_.loop.Post(on_input_);  // What came meanwhile will not be signalled again.
  } else {
    network_.loop.Unwatch(socket_->fd());
  }
}

bool Dialer::Read(const Inbound* wanted) {
  MutexLock reading(reading_);
  bool any = false;
  while (std::optional<Socket::Arrival> arrival = socket_->Receive()) {
    any = true;
    if (std::unique_ptr<wire::MessageT> message = session_.Dispatch(*std::move(arrival))) {
      MutexLock lock(mutex_);
      messages_.push_back(std::move(message));
      if (wanted != nullptr) network_.loop.Post(on_input_);
    }
    // Whoever waits next reads on from here, but the loop would not know to.
    if (wanted != nullptr && wanted->has_frames() && !watched_) break;
  }
  return any;
}

void Dialer::ReadAll() {
  if (Read(nullptr)) Interrupt();
}

std::unique_ptr<wire::MessageT> Dialer::TakeMessage() {
  MutexLock lock(mutex_);
  if (messages_.empty() || closed_) return nullptr;
  std::unique_ptr<wire::MessageT> oldest = std::move(messages_.front());
  messages_.pop_front();
  return oldest;
}

bool Dialer::Await(const Inbound& stream, const std::atomic<bool>& cancelled, Instant deadline) {
  {
    MutexLock lock(mutex_);
    while (has_leader_ && !stream.has_frames() && !cancelled && turn_.Wait(mutex_, deadline)) {
    }
    if (has_leader_ || closed_ || stream.has_frames()) return stream.has_frames();
    has_leader_ = true;
  }
  Lead(stream, cancelled, deadline);
  MutexLock lock(mutex_);
  has_leader_ = false;
  turn_.NotifyAll();
  return stream.has_frames();
}

void Dialer::Lead(const Inbound& stream, const std::atomic<bool>& cancelled, Instant deadline) {
  while (true) {
    const bool any = Read(&stream);
    if (stream.has_frames() || cancelled || closed_) return;
    if (any) {
      MutexLock lock(mutex_);
      turn_.NotifyAll();
    }
    if (deadline != kNever && network_.Now() >= deadline) return;
    std::array<pollfd, 2> fds = {{{}, {.fd = socket_->fd(), .events = POLLIN}}};
    doorbell_->Wait(fds, deadline);
  }
}

void Dialer::Interrupt() {
  MutexLock lock(mutex_);
  turn_.NotifyAll();
  if (has_leader_) doorbell_->Ring();
}

void Dialer::Close(const absl::Status& status) {
  if (closed_) return;  // Its descriptors' numbers may be another socket's by now.
  SetWatched(false);
  if (const std::optional<int> fd = socket_->link_fd()) network_.loop.Unwatch(*fd);
  session_.Fail(status);
  {
    MutexLock lock(mutex_);
    closed_ = true;
    doorbell_->Ring();
    turn_.NotifyAll();
    // The leader leaves at once, and must not poll a descriptor that has been closed.
    while (has_leader_) turn_.Wait(mutex_);
  }
  socket_->Close();
}

}  // namespace dquob
