#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "cli/demo/atmosphere.h"
#include "cli/demo/demo_nodes.h"
#include "cli/demo/scenes.h"
#include "cli/io/console.h"
#include "cli/io/format.h"
#include "dquob/item.h"
#include "dquob/subscription.h"

namespace dquob::demo {
namespace {

constexpr std::string_view kOnceADay = "SELECT * FROM atmosphere WHERE timestep % 12 = 11";

struct Measurement {
  uint64_t published = 0;
  DemoNodes::Traffic sent;
  std::vector<int64_t> latencies_ns;  // One for each event received, sorted.
};

absl::Status Receive(DemoNodes& nodes, int count, std::vector<int64_t>& latencies_ns) {
  for (int i = 0; i < count; ++i) {
    DQUOB_ASSIGN_OR_RETURN(const Event event, nodes.NextEvent());
    latencies_ns.push_back(absl::GetCurrentTimeNanos() - event.envelope.time_ns);
  }
  std::ranges::sort(latencies_ns);
  return absl::OkStatus();
}

absl::StatusOr<Measurement> Measure(Placement placement, int days) {
  DQUOB_ASSIGN_OR_RETURN(DemoNodes nodes, DemoNodes::Create(/*actions_dir=*/""));
  DQUOB_RETURN_IF_ERROR(nodes.Subscribe(kOnceADay, placement, {}));
  const int steps = days * Atmosphere::kStepsPerDay;
  Measurement measurement = {.published = static_cast<uint64_t>(steps)};

  absl::Status published;
  std::thread model([&] { published = nodes.PublishSteps(steps); });
  absl::Status received = Receive(nodes, days, measurement.latencies_ns);
  // A model that is blocked by the viewer would otherwise wait for ever.
  if (!received.ok()) nodes.Unsubscribe();
  model.join();
  DQUOB_RETURN_IF_ERROR(published);
  DQUOB_RETURN_IF_ERROR(received);

  // The last step passes the filter, so by now everything has been sent.
  DQUOB_ASSIGN_OR_RETURN(measurement.sent, nodes.Sent());
  return measurement;
}

std::vector<std::string> Row(const std::string& place, const Measurement& measurement) {
  const std::vector<int64_t>& latencies = measurement.latencies_ns;
  return {place,
          cli::FormatCount(measurement.published),
          cli::FormatCount(measurement.sent.events),
          FormatBytes(measurement.sent.bytes),
          cli::FormatCount(latencies.size()),
          FormatNanoseconds(static_cast<double>(latencies[latencies.size() / 2])),
          FormatNanoseconds(static_cast<double>(latencies.back()))};
}

}  // namespace

absl::Status ShowPlacement(int days) {
  DQUOB_RETURN_IF_ERROR(
      cli::Print(Cat("1. The model runs flat out for ", cli::Counted(days, "model day"),
                     ". The viewer wants one grid a day:\n\n", cli::Indented(kOnceADay, 5), "\n")));
  DQUOB_ASSIGN_OR_RETURN(const Measurement source, Measure(Placement::kSource, days));
  DQUOB_ASSIGN_OR_RETURN(const Measurement sink, Measure(Placement::kSink, days));
  const std::string table = cli::FormatTable(
      "<>>>>>>",
      {{"filter at", "published", "sent", "bytes sent", "received", "median latency", "worst"},
       Row("source", source),
       Row("sink", sink)});
  const double ratio = static_cast<double>(sink.sent.bytes) / source.sent.bytes;
  return cli::Print(Cat(
      cli::Indented(table, 3),
      absl::StrFormat("\n   At the sink, %.1f times as many bytes cross the link.\n\n", ratio)));
}

}  // namespace dquob::demo
