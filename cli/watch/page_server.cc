#include "cli/watch/page_server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <system_error>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/thread.h"

namespace dquob::cli {
namespace {

constexpr size_t kMaxVisits = 64;
constexpr size_t kMaxRequestBytes = size_t{16} << 10;
constexpr Nanos kLongestVisit = std::chrono::seconds(30);
// When there is no descriptor to accept a connection with.
constexpr Nanos kAcceptPause = std::chrono::milliseconds(100);

absl::Status LastError() { return absl::UnavailableError(std::generic_category().message(errno)); }

bool MustWait() { return errno == EAGAIN || errno == EINTR; }

std::string Headers(std::string_view status, std::string_view more, size_t body_bytes) {
  return Cat("HTTP/1.1 ", status, "\r\n", more, "Content-Length: ", body_bytes,
             "\r\nConnection: close\r\n\r\n");
}

}  // namespace

// One connection, which carries one request.
class PageServer::Visit {
 public:
  explicit Visit(int fd) : fd_(fd) {}
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { close(fd_); }

  bool has_asked() const { return !response_.empty(); }
  Instant deadline() const { return deadline_; }
  pollfd awaited() const { return {fd_, static_cast<int16_t>(has_asked() ? POLLOUT : POLLIN)}; }

  // Does what it can without waiting. False once the visit is over.
  bool Continue(const PageServer& server) { return has_asked() ? Write() : Read(server); }

 private:
  bool Read(const PageServer& server) {
    std::array<char, 4096> bytes = {};
    const ssize_t count = recv(fd_, bytes.data(), bytes.size(), 0);
    if (count <= 0) return count < 0 && MustWait();
    request_.append(bytes.data(), static_cast<size_t>(count));
    if (request_.find("\n\r\n") != std::string::npos ||
        request_.find("\n\n") != std::string::npos) {
      response_ = server.Answer(request_);
    } else if (request_.size() > kMaxRequestBytes) {
      response_ = Headers("431 Request Header Fields Too Large", "", 0);
    }
    return true;
  }

  bool Write() {
    const ssize_t count =
        send(fd_, response_.data() + written_, response_.size() - written_, MSG_NOSIGNAL);
    if (count < 0) return MustWait();
    written_ += static_cast<size_t>(count);
    return written_ < response_.size();
  }

  const int fd_;
  const Instant deadline_ = Now() + kLongestVisit;
  std::string request_;
  std::string response_;
  size_t written_ = 0;
};

absl::StatusOr<std::unique_ptr<PageServer>> PageServer::Listen(const std::string& address,
                                                               Page page) {
  auto server = std::make_unique<PageServer>(std::move(page));
  DQUOB_RETURN_IF_ERROR(Prefixed(Cat("cannot listen on ", address), server->Bind(address)));
  DQUOB_ASSIGN_OR_RETURN(server->thread_,
                         StartThread("dquob-page", [self = server.get()] { self->Run(); }));
  return server;
}

PageServer::PageServer(Page page) : page_(std::move(page)) {}

PageServer::~PageServer() {
  is_stopping_ = true;
  stop_.Ring();
  if (thread_.joinable()) thread_.join();
  if (listener_ >= 0) close(listener_);
}

absl::Status PageServer::Bind(const std::string& address) {
  if (!stop_.ok()) return absl::UnavailableError("too many open files");
  const size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  const addrinfo wanted = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), &address[colon + 1], &wanted, &found)) {
    return Invalid(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  listener_ = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const int yes = 1;
  sockaddr_in6 bound{};  // An IPv4 address has its port in the same place.
  socklen_t size = sizeof(bound);
  if (listener_ < 0 || setsockopt(listener_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) != 0 ||
      bind(listener_, found->ai_addr, found->ai_addrlen) != 0 ||
      listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    return LastError();
  }
  port_ = ntohs(bound.sin6_port);
  return absl::OkStatus();
}

void PageServer::Run() {
  while (!is_stopping_) {
    const bool accepts = Now() >= accepts_from_;
    std::vector<pollfd> fds = {{}, {.fd = accepts ? listener_ : -1, .events = POLLIN}};
    for (const Visit& visit : visits_) fds.push_back(visit.awaited());
    stop_.Wait(fds, std::min(accepts ? kNever : accepts_from_,
                             visits_.empty() ? kNever : visits_.front().deadline()));
    auto visit = visits_.begin();
    for (size_t i = 2; i < fds.size(); ++i) {
      const bool goes_on = fds[i].revents == 0 || visit->Continue(*this);
      visit = goes_on && Now() < visit->deadline() ? std::next(visit) : visits_.erase(visit);
    }
    if (fds[1].revents != 0) Accept();
  }
}

void PageServer::Accept() {
  const int fd = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (fd >= 0) {
    if (visits_.size() == kMaxVisits) DropOldest();
    visits_.emplace_back(fd);
  } else if (errno == EMFILE && !visits_.empty()) {
    DropOldest();
  } else if (!MustWait() && errno != ECONNABORTED) {
    accepts_from_ = Now() + kAcceptPause;
  }
}

// Of those that have yet to ask, if there are any but the newest, whose request may be on its way.
void PageServer::DropOldest() {
  const auto newest = std::prev(visits_.end());
  const auto idle = std::ranges::find(visits_.begin(), newest, false, &Visit::has_asked);
  visits_.erase(idle != newest ? idle : visits_.begin());
}

std::string PageServer::Answer(std::string_view request) const {
  const std::string_view method = request.substr(0, request.find(' '));
  if (method != "GET" && method != "HEAD") {
    return Headers("405 Method Not Allowed", "Allow: GET, HEAD\r\n", 0);
  }
  std::string_view path = request.substr(method.size() + 1);
  path = path.substr(0, path.find_first_of(" ?\r\n"));
  if (path.ends_with('/')) path.remove_suffix(1);
  if (path != page_.path) return Headers("404 Not Found", "", 0);
  const std::string body = page_.write();
  std::string response =
      Headers("200 OK", Cat("Content-Type: ", page_.content_type, "\r\n"), body.size());
  if (method == "GET") response += body;
  return response;
}

}  // namespace dquob::cli
