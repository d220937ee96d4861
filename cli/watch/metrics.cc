#include "cli/watch/metrics.h"

#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "cli/io/console.h"

namespace dquob::cli {
namespace {

constexpr absl::Duration kFollowPeriod = absl::Milliseconds(200);
constexpr auto kSamplePeriod = std::chrono::seconds(1);
// Less than the 10 s after which Prometheus gives up.
constexpr auto kFirstSampleWait = std::chrono::seconds(8);

struct MetricsAddress {
  std::string host;  // Numeric, and in brackets if it is IPv6.
  uint32_t port = 0;

  bool is_loopback() const { return host.starts_with("127.") || host == "[::1]"; }
};

// The server would take a bare port for every interface, and a list for several addresses. So it
// is given only what has been parsed here.
absl::StatusOr<MetricsAddress> ParseMetricsAddress(const std::string& text) {
  const size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon == std::string::npos ? 0 : colon);
  const std::string port = text.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find(':') != std::string::npos) {
    host.clear();
  }
  MetricsAddress address;
  const bool has_port =
      port == "*" || (absl::SimpleAtoi(port, &address.port) && address.port < 65536);
  if (host.empty() || !has_port) {
    return Invalid("expected HOST:PORT, such as 127.0.0.1:9400, not '", text, "'");
  }
  if (host == "localhost") host = "127.0.0.1";
  if (host == "*") host = "0.0.0.0";

  const addrinfo wanted = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  std::array<char, NI_MAXHOST> digits = {};
  int error = getaddrinfo(host.c_str(), nullptr, &wanted, &found);
  if (error == 0) {
    error = getnameinfo(found->ai_addr, found->ai_addrlen, digits.data(), digits.size(), nullptr, 0,
                        NI_NUMERICHOST);
    address.host = found->ai_family == AF_INET6 ? Cat("[", digits.data(), "]") : digits.data();
    freeaddrinfo(found);
  }
  if (error != 0) return Invalid("cannot find the host '", host, "': ", gai_strerror(error));
  return address;
}

absl::StatusOr<std::unique_ptr<Exposer>> Expose(const Arguments& arguments,
                                                const Exposer::Collect& collect) {
  const std::string text = *arguments.One("--metrics");
  DQUOB_ASSIGN_OR_RETURN(const MetricsAddress address, ParseMetricsAddress(text));
  if (!address.is_loopback() && !arguments.Has("--public-metrics") &&
      !arguments.Has("--insecure")) {
    return Invalid("'", text,
                   "' is beyond loopback, and no key guards the page; listen on 127.0.0.1, or "
                   "allow this with --public-metrics");
  }
  DQUOB_ASSIGN_OR_RETURN(auto exposer,
                         Exposer::Listen(Cat(address.host, ":", address.port), collect));
  const auto say = address.port == 0 ? Announce : Inform;
  say(Cat("metrics are at http://", address.host, ":", exposer->port(), "/metrics"));
  return exposer;
}

}  // namespace

OptionGroup MetricsGroup() {
  return {"Monitoring",
          {{"--metrics", "HOST:PORT",
            "Serve the node's figures to Prometheus, at /metrics. A port of * takes any free one, "
            "and names it on standard error"},
           {"--public-metrics", "", "Serve them beyond loopback, where anyone can read them"}}};
}

absl::StatusOr<std::unique_ptr<Metrics>> Metrics::Listen(
    const Arguments& arguments, std::shared_ptr<const ResultCounts> results) {
  if (!arguments.Has("--metrics")) {
    if (arguments.Has("--public-metrics")) return Invalid("--public-metrics needs --metrics");
    return nullptr;
  }
  std::unique_ptr<Metrics> metrics(new Metrics(std::move(results)));
  auto exposer = Expose(arguments, [self = metrics.get()] { return self->Collect(); });
  DQUOB_RETURN_IF_ERROR(Prefixed("--metrics", exposer.status()));
  metrics->exposer_ = *std::move(exposer);
  return metrics;
}

Metrics::~Metrics() {
  Stop();
  exposer_.reset();
  if (thread_.joinable()) thread_.join();
}

absl::Status Metrics::Follow(Node& node) {
  DQUOB_ASSIGN_OR_RETURN(watcher_, Watcher::Start(node));
  thread_ = std::thread([this] {
    absl::Status status;
    while (status.ok() && !stopped_ && !watcher_->ended()) status = Update(kFollowPeriod);
    if (absl::IsAborted(status)) Warn(Cat("the metrics have stopped: ", status.message()));
    Stop();
  });
  return absl::OkStatus();
}

absl::Status Metrics::Tick(Node& node) {
  const auto now = std::chrono::steady_clock::now();
  if (now < tick_due_) return absl::OkStatus();
  tick_due_ = now + kSamplePeriod;
  if (!watcher_) {
    DQUOB_ASSIGN_OR_RETURN(watcher_, Watcher::Start(node));
  }
  // Such a node keeps no timers, and samples its channels only when it is asked this.
  DQUOB_RETURN_IF_ERROR(node.Stats().status());
  return Update(absl::ZeroDuration());
}

absl::Status Metrics::Update(absl::Duration timeout) {
  DQUOB_ASSIGN_OR_RETURN(std::optional<Snapshot> snapshot, watcher_->Poll(timeout));
  if (!snapshot) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  snapshot_ = std::make_shared<const Snapshot>(*std::move(snapshot));
  changed_.notify_all();
  return absl::OkStatus();
}

void Metrics::Stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

std::vector<SeriesFamily> Metrics::Collect() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kFirstSampleWait, [this] { return snapshot_ != nullptr || stopped_; });
  const std::shared_ptr<const Snapshot> snapshot = snapshot_;
  lock.unlock();

  std::vector<SeriesFamily> families;
  if (snapshot != nullptr) families = SeriesOf(*snapshot);
  if (results_ == nullptr) return families;
  const auto add = [&](const char* name, const char* help, uint64_t count) {
    families.push_back({name, help, {{.value = static_cast<double>(count)}}});
  };
  add("dquob_results_received_total", "Results that this command has taken.", results_->received);
  add("dquob_results_lost_total", "Events known to be lost on their way here.", results_->lost);
  add("dquob_results_late_total", "Events dropped for being late.", results_->late);
  add("dquob_results_gaps_total", "Gaps in this command's results.", results_->gaps);
  return families;
}

}  // namespace dquob::cli
