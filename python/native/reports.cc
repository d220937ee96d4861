#include "python/native/reports.h"

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#define DQUOB_REPORT(member) dict[#member] = Report(from.member)

namespace dquob::python {
namespace {

py::object Report(const std::string& text) { return ToStr(text); }
py::object Report(const Schema& schema) { return py::cast(Schema(schema)); }

template <typename T>
requires std::is_arithmetic_v<T> py::object Report(T number) { return py::cast(number); }

template <typename T>
py::object Report(const std::optional<T>& value) {
  return value ? Report(*value) : py::none();
}

py::object Report(const Counters& from) {
  py::dict dict;
  DQUOB_REPORT(events_in);
  DQUOB_REPORT(bytes_in);
  DQUOB_REPORT(events_out);
  DQUOB_REPORT(bytes_out);
  DQUOB_REPORT(pass_probability);
  DQUOB_REPORT(query_ns);
  DQUOB_REPORT(action_ns);
  DQUOB_REPORT(mean_service_ns);
  DQUOB_REPORT(queued_events);
  DQUOB_REPORT(queued_bytes);
  DQUOB_REPORT(lost);
  DQUOB_REPORT(errors);
  DQUOB_REPORT(deferred);
  return dict;
}

py::object Report(const Costs& from) {
  py::dict dict;
  DQUOB_REPORT(query_ns);
  DQUOB_REPORT(action_ns);
  DQUOB_REPORT(overhead_ns);
  DQUOB_REPORT(source_ns);
  DQUOB_REPORT(sink_ns);
  DQUOB_REPORT(predicted_ert_ns);
  DQUOB_REPORT(measured_ert_ns);
  return dict;
}

py::object Report(const ChannelStats& from) {
  py::dict dict;
  DQUOB_REPORT(name);
  DQUOB_REPORT(readers);
  DQUOB_REPORT(ended);
  DQUOB_REPORT(counters);
  DQUOB_REPORT(inline_ns);
  DQUOB_REPORT(inline_limit_ns);
  return dict;
}

py::object Report(const RuleStats& from) {
  py::dict dict;
  DQUOB_REPORT(name);
  DQUOB_REPORT(text);
  DQUOB_REPORT(enabled);
  DQUOB_REPORT(counters);
  DQUOB_REPORT(waiting);
  DQUOB_REPORT(costs);
  return dict;
}

py::object Report(const SubscriberStats& from) {
  py::dict dict;
  DQUOB_REPORT(peer);
  DQUOB_REPORT(text);
  DQUOB_REPORT(on_slow);
  DQUOB_REPORT(moved);
  DQUOB_REPORT(counters);
  DQUOB_REPORT(costs);
  DQUOB_REPORT(id);
  return dict;
}

py::object Report(const LinkStats& from) {
  py::dict dict;
  DQUOB_REPORT(id);
  DQUOB_REPORT(peer);
  DQUOB_REPORT(endpoint);
  DQUOB_REPORT(streams);
  DQUOB_REPORT(bytes_in);
  DQUOB_REPORT(bytes_out);
  DQUOB_REPORT(backlog_bytes);
  DQUOB_REPORT(lost);
  DQUOB_REPORT(rate_in);
  DQUOB_REPORT(rate_out);
  DQUOB_REPORT(capacity);
  DQUOB_REPORT(round_trip_ns);
  DQUOB_REPORT(latency_ns);
  DQUOB_REPORT(clock_offset_ns);
  DQUOB_REPORT(shared_memory);
  return dict;
}

py::object Report(const WindowStats& from) {
  py::dict dict;
  DQUOB_REPORT(id);
  DQUOB_REPORT(rule_name);
  DQUOB_REPORT(channel);
  DQUOB_REPORT(alias);
  DQUOB_REPORT(kind);
  DQUOB_REPORT(horizon_ns);
  DQUOB_REPORT(rate);
  DQUOB_REPORT(size);
  DQUOB_REPORT(held);
  DQUOB_REPORT(bytes);
  DQUOB_REPORT(received);
  DQUOB_REPORT(matched);
  DQUOB_REPORT(unmatched);
  DQUOB_REPORT(late);
  DQUOB_REPORT(evicted);
  DQUOB_REPORT(progress_ns);
  DQUOB_REPORT(ended);
  DQUOB_REPORT(holds_back);
  DQUOB_REPORT(miss_probability);
  DQUOB_REPORT(warning);
  return dict;
}

template <typename T>
py::object Report(const std::vector<T>& values) {
  py::list list;
  for (const T& value : values) list.append(Report(value));
  return list;
}

}  // namespace

py::object ToDict(const NodeStats& from) {
  py::dict dict;
  DQUOB_REPORT(name);
  DQUOB_REPORT(malformed_frames);
  DQUOB_REPORT(channels);
  DQUOB_REPORT(rules);
  DQUOB_REPORT(subscribers);
  DQUOB_REPORT(windows);
  DQUOB_REPORT(memory_bytes);
  DQUOB_REPORT(memory_limit);
  DQUOB_REPORT(join_memory_bytes);
  DQUOB_REPORT(join_memory_limit);
  DQUOB_REPORT(links);
  return dict;
}

py::object ToDict(const ChannelInfo& from) {
  py::dict dict;
  DQUOB_REPORT(name);
  DQUOB_REPORT(schema);
  DQUOB_REPORT(origin);
  DQUOB_REPORT(hops);
  DQUOB_REPORT(allow_blocking);
  DQUOB_REPORT(is_rule);
  return dict;
}

}  // namespace dquob::python

#undef DQUOB_REPORT
