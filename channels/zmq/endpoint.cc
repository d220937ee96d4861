#include "channels/zmq/endpoint.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdint>

#include "absl/strings/numbers.h"
#include "base/status.h"

namespace dquob {
namespace {

struct Parts {
  std::string scheme;
  std::string address;  // For TCP, the host.
  std::string port;

  std::string Join() const { return Cat(scheme, "://", address, port.empty() ? "" : ":", port); }
};

absl::StatusOr<Parts> Split(const std::string& endpoint) {
  const size_t mark = endpoint.find("://");
  Parts parts;
  if (mark != std::string::npos) parts = {endpoint.substr(0, mark), endpoint.substr(mark + 3)};
  const bool known = parts.scheme == "tcp" || parts.scheme == "ipc" || parts.scheme == "inproc";
  if (parts.scheme == "nats") {
    return Invalid("this needs the endpoint of a dquob node, and nats:// names a NATS server");
  }
  if (!known || parts.address.empty()) {
    // What comes before an @ may be a password.
    const size_t at = endpoint.rfind('@');
    return Invalid("'", at == std::string::npos ? endpoint : Cat("...", endpoint.substr(at)),
                   "' is not an endpoint; write tcp://HOST:PORT, ipc://PATH or inproc://NAME");
  }
  if (parts.scheme == "ipc" && parts.address.size() >= sizeof(sockaddr_un::sun_path)) {
    return Invalid("the path in '", endpoint, "' is too long for a socket; the limit is ",
                   sizeof(sockaddr_un::sun_path) - 1, " bytes");
  }
  if (parts.scheme != "tcp") return parts;

  const size_t colon = parts.address.rfind(':');
  if (colon != std::string::npos) {
    parts.port = parts.address.substr(colon + 1);
    parts.address.resize(colon);
  }
  uint32_t port = 0;
  const bool valid_port =
      parts.port == "*" || (absl::SimpleAtoi(parts.port, &port) && port < 65536);
  if (!valid_port || parts.address.empty()) {
    return Invalid("'", endpoint, "' needs a host and a port, as in tcp://127.0.0.1:7400");
  }
  if (parts.address == "localhost") parts.address = "127.0.0.1";
  return parts;
}

bool IsLoopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  return host == "[::1]" || host == "lo";
}

// ZeroMQ deletes whatever is at the path before it binds.
absl::Status CheckPathIsFree(const std::string& path) {
  struct stat file {};
  if (lstat(path.c_str(), &file) != 0) return absl::OkStatus();
  if (!S_ISSOCK(file.st_mode)) return Invalid("cannot listen on '", path, "': it is not a socket");
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool answers = connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0;
  close(probe);
  if (answers) return absl::UnavailableError(Cat("cannot listen on '", path, "': it is in use"));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> EndpointToDial(const std::string& endpoint) {
  DQUOB_ASSIGN_OR_RETURN(const Parts parts, Split(endpoint));
  if (parts.address == "*" || parts.port == "*" || parts.port == "0") {
    return Invalid("cannot connect to '", endpoint, "': name the host and port that it listens on");
  }
  return parts.Join();
}

absl::StatusOr<std::string> EndpointToBind(const std::string& endpoint, bool anywhere) {
  DQUOB_ASSIGN_OR_RETURN(const Parts parts, Split(endpoint));
  if (parts.scheme == "ipc") DQUOB_RETURN_IF_ERROR(CheckPathIsFree(parts.address));
  if (parts.scheme == "tcp" && !anywhere && !IsLoopback(parts.address)) {
    return Invalid("'", endpoint,
                   "' is beyond loopback, where anyone who reaches it could connect; listen on "
                   "127.0.0.1, give --key and --allow (NodeOptions::security), or allow this with "
                   "--insecure (NodeOptions::insecure)");
  }
  return parts.Join();
}

}  // namespace dquob
