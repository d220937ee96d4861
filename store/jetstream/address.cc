#include "store/jetstream/address.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace dquob::jetstream {
namespace {

constexpr std::string_view kScheme = "nats://";
constexpr size_t kMaxCredentialsBytes = size_t{64} << 10;

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      decoded += static_cast<char>(std::stoi(std::string(text.substr(i + 1, 2)), nullptr, 16));
      i += 2;
    } else {
      decoded += text[i];
    }
  }
  return decoded;
}

void SetSecret(std::string_view text, Address& address) {
  const size_t colon = text.find(':');
  if (colon != std::string_view::npos) address.user = text.substr(0, colon);
  address.secret = text.substr(colon == std::string_view::npos ? 0 : colon + 1);
}

// A private key: S, its kind, and the rest in base 32.
bool IsSeed(std::string_view text) {
  return text.size() == 58 && text.starts_with('S') &&
         text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == std::string_view::npos;
}

absl::Status ReadCredentials(const std::string& path, Address& address) {
  std::ifstream file(path, std::ios::binary);
  std::string text(kMaxCredentialsBytes, '\0');
  if (file) file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.eof()) {
    // The path is not repeated, as the secret itself may have been given in its place.
    return Invalid("cannot read the file of NATS credentials: ",
                   file ? "the limit is 64 KiB" : std::strerror(errno));
  }
  text.resize(file.gcount());
  if (text.find("BEGIN NATS USER JWT") != std::string::npos) {
    address.creds_file = path;
    std::istringstream rest(text.substr(std::min(text.find("USER NKEY SEED"), text.size())));
    std::getline(rest, address.seed);
    rest >> address.seed;
    return absl::OkStatus();
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  absl::StripAsciiWhitespace(&text);
  if (text.empty() || std::ranges::any_of(text, absl::ascii_iscntrl)) {
    return Invalid(path, " must be a .creds file, or have one line: USER:PASSWORD or a token");
  }
  // Sent as a token, it would give the private key away.
  if (IsSeed(text)) {
    return Invalid(path, " holds a bare NKey seed, which is not supported; give a .creds file");
  }
  SetSecret(text, address);
  return absl::OkStatus();
}

// Empty if it is not HOST or HOST:PORT.
std::string WithPort(std::string_view server) {
  const size_t colon = server.ends_with(']') ? std::string_view::npos : server.rfind(':');
  const std::string_view host = server.substr(0, colon);
  const std::string_view marks = host.starts_with('[') ? "[]:." : "-_.";
  const auto is_plain = [&](char c) {
    return absl::ascii_isalnum(c) || marks.find(c) != std::string_view::npos;
  };
  uint32_t port = 4222;
  if (colon != std::string_view::npos &&
      !absl::SimpleAtoi(ToAbsl(server.substr(colon + 1)), &port)) {
    return "";
  }
  if (host.empty() || !std::ranges::all_of(host, is_plain) || port == 0 || port > 65535) return "";
  return Cat(host, ":", port);
}

// Takes /DOMAIN off the end of `servers`, if it is there.
absl::StatusOr<std::string> TakeDomain(std::string_view& servers) {
  const size_t slash = servers.rfind('/');
  if (slash == std::string_view::npos) return "";
  const std::string_view domain = servers.substr(slash + 1);
  if (domain.find(',') != std::string_view::npos ||
      servers.substr(0, slash + 1).ends_with(kScheme)) {
    return "";
  }
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  if (!std::ranges::all_of(domain, is_plain)) {
    return Invalid(
        "the JetStream domain in nats://HOST:PORT/DOMAIN has only letters, digits, _ and -");
  }
  servers = servers.substr(0, slash);
  return std::string(domain);
}

}  // namespace

bool IsNatsEndpoint(std::string_view endpoint) { return endpoint.starts_with(kScheme); }

absl::StatusOr<Address> ParseAddress(std::string_view endpoint, const NatsAccess& access) {
  // The text is not repeated, as a slip may have put a password anywhere in it.
  absl::Status malformed = Invalid(
      "a NATS endpoint is nats://HOST:PORT, or several of those with commas between, and may end "
      "in /DOMAIN");
  if (!IsNatsEndpoint(endpoint)) return malformed;
  Address address{.access = access};
  address.access.tls |= !access.ca.empty() || !access.certificate.empty();
  if (access.certificate.empty() != access.key.empty()) {
    return Invalid("a NATS client certificate and its key must be given together");
  }
  endpoint.remove_prefix(kScheme.size());
  if (const size_t at = endpoint.rfind('@'); at != std::string_view::npos) {
    if (!access.credentials.empty()) {
      return Invalid("NATS credentials are given twice: in the endpoint, and in a file");
    }
    if (endpoint.substr(0, at).find(kScheme) != std::string_view::npos) {
      return Invalid("give NATS credentials once, before the first server, as they apply to all");
    }
    SetSecret(endpoint.substr(0, at), address);
    address.user = PercentDecoded(address.user);
    address.secret = PercentDecoded(address.secret);
    endpoint.remove_prefix(at + 1);
  } else if (!access.credentials.empty()) {
    DQUOB_RETURN_IF_ERROR(ReadCredentials(access.credentials, address));
  }
  DQUOB_ASSIGN_OR_RETURN(address.domain, TakeDomain(endpoint));
  std::vector<std::string> hosts;
  for (const absl::string_view piece : absl::StrSplit(ToAbsl(endpoint), ',')) {
    std::string_view server = ToStd(piece);
    if (server.starts_with(kScheme)) server.remove_prefix(kScheme.size());
    if (server.ends_with('/')) server.remove_suffix(1);
    if (hosts.emplace_back(WithPort(server)).empty()) return malformed;
    address.servers.push_back(Cat(kScheme, hosts.back()));
  }
  address.name =
      Cat(kScheme, absl::StrJoin(hosts, ","), address.domain.empty() ? "" : "/", address.domain);
  return address;
}

}  // namespace dquob::jetstream
