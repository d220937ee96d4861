#include "channels/zmq/name_lookup.h"

#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/status.h"
#include "base/sync.h"
#include "base/thread.h"

namespace dquob {

absl::StatusOr<HostAddresses> ResolveHost(const std::string& host) {
  const addrinfo wanted = {.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &wanted, &first); error != 0) {
    return absl::UnavailableError(error == EAI_SYSTEM ? std::generic_category().message(errno)
                                                      : gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  HostAddresses addresses;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    std::array<char, NI_MAXHOST> digits = {};
    if (getnameinfo(each->ai_addr, each->ai_addrlen, digits.data(), digits.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0) {
      continue;
    }
    std::string address =
        each->ai_family == AF_INET6 ? Cat("[", digits.data(), "]") : digits.data();
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(std::move(address));
  }
  std::ranges::stable_partition(addresses, [](const std::string& each) { return each[0] != '['; });
  return addresses;
}

struct NameLookup::Outcome {
  void Set(absl::StatusOr<HostAddresses> found) {
    if (found.ok() && found->empty()) found = absl::UnavailableError("it has no address");
    MutexLock lock(mutex);
    result = std::move(found);
  }

  Mutex mutex;
  std::optional<absl::StatusOr<HostAddresses>> result ABSL_GUARDED_BY(mutex);
};

NameLookup::NameLookup(const Resolver& resolver, const std::string& host)
    : outcome_(std::make_shared<Outcome>()) {
  absl::StatusOr<std::thread> thread = StartThread(
      "dquob-lookup", [outcome = outcome_, resolver, host] { outcome->Set(resolver(host)); });
  // A lookup cannot be cancelled, and closing a socket must not wait for one.
  thread.ok() ? thread->detach() : outcome_->Set(thread.status());
}

std::optional<absl::StatusOr<HostAddresses>> NameLookup::Result() const {
  MutexLock lock(outcome_->mutex);
  return outcome_->result;
}

}  // namespace dquob
