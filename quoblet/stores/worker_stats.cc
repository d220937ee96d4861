#include "quoblet/stores/worker_stats.h"

#include <algorithm>
#include <string>

#include "base/status.h"
#include "quoblet/stores/store_context.h"

namespace dquob {
namespace {

std::string WorkerName(const Script& script, const WorkOptions& options) {
  const std::string& results = script.statements().back().name;
  if (!options.group.empty()) return Cat(results, " (group ", options.group, ")");
  return Cat(results, " (partition ", options.partition.index, "/", options.partition.count, ")");
}

RuleStats WorkerStats(const std::string& name, const std::string& text,
                      const jetstream::WorkMeter::Reading& reading) {
  const auto& [in, out, spent, waiting] = reading;
  const auto query_ns = static_cast<uint64_t>(spent.count());
  const auto per_event = [events = static_cast<double>(in.events)](uint64_t total) {
    return events == 0 ? 0 : static_cast<double>(total) / events;
  };
  return {.name = name,
          .text = text,
          .counters = {.events_in = in.events,
                       .bytes_in = in.bytes,
                       .events_out = out.events,
                       .bytes_out = out.bytes,
                       .pass_probability = per_event(out.events),
                       .query_ns = query_ns,
                       // Gaps that only pass through are not this rule's failures.
                       .errors = out.failures - std::min(in.failures, out.failures)},
          .waiting = waiting,
          .costs = {.query_ns = per_event(query_ns)}};
}

}  // namespace

absl::StatusOr<std::shared_ptr<const void>> ListWorker(
    StoreContext& context, const Script& script, const WorkOptions& options,
    const std::shared_ptr<const jetstream::WorkMeter>& meter) {
  auto describe = std::make_shared<const WorkerList::Describe>(
      [meter, name = WorkerName(script, options), text = script.Canonical()] {
        return WorkerStats(name, text, meter->Read());
      });
  DQUOB_RETURN_IF_ERROR(context.caller.Ask([&](const Done<>& done) {
    context.directory.workers().Add(describe);
    done(absl::OkStatus());
  }));
  return describe;
}

}  // namespace dquob
