#include "cli/options/options.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "base/names.h"
#include "base/status.h"
#include "cli/options/command.h"
#include "cli/options/parameters.h"
#include "cli/options/stored_options.h"
#include "cli/options/values.h"
#include "dquob/node.h"
#include "dquob/rule.h"
#include "dquob/subscription.h"
#include "query/script.h"
#include "schemas/limit_table.h"
#include "store/jetstream/address.h"

namespace dquob::cli {
namespace {

constexpr size_t kMaxWorkers = 1024;

constexpr Choice<Scheduling> kSchedulers[] = {{"ejf", Scheduling::kEarliestJobFirst},
                                              {"fcfs", Scheduling::kFirstComeFirstServed}};
constexpr Choice<Placement> kPlacements[] = {{"source", Placement::kSource},
                                             {"relay", Placement::kRelay},
                                             {"sink", Placement::kSink},
                                             {"auto", Placement::kAuto}};
constexpr Choice<OnSlow> kSlowPolicies[] = {
    {"block", OnSlow::kBlock}, {"drop", OnSlow::kDrop}, {"latest", OnSlow::kLatest}};

absl::StatusOr<std::string> ReadQueryFile(const std::string& path, const Limits& limits) {
  const auto close = [](FILE* file) {
    if (file != stdin) std::fclose(file);
  };
  const std::unique_ptr<FILE, decltype(close)> file(path == "-" ? stdin
                                                                : std::fopen(path.c_str(), "rb"));
  if (!file) return Invalid(path, ": cannot open the query: ", std::strerror(errno));
  std::string text;
  std::array<char, 1 << 16> block;
  while (const size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    text.append(block.data(), size);
    if (text.size() > limits.query_bytes) {
      return PastLimit(limits, &Limits::query_bytes, Cat(path, ": the query is too long"));
    }
  }
  if (std::ferror(file.get())) {
    return Invalid(path, ": cannot read the query: ", std::strerror(errno));
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

absl::Status ReadLimit(const std::string& text, Limits& limits) {
  const auto named = SplitNamed(text);
  if (!named) return Invalid("expected NAME=VALUE, not '", text, "'");
  std::vector<std::string> names;
  for (const LimitEntry& entry : LimitTable()) {
    names.emplace_back(entry.name);
    if (entry.name != named->first) continue;
    DQUOB_ASSIGN_OR_RETURN(limits.*entry.member,
                           entry.in_bytes ? absl::StatusOr<uint64_t>(ParseSize(named->second))
                                          : ParseCount(named->second));
    return CheckLimits(limits);
  }
  return Invalid("there is no limit '", named->first, "'", Suggestion(named->first, names),
                 "\nThe limits are: ", absl::StrJoin(names, ", "));
}

absl::StatusOr<Limits> ReadLimits(const Arguments& arguments) {
  Limits limits;
  for (const std::string& text : arguments.All("--limit")) {
    DQUOB_RETURN_IF_ERROR(Prefixed("--limit", ReadLimit(text, limits)));
  }
  return limits;
}

}  // namespace

OptionGroup QueryGroup() {
  return {"Query",
          {{"-e", "TEXT", "The query: one or more statements"},
           {"-f", "FILE", "A file that holds the query; - is standard input"},
           {"--param", "NAME=VALUE",
            "The value of $NAME, typed by its context; never read as SQL. NAME[]=A,B,C gives a "
            "list, for x IN $NAME",
            /*repeats=*/true}}};
}

bool HasQuery(const Arguments& arguments) {
  return arguments.Has("-e") || arguments.Has("-f") || arguments.Has("--param");
}

absl::StatusOr<Query> ReadQuery(const Arguments& arguments) {
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "-e", "-f"));
  DQUOB_ASSIGN_OR_RETURN(const Limits limits, ReadLimits(arguments));
  Query query;
  if (const auto text = arguments.One("-e")) {
    query = {.text = *text, .text_name = "query"};
  } else if (const auto path = arguments.One("-f")) {
    DQUOB_ASSIGN_OR_RETURN(query.text, ReadQueryFile(*path, limits));
    query.text_name = *path == "-" ? "query" : *path;
  } else {
    return Invalid("a query is needed: give -e TEXT or -f FILE");
  }
  DQUOB_ASSIGN_OR_RETURN(query.parameters, ReadParameters(arguments));
  // A slip of the pen shows at once, and not after a long file has been scanned.
  DQUOB_RETURN_IF_ERROR(Script::Parse(query.text, query.text_name, limits).status());
  return query;
}

OptionGroup NodeGroup() {
  return {
      "Node",
      {{"--name", "NAME", "What peers, statistics and _source call it (default host:pid)"},
       {"--actions", "DIR", "The one folder from which action plug-ins are linked"},
       {"--scheduler", "ejf|fcfs", "Earliest job first (default), or first come first served"},
       {"--workers", "N", "Threads that run rules (default: one for each core)"},
       {"--queue", "SIZE", "What a subscription, or a rule's input, may queue (default 64MiB)"},
       {"--memory", "SIZE",
        "The bound on what all the queues hold (default 512MiB, or a quarter of the process's "
        "memory limit if that is less)"},
       {"--join-memory", "SIZE", "The limit on what joins and aggregates hold (default 1GiB)"},
       {"--window-horizon", "DURATION",
        "Hold each join input that has no window of its own to this much time's worth of rows"},
       {"--max-wait", "DURATION",
        "How long ASOF and NEAREST wait for an idle live input (default 1s), or inf"},
       LimitOption(),
       {"--no-shared-memory", "", "Keep to the socket, even with this user's nodes on this host"},
       {"--lease", "DURATION", "How long a silent peer is waited for (default 30s)"}}};
}

Option ListenOption() {
  return {"--listen", "EP",
          "Where to listen, such as tcp://127.0.0.1:7400 or ipc:///tmp/feed. A port of * takes "
          "any free one, and prints the endpoint",
          /*repeats=*/true};
}

Option LimitOption() {
  return {"--limit", "NAME=VALUE",
          "Change a limit, such as event_bytes=1500MiB; the error at a limit gives its name",
          /*repeats=*/true};
}

Option InsecureOption() {
  return {"--insecure", "", "Listen beyond loopback without keys, where anyone can connect"};
}

absl::StatusOr<NodeOptions> ReadNodeOptions(const Arguments& arguments) {
  NodeOptions options = {.name = arguments.One("--name").value_or(""),
                         .listen = arguments.All("--listen"),
                         .insecure = arguments.Has("--insecure"),
                         .actions_dir = arguments.One("--actions").value_or(""),
                         .shared_memory = !arguments.Has("--no-shared-memory")};
  DQUOB_ASSIGN_OR_RETURN(options.security, ReadSecurity(arguments));
  DQUOB_ASSIGN_OR_RETURN(options.nats, ReadNatsAccess(arguments));
  DQUOB_ASSIGN_OR_RETURN(options.limits, ReadLimits(arguments));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--scheduler", kSchedulers, options.scheduling));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--workers", ParseCount, options.workers));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--queue", ParseSize, options.queue_bytes));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--memory", ParseSize, options.memory_bytes));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--lease", ParseDuration, options.lease));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--join-memory", ParseSize, options.join_memory_bytes));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--window-horizon", ParseDuration, options.window_horizon));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--max-wait", ParseTimeout, options.max_wait));
  if (options.window_horizon == absl::ZeroDuration()) {
    return Invalid("--window-horizon: it must be above 0");
  }
  if (options.workers > kMaxWorkers) return Invalid("--workers: the limit is ", kMaxWorkers);
  if (options.lease == absl::ZeroDuration()) return Invalid("--lease: it must be above 0");
  return options;
}

Option TimeoutOption() {
  return {"--timeout", "DURATION", "How long to keep trying to connect (default 10s), or inf"};
}

OptionGroup SubscribeGroup() {
  return {
      "Subscribing",
      {{"--from", "EP", "A node, or nats:// servers, with the query's channels", /*repeats=*/true},
       {"--at", "source|relay|sink|auto",
        "Where the query runs: source, at the channel's origin; relay, on the node named in "
        "--from; sink, here; or auto (default), wherever results should come soonest"},
       {"--on-slow", "block|drop|latest",
        "When a queue is full: block the producer, drop the oldest events, or keep only the "
        "latest (default: block where the producer allows it, else drop)"},
       TimeoutOption()}};
}

absl::StatusOr<SubscribeOptions> ReadSubscribeOptions(const Arguments& arguments,
                                                      const Query& query) {
  SubscribeOptions options = {.from = arguments.All("--from"),
                              .parameters = query.parameters,
                              .text_name = query.text_name};
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--at", kPlacements, options.placement));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--on-slow", kSlowPolicies, options.on_slow));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--queue", ParseSize, options.queue_bytes));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--timeout", ParseTimeout, options.timeout));
  return options;
}

Option RejoinOption() {
  return {"--rejoin", "DURATION",
          "How long to wait for a lost producer or node to come back (default 10s), or inf"};
}

absl::Status ReadRejoin(const Arguments& arguments, SubscribeOptions& options) {
  // A long --timeout allows for a late start, and must not hide a producer's death for as long.
  options.rejoin = std::min(options.timeout, absl::Seconds(10));
  return Read(arguments, "--rejoin", ParseTimeout, options.rejoin);
}

Option FollowOption() {
  return {"--follow", "", "After a clean end, stay on and read the channels' next run"};
}

absl::Status ReadFollow(const Arguments& arguments, SubscribeOptions& options) {
  options.follow = arguments.Has("--follow");
  if (options.follow && std::ranges::any_of(options.from, jetstream::IsNatsEndpoint)) {
    return Invalid(
        "--follow is not for nats:// endpoints; to read across runs, subscribe at a relay: dquob "
        "serve --from nats://...");
  }
  return absl::OkStatus();
}

Option JsonOption() { return {"--json", "", "Print JSON, for programs"}; }

absl::StatusOr<Target> ReadTarget(const Arguments& arguments) {
  if (arguments.words.empty() || arguments.words[0].find("://") == std::string::npos) {
    return Invalid("the node's endpoint must come first, such as tcp://127.0.0.1:7400");
  }
  Target target = {.endpoint = arguments.words[0]};
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--timeout", ParseTimeout, target.timeout));
  return target;
}

absl::Status CheckWordCount(const Arguments& arguments, size_t count) {
  if (arguments.words.size() <= count) return absl::OkStatus();
  return Invalid("unexpected argument '", arguments.words[count], "'");
}

}  // namespace dquob::cli
