#include "store/jetstream/nats_connecting.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <random>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/random.h"
#include "base/status.h"
#include "store/jetstream/nats_errors.h"

namespace dquob::jetstream {
namespace {

// libnats starts by ignoring SIGPIPE and by reseeding rand(), both for the whole process.
void OpenLibrary() {
  struct sigaction on_pipe = {};
  sigaction(SIGPIPE, nullptr, &on_pipe);
  alignas(int64_t) std::array<char, 128> scratch{};
  char* const generator = initstate(1, scratch.data(), scratch.size());
  // It fails if the program has opened libnats itself. Any other failure shows in the next call.
  nats_Open(-1);
  setstate(generator);
  sigaction(SIGPIPE, &on_pipe, nullptr);
}

// libnats would report a damaged key as a server that does not answer.
bool CanSign(const std::string& seed) {
  unsigned char* signature = nullptr;
  int size = 0;
  const natsStatus status = nats_Sign(seed.c_str(), "trial", &signature, &size);
  std::free(signature);
  return status == NATS_OK;
}

natsStatus Configure(const Address& address, const std::string& node, OwnedOptions& owned) {
  natsStatus status = natsOptions_Create(owned.out());
  const auto set = [&](auto setter, auto... values) {
    if (status == NATS_OK) status = setter(owned.get(), values...);
  };
  std::vector<const char*> servers;
  for (const std::string& server : address.servers) servers.push_back(server.c_str());
  // libnats would use rand() for the order and for the jitter.
  std::ranges::shuffle(servers, std::minstd_rand(RandomId()));
  set(natsOptions_SetNoRandomize, true);
  set(natsOptions_SetReconnectJitter, 0, 0);
  set(natsOptions_SetServers, servers.data(), static_cast<int>(servers.size()));
  set(natsOptions_SetName, node.c_str());
  set(natsOptions_SetSendAsap, true);
  set(natsOptions_SetMaxReconnect, -1);
  set(natsOptions_SetReconnectWait, 250);
  set(natsOptions_SetFailRequestsOnDisconnect, true);
  // A server whose machine has gone is left within these.
  set(natsOptions_SetPingInterval, 3000);
  set(natsOptions_SetMaxPingsOut, 3);
  set(natsOptions_SetWriteDeadline, 10'000);
  // The default one prints.
  const natsErrHandler ignore = [](natsConnection*, natsSubscription*, natsStatus, void*) {};
  set(natsOptions_SetErrorHandler, ignore, nullptr);

  if (!address.creds_file.empty()) {
    set(natsOptions_SetUserCredentialsFromFiles, address.creds_file.c_str(), nullptr);
  } else if (!address.user.empty()) {
    set(natsOptions_SetUserInfo, address.user.c_str(), address.secret.c_str());
  } else if (!address.secret.empty()) {
    set(natsOptions_SetToken, address.secret.c_str());
  }
  const NatsAccess& access = address.access;
  if (access.tls) set(natsOptions_SetSecure, true);
  if (!access.ca.empty()) set(natsOptions_LoadCATrustedCertificates, access.ca.c_str());
  if (!access.key.empty()) {
    set(natsOptions_LoadCertificatesChain, access.certificate.c_str(), access.key.c_str());
  }
  return status;
}

}  // namespace

absl::Status MakeOptions(const Address& address, const std::string& node, OwnedOptions& options) {
  static std::once_flag opened;
  std::call_once(opened, OpenLibrary);
  if (const natsStatus status = Configure(address, node, options); status != NATS_OK) {
    return Invalid("cannot use the NATS settings: ", Explanation(status));
  }
  // Not before the options are made, which is what sets libnats up.
  if (!address.creds_file.empty() && !CanSign(address.seed)) {
    return Invalid(address.creds_file, " has no sound key under 'BEGIN USER NKEY SEED'");
  }
  return absl::OkStatus();
}

absl::Status WhyNotConnected(const Address& address, natsStatus status) {
  const std::string why = Explanation(status);
  const std::string lower = absl::AsciiStrToLower(why);
  if (status == NATS_CONNECTION_AUTH_FAILED || lower.find("authorization") != std::string::npos) {
    return absl::UnauthenticatedError(address.secret.empty() && address.creds_file.empty()
                                          ? "the server wants credentials"
                                          : "the server refused the credentials");
  }
  if (status == NATS_SECURE_CONNECTION_WANTED) {
    return absl::UnauthenticatedError("the server does not offer TLS");
  }
  if (status == NATS_SSL_ERROR || status == NATS_SECURE_CONNECTION_REQUIRED) {
    return absl::UnauthenticatedError(Cat("TLS failed: ", why));
  }
  // Under TLS 1.3 a refusal of our certificate comes after the handshake, as a closed connection.
  if (address.access.tls && status != NATS_NO_SERVER && status != NATS_TIMEOUT) {
    return absl::UnavailableError("the server hung up; it may want another client certificate");
  }
  return absl::UnavailableError(Cat("no NATS server answers (", why, ")"));
}

}  // namespace dquob::jetstream
