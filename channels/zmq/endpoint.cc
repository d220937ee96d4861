#include "channels/zmq/endpoint.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/option_names.h"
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
  const bool is_number = absl::SimpleAtoi(parts.port, &port) && port < 65536;
  if (is_number) parts.port = Cat(port);
  if ((!is_number && parts.port != "*") || parts.address.empty()) {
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

bool IsBracketed(const std::string& host) { return host.starts_with('[') && host.ends_with(']'); }

bool IsNumeric(const std::string& host) {
  in6_addr address{};
  if (!IsBracketed(host)) return inet_pton(AF_INET, host.c_str(), &address) == 1;
  const std::string digits = host.substr(1, host.find_first_of("%]") - 1);
  return inet_pton(AF_INET6, digits.c_str(), &address) == 1;
}

bool IsHostCharacter(char character) {
  return absl::ascii_isalnum(static_cast<unsigned char>(character)) ||
         std::string_view(".-_:%[]").find(character) != std::string_view::npos;
}

// The errno of connecting to the socket at `path`; 0 if it answers.
int Knock(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (probe < 0) return errno;
  const bool answers = connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0;
  const int error = answers ? 0 : errno;
  close(probe);
  return error;
}

// ZeroMQ deletes whatever is at the path before it binds. Only a refused connection shows that a
// socket there is stale.
absl::Status CheckPathIsFree(const std::string& path) {
  struct stat file {};
  if (lstat(path.c_str(), &file) != 0) return absl::OkStatus();
  if (!S_ISSOCK(file.st_mode)) return Invalid("cannot listen on '", path, "': it is not a socket");
  const int error = Knock(path);
  if (error == ECONNREFUSED || error == ENOENT) return absl::OkStatus();
  // The last two mean that its queue is full, and that it is of another type.
  if (error == 0 || error == EAGAIN || error == EPROTOTYPE) {
    return absl::UnavailableError(Cat("cannot listen on '", path, "': it is in use"));
  }
  return absl::UnavailableError(Cat("cannot listen on '", path,
                                    "': the socket there may be in use (",
                                    std::generic_category().message(error),
                                    "); choose another path, or have its owner remove it"));
}

}  // namespace

absl::StatusOr<DialTarget> EndpointToDial(const std::string& endpoint) {
  DQUOB_ASSIGN_OR_RETURN(const Parts parts, Split(endpoint));
  if (parts.address == "*" || parts.port == "*" || parts.port == "0") {
    return Invalid("cannot connect to '", endpoint, "': name the host and port that it listens on");
  }
  const std::string& address = parts.address;
  DialTarget target{.endpoint = parts.Join(), .port = parts.port};
  if (parts.scheme == "ipc" && !address.starts_with('@')) target.path = address;
  if (parts.scheme != "tcp") return target;
  if (!std::ranges::all_of(address, IsHostCharacter) || address == "[]") {
    return Invalid("cannot connect to '", endpoint, "': '", address, "' is not a host");
  }
  if (!IsNumeric(address)) {
    target.host_name = IsBracketed(address) ? address.substr(1, address.size() - 2) : address;
  }
  return target;
}

absl::StatusOr<std::string> EndpointToBind(const std::string& endpoint, bool anywhere) {
  DQUOB_ASSIGN_OR_RETURN(const Parts parts, Split(endpoint));
  if (parts.scheme == "ipc") DQUOB_RETURN_IF_ERROR(CheckPathIsFree(parts.address));
  if (parts.scheme == "tcp" && !anywhere && !IsLoopback(parts.address)) {
    return Invalid("'", endpoint,
                   "' is beyond loopback, where anyone who reaches it could connect; listen on "
                   "127.0.0.1, give ",
                   OptionName(OptionId::kKey), " and ", OptionName(OptionId::kAllow),
                   ", or allow this with ", OptionName(OptionId::kInsecure));
  }
  return parts.Join();
}

}  // namespace dquob
