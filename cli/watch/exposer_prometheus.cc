#include <microhttpd.h>
#include <netdb.h>
#include <prometheus/counter.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>
#include <prometheus/summary.h>
#include <prometheus/text_serializer.h>
#include <sys/socket.h>

#include <chrono>
#include <deque>
#include <memory>
#include <string_view>
#include <utility>

#include "base/clock.h"
#include "base/status.h"
#include "cli/watch/exposer.h"

namespace dquob::cli {
namespace {

constexpr unsigned kMostConnections = 64;
constexpr unsigned kIdleSeconds = 30;

prometheus::MetricFamily ToPrometheus(SeriesFamily from) {
  prometheus::MetricFamily family;
  family.name = from.name;
  family.help = from.help;
  family.type = from.is_counter() ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
  for (Series& series : from.series) {
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    metric.counter.value = metric.gauge.value = series.value;
    for (auto& [name, value] : series.labels) {
      metric.label.push_back({std::move(name), std::move(value)});
    }
  }
  return family;
}

// It does without prometheus-cpp's own server, in which each idle connection holds a thread.
class PrometheusExposer final : public Exposer {
 public:
  explicit PrometheusExposer(Collect collect) : collect_(std::move(collect)) {}

  absl::Status Start(const std::string& address) {
    const size_t colon = address.rfind(':');
    const bool is_ipv6 = address.starts_with('[');
    const std::string host = is_ipv6 ? address.substr(1, colon - 2) : address.substr(0, colon);
    const addrinfo wanted = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                             .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(host.c_str(), &address[colon + 1], &wanted, &found)) {
      return Invalid("cannot listen on ", address, ": ", gai_strerror(error));
    }
    server_.reset(MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC | (is_ipv6 ? MHD_USE_IPv6 : MHD_NO_FLAG), 0,
        nullptr, nullptr, &Answer, this, MHD_OPTION_SOCK_ADDR, found->ai_addr,
        MHD_OPTION_CONNECTION_LIMIT, 2 * kMostConnections, MHD_OPTION_NOTIFY_CONNECTION, &Count,
        this, MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds, MHD_OPTION_END));
    freeaddrinfo(found);
    if (server_ != nullptr) return absl::OkStatus();
    return absl::UnavailableError(
        Cat("cannot listen on ", address, ": it is in use, not this machine's, or not permitted"));
  }

  int port() const override {
    return MHD_get_daemon_info(server_.get(), MHD_DAEMON_INFO_BIND_PORT)->port;
  }

 private:
  // At its own limit the library would accept no scrape, so the oldest connection makes room first.
  static void Count(void* self, MHD_Connection* connection, void** /*state*/,
                    MHD_ConnectionNotificationCode news) {
    std::deque<MHD_Connection*>& open = static_cast<PrometheusExposer*>(self)->connections_;
    std::erase(open, connection);
    if (news == MHD_CONNECTION_NOTIFY_STARTED) open.push_back(connection);
    if (open.size() <= kMostConnections) return;
    shutdown(MHD_get_connection_info(open.front(), MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
             SHUT_RDWR);
    open.pop_front();
  }

  static MHD_Result Answer(void* self, MHD_Connection* connection, const char* path,
                           const char* method, const char* /*version*/, const char* /*body*/,
                           size_t* /*body_bytes*/, void** /*state*/) {
    unsigned status = MHD_HTTP_OK;
    if (std::string_view(path) != "/metrics" && std::string_view(path) != "/metrics/")
      status = MHD_HTTP_NOT_FOUND;
    if (std::string_view(method) != "GET" && std::string_view(method) != "HEAD")
      status = MHD_HTTP_METHOD_NOT_ALLOWED;
    std::string page =
        status == MHD_HTTP_OK ? static_cast<PrometheusExposer*>(self)->WritePage() : "";
    MHD_Response* const response =
        MHD_create_response_from_buffer(page.size(), page.data(), MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) return MHD_NO;
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    const MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
  }

  prometheus::Counter& NewCounter(const std::string& name, const std::string& help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(own_figures_).Add({});
  }

  // The node's series are in no registry, so those of a subscriber leave with it.
  std::string WritePage() {
    const Instant start = Now();
    std::vector<prometheus::MetricFamily> families = own_figures_.Collect();
    for (SeriesFamily& family : collect_()) families.push_back(ToPrometheus(std::move(family)));
    std::string page = prometheus::TextSerializer().Serialize(families);
    scrapes_.Increment();
    bytes_.Increment(static_cast<double>(page.size()));
    latencies_.Observe(std::chrono::duration<double, std::micro>(Now() - start).count());
    return page;
  }

  const Collect collect_;
  prometheus::Registry own_figures_;
  prometheus::Counter& scrapes_ = NewCounter("exposer_scrapes_total", "Scrapes before this one.");
  prometheus::Counter& bytes_ =
      NewCounter("exposer_transferred_bytes_total", "The size of their pages.");
  prometheus::Summary& latencies_ =
      prometheus::BuildSummary()
          .Name("exposer_request_latencies")
          .Help("The microseconds that it took to write each page.")
          .Register(own_figures_)
          .Add({}, prometheus::Summary::Quantiles{{0.5, 0.05}, {0.9, 0.01}, {0.99, 0.001}});
  std::deque<MHD_Connection*> connections_;  // The oldest first. For the server's thread.
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> server_{nullptr, MHD_stop_daemon};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Exposer>> Exposer::Listen(const std::string& address,
                                                         const Collect& collect) {
  auto exposer = std::make_unique<PrometheusExposer>(collect);
  DQUOB_RETURN_IF_ERROR(exposer->Start(address));
  return exposer;
}

}  // namespace dquob::cli
