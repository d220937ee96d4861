#ifndef DQUOB_STORE_JETSTREAM_LINK_H_
#define DQUOB_STORE_JETSTREAM_LINK_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "dquob/limits.h"
#include "store/jetstream/client.h"

namespace dquob::jetstream {

// What the node lends to whatever reads or writes stored channels.
struct Host {
  std::string name;
  NatsAccess access;
  Limits limits;
  Nanos lease{};
  // Whether to sit out any outage. Otherwise one may last for the lease.
  bool is_tireless = false;
  // For any thread.
  std::function<bool()> is_stopping;
  std::function<void(const std::string&)> warn;
};

// The tries of one operation.
class Outage {
 public:
  // OK if the operation is to be tried again, after a pause that this has made. Otherwise the error
  // to give. Only Unavailable is worth another try, and only until `deadline`, or for the lease.
  absl::Status Endure(const Host& host, std::string_view endpoint, const absl::Status& error,
                      std::optional<Instant> deadline = {});
  void End() { *this = {}; }

 private:
  std::optional<Instant> since_;
  bool has_warned_ = false;
};

// A connection that rides out the loss of servers. Thread-safe.
class Link {
 public:
  static absl::StatusOr<std::shared_ptr<Link>> Open(const Host& host, std::string_view endpoint,
                                                    Instant deadline);
  Link(Host host, std::string name, std::unique_ptr<Client> client);

  const Host& host() const { return host_; }
  const std::string& name() const { return name_; }  // Fit to print.
  Client& client() const { return *client_; }

  // Gives what `attempt(client())` does, once that is not Unavailable. Errors name the endpoint.
  template <typename Attempt>
  auto Retry(const Attempt& attempt, std::optional<Instant> deadline = {}) const {
    for (Outage outage;;) {
      auto result = attempt(*client_);
      if (result.ok()) return result;
      absl::Status verdict = outage.Endure(host_, name_, ErrorOf(result), deadline);
      if (!verdict.ok()) return decltype(result)(std::move(verdict));
    }
  }

  // Makes this the one process that has the role named by `subject`, while the result lives.
  // AlreadyExists, with the message `taken`, if another is alive.
  absl::StatusOr<std::shared_ptr<void>> Claim(const std::string& subject,
                                              std::string_view taken) const;

 private:
  static absl::Status ErrorOf(const absl::Status& status) { return status; }
  template <typename T>
  static absl::Status ErrorOf(const absl::StatusOr<T>& result) {
    return result.status();
  }

  const Host host_;
  const std::string name_;
  const std::unique_ptr<Client> client_;
};

// How long a thread here waits before it looks at Host::is_stopping.
inline constexpr Nanos kGlance = std::chrono::milliseconds(100);

absl::Status Stopped();

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_LINK_H_
