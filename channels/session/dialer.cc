#include "channels/session/dialer.h"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "base/status.h"

namespace dquob {
namespace {

// Sleeping and being woken costs both processes more than staying awake for so long.
constexpr Nanos kBriefSleep = std::chrono::microseconds(60);

}  // namespace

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
  WatchLink(watched);
  if (watched) {
    network_.loop.Watch(socket_->fd(), on_input_);
    network_.loop.Post(on_input_);  // What came meanwhile will not be signalled again.
  } else {
    network_.loop.Unwatch(socket_->fd());
  }
}

void Dialer::WatchLink(bool watched) {
  if (link_ == nullptr) return;
  watched ? network_.loop.Watch(link_->fd(), on_input_) : network_.loop.Unwatch(link_->fd());
}

bool Dialer::SwitchTo(const std::shared_ptr<LocalLink>& link, uint64_t token) {
  if (!session_.SwitchTo(link, token)) return false;
  {
    MutexLock reading(reading_);
    link_ = link;
    link_is_over_ = false;
  }
  WatchLink(watched_);
  network_.loop.Post(on_input_);
  Interrupt();
  return true;
}

void Dialer::DropLink() {
  if (link_ == nullptr) return;
  WatchLink(false);
  session_.DropLink();
  link_->Close();
  {
    MutexLock reading(reading_);
    link_.reset();
  }
  Interrupt();
}

bool Dialer::HasLostLink() {
  MutexLock reading(reading_);
  MutexLock lock(mutex_);
  return link_ != nullptr && link_is_over_ && messages_.empty();
}

void Dialer::AskForWelcome() { socket_->Send("", std::array<Frame, 1>()); }

std::optional<Socket::Arrival> Dialer::Receive(bool is_loop) {
  if (link_ != nullptr && !link_is_over_) {
    do {
      if (std::optional<Frame> frame = link_->Receive())
        return Socket::Arrival{.frame = *std::move(frame)};
    } while (is_loop && !link_->Arm());
    link_is_over_ = link_->is_over();
    if (link_is_over_) network_.loop.Post(on_input_);
    // Nothing comes on the socket while the link lasts.
    if (!is_loop && !link_is_over_) return std::nullopt;
  }
  std::optional<Socket::Arrival> arrival = socket_->Receive();
  if (arrival && arrival->connection >= 0) connection_ = arrival->connection;
  return arrival;
}

bool Dialer::Read(const Inbound* wanted) {
  MutexLock reading(reading_);
  bool any = false;
  while (std::optional<Socket::Arrival> arrival = Receive(/*is_loop=*/wanted == nullptr)) {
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
    Sleep(deadline);
  }
}

void Dialer::Sleep(Instant deadline) {
  std::shared_ptr<LocalLink> link;
  {
    MutexLock reading(reading_);
    if (!link_is_over_) link = link_;
  }
  std::array<pollfd, 2> fds = {
      {{}, {.fd = link != nullptr ? link->fd() : socket_->fd(), .events = POLLIN}}};
  if (link == nullptr) return doorbell_->Wait(fds, deadline);
  const Instant began = network_.Now();
  if (last_sleep_was_brief_) {
    const uint64_t read = link->bytes_read();
    for (const Instant end = std::min(deadline, began + kBriefSleep); network_.Now() < end;) {
      if (link->HasInput() || link->bytes_read() != read) return;
      std::this_thread::yield();
    }
  }
  if (link->Arm() && !link->is_over()) doorbell_->Wait(fds, deadline);
  last_sleep_was_brief_ = network_.Now() - began < kBriefSleep;
}

void Dialer::Interrupt() {
  MutexLock lock(mutex_);
  turn_.NotifyAll();
  if (has_leader_) doorbell_->Ring();
}

void Dialer::Close(const absl::Status& status) {
  if (closed_) return;  // Its descriptors' numbers may be another socket's by now.
  SetWatched(false);
  DropLink();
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
