#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <exception>
#include <utility>

#include "base/status.h"
#include "cli/watch/exposer.h"

namespace dquob::cli {
namespace {

// Unlike a registry it remembers no series, so those of a subscriber leave with it.
class Collector final : public prometheus::Collectable {
 public:
  explicit Collector(Exposer::Collect collect) : collect_(std::move(collect)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    std::vector<prometheus::MetricFamily> families;
    for (SeriesFamily& from : collect_()) {
      prometheus::MetricFamily& family = families.emplace_back();
      family.name = from.name;
      family.help = from.help;
      family.type =
          from.is_counter() ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
      for (Series& series : from.series) {
        prometheus::ClientMetric& metric = family.metric.emplace_back();
        metric.counter.value = metric.gauge.value = series.value;
        for (auto& [name, value] : series.labels) {
          metric.label.push_back({std::move(name), std::move(value)});
        }
      }
    }
    return families;
  }

 private:
  const Exposer::Collect collect_;
};

class PrometheusExposer final : public Exposer {
 public:
  PrometheusExposer(const std::string& address, const Collect& collect)
      : collector_(std::make_shared<Collector>(collect)),
        // A client that says nothing must not hold one of the few threads for long.
        server_(std::vector<std::string>{"listening_ports", address, "num_threads", "4",
                                         "request_timeout_ms", "5000"}) {
    server_.RegisterCollectable(collector_);
  }

  int port() const override { return server_.GetListeningPorts().front(); }

 private:
  const std::shared_ptr<Collector> collector_;
  prometheus::Exposer server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Exposer>> Exposer::Listen(const std::string& address,
                                                         const Collect& collect) {
  try {
    return std::make_unique<PrometheusExposer>(address, collect);
  } catch (const std::exception&) {
    // The library's message does not say which.
    return absl::UnavailableError(
        Cat("cannot listen on ", address, ": it is in use, not this machine's, or not permitted",
            address.starts_with('[') ? "; or CivetWeb was built without IPv6" : ""));
  }
}

}  // namespace dquob::cli
