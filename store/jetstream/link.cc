#include "store/jetstream/link.h"

#include <thread>
#include <utility>

#include "base/status.h"

namespace dquob::jetstream {

absl::Status Stopped() { return absl::CancelledError("the node has stopped"); }

absl::Status Outage::Endure(const Host& host, std::string_view endpoint, const absl::Status& error,
                            std::optional<Instant> deadline) {
  constexpr Nanos kWorthAWarning = std::chrono::seconds(10);
  if (!absl::IsUnavailable(error)) return Prefixed(endpoint, error);
  if (host.is_stopping()) return Stopped();
  if (!since_) since_ = Now();
  if (Now() >= deadline.value_or(host.is_tireless ? kNever : *since_ + host.lease)) {
    return Prefixed(endpoint, error);
  }
  if (Now() - *since_ > kWorthAWarning && !std::exchange(has_warned_, true)) {
    host.warn(Cat(endpoint, ": ", error.message(), "; still trying"));
  }
  std::this_thread::sleep_for(kGlance);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Link>> Link::Open(const Host& host, std::string_view endpoint,
                                                 Instant deadline) {
  DQUOB_ASSIGN_OR_RETURN(const Address address, ParseAddress(endpoint, host.access));
  for (Outage outage;;) {
    absl::StatusOr<std::unique_ptr<Client>> client = Client::Connect(address, host.name);
    if (client.ok()) return std::make_shared<Link>(host, address.name, *std::move(client));
    DQUOB_RETURN_IF_ERROR(outage.Endure(host, address.name, client.status(), deadline));
  }
}

Link::Link(Host host, std::string name, std::unique_ptr<Client> client)
    : host_(std::move(host)), name_(std::move(name)), client_(std::move(client)) {}

absl::StatusOr<std::shared_ptr<void>> Link::Claim(const std::string& subject,
                                                  std::string_view taken) const {
  DQUOB_ASSIGN_OR_RETURN(const bool is_taken,
                         Retry([&](Client& client) { return client.IsAnswered(subject); }));
  if (is_taken) return absl::AlreadyExistsError(Cat(name_, ": ", taken));
  return Retry([&](Client& client) { return client.Answer(subject); });
}

}  // namespace dquob::jetstream
