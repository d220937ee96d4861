#include <prometheus/counter.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>
#include <prometheus/summary.h>
#include <prometheus/text_serializer.h>

#include <chrono>
#include <utility>

#include "base/status.h"
#include "cli/watch/exposer.h"
#include "cli/watch/page_server.h"

namespace dquob::cli {
namespace {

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
    DQUOB_ASSIGN_OR_RETURN(
        server_,
        PageServer::Listen(address, {"/metrics", "text/plain; version=0.0.4; charset=utf-8",
                                     [this] { return WritePage(); }}));
    return absl::OkStatus();
  }

  int port() const override { return server_->port(); }

 private:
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
  std::unique_ptr<PageServer> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Exposer>> Exposer::Listen(const std::string& address,
                                                         const Collect& collect) {
  auto exposer = std::make_unique<PrometheusExposer>(collect);
  DQUOB_RETURN_IF_ERROR(exposer->Start(address));
  return exposer;
}

}  // namespace dquob::cli
