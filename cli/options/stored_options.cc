#include "cli/options/stored_options.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "cli/options/values.h"
#include "schemas/timestamp.h"
#include "store/jetstream/address.h"

namespace dquob::cli {
namespace {

absl::StatusOr<Partition> ParsePartition(std::string_view text) {
  const size_t slash = text.find('/');
  Partition share;
  if (slash != std::string_view::npos &&
      absl::SimpleAtoi(ToAbsl(text.substr(0, slash)), &share.index) &&
      absl::SimpleAtoi(ToAbsl(text.substr(slash + 1)), &share.count) && share.index < share.count) {
    return share;
  }
  return Invalid("expected I/N, where I is from 0 to N - 1, such as 0/2; not '", text, "'");
}

absl::StatusOr<StartAt> ParseStart(std::string_view text) {
  if (text == "beginning") return StartAt();
  if (text == "now") return StartAt{StartAt::Kind::kNow};
  if (const absl::StatusOr<uint64_t> sequence = ParseCount(text); sequence.ok()) {
    return StartAt{StartAt::Kind::kSequence, static_cast<int64_t>(*sequence)};
  }
  if (const std::optional<int64_t> time = ParseTimestamp(text)) {
    return StartAt{StartAt::Kind::kTime, *time};
  }
  if (const absl::StatusOr<absl::Duration> age = ParseDuration(text); age.ok()) {
    return StartAt{StartAt::Kind::kTime, absl::ToUnixNanos(absl::Now() - *age)};
  }
  return Invalid("expected beginning, now, a sequence number, a time such as ",
                 "2013-01-01T10:00:00Z or an age such as 5m; not '", text, "'");
}

}  // namespace

std::vector<Option> NatsAccessOptions() {
  return {
      {"--nats-creds", "FILE", "For nats://: a .creds file, or one with USER:PASSWORD or a token"},
      {"--nats-tls", "", "Refuse a NATS server that does not offer TLS"},
      {"--nats-ca", "FILE", "The authorities to trust for that, in place of the system's"},
      {"--nats-cert", "FILE", "Our certificate, for a NATS server that asks for one"},
      {"--nats-key", "FILE", "That certificate's key"}};
}

absl::StatusOr<NatsAccess> ReadNatsAccess(const Arguments& arguments) {
  std::vector<std::string> endpoints = arguments.All("--from");
  endpoints.insert(endpoints.end(), arguments.words.begin(), arguments.words.end());
  endpoints.push_back(arguments.One("--to").value_or(""));
  const bool uses_nats = std::ranges::any_of(endpoints, jetstream::IsNatsEndpoint);
  for (const Option& option : NatsAccessOptions()) {
    if (!arguments.Has(option.name)) continue;
    if (!uses_nats) return Invalid(option.name, ": it has no effect without a nats:// endpoint");
    if (!option.value.empty() && arguments.One(option.name)->empty()) {
      return Invalid(option.name, ": the name of a file is needed");
    }
  }
  if (uses_nats && arguments.Has("--server-key") &&
      std::ranges::all_of(endpoints, [](const std::string& endpoint) {
        return jetstream::IsNatsEndpoint(endpoint) || endpoint.find("://") == std::string::npos;
      })) {
    return Invalid("--server-key: it has no effect on a nats:// endpoint; use --nats-tls");
  }
  return NatsAccess{.credentials = arguments.One("--nats-creds").value_or(""),
                    .tls = arguments.Has("--nats-tls"),
                    .ca = arguments.One("--nats-ca").value_or(""),
                    .certificate = arguments.One("--nats-cert").value_or(""),
                    .key = arguments.One("--nats-key").value_or("")};
}

OptionGroup StoreGroup(bool can_partition) {
  OptionGroup group = {
      "Storing on JetStream",
      {{"--replicas", "N", "The servers that keep a copy of a new channel (default 1)"},
       {"--max-age", "DURATION", "How long a new channel keeps an event (default: for ever)"},
       {"--max-bytes", "SIZE", "How much a new channel keeps (default: no limit)"}}};
  if (can_partition) {
    group.options.insert(
        group.options.end(),
        {{"--partition-by", "EXPR", "The key by which workers can split each channel"},
         {"--partitions", "N", "Their number must divide this (default 12)"}});
  }
  return group;
}

absl::StatusOr<StoreOptions> ReadStoreOptions(const Arguments& arguments) {
  StoreOptions options = {.partition_by = arguments.One("--partition-by").value_or("")};
  if (arguments.Has("--partition-by") && options.partition_by.empty()) {
    return Invalid("--partition-by: an expression is needed");
  }
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--replicas", ParseFew, options.replicas));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--max-age", ParseTimeout, options.max_age));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--max-bytes", ParseSize, options.max_bytes));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--partitions", ParseFew, options.partitions));
  return options;
}

Option PartitionOption() {
  return {"--partition", "I/N", "Take share I of N, from 0, of the keys of partitioned channels"};
}

absl::StatusOr<Partition> ReadPartition(const Arguments& arguments) {
  Partition share;
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--partition", ParsePartition, share));
  return share;
}

OptionGroup HistoryGroup() {
  return {"Reading from JetStream",
          {{"--start", "WHERE",
            "beginning (default), now, the first _seq, the first _time, or an age such as 5m"},
           {"--durable", "NAME", "Keep the place under this name, and go on from one that is kept"},
           PartitionOption()}};
}

absl::Status ReadHistory(const Arguments& arguments, SubscribeOptions& options) {
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--start", ParseStart, options.start));
  DQUOB_ASSIGN_OR_RETURN(options.partition, ReadPartition(arguments));
  options.durable = arguments.One("--durable").value_or("");
  if (arguments.Has("--durable") && options.durable.empty()) {
    return Invalid("--durable: a name is needed");
  }
  return absl::OkStatus();
}

}  // namespace dquob::cli
