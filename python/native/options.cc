#include "python/native/options.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <tuple>
#include <utility>
#include <variant>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "pybind11/stl.h"
#include "schemas/limit_table.h"

namespace dquob::python {
namespace {

// Each is in the order of its enum.
constexpr std::array kPlacementWords = {"auto", "source", "relay", "sink"};
constexpr std::array kOnSlowWords = {"default", "block", "drop", "latest"};
constexpr std::array kSchedulingWords = {"ejf", "fcfs"};
constexpr std::array kStartWords = {"beginning", "now", "sequence", "time"};
constexpr std::array kRoleWords = {"subscribe", "publish", "admin"};

template <typename T>
T CastOption(py::handle value, std::string_view name) {
  try {
    return value.cast<T>();
  } catch (const py::cast_error&) {
    throw py::type_error(Cat(name, " cannot be ", FromStr(py::repr(value))));
  }
}

template <typename Choice, size_t N>
Choice ToChoice(py::handle value, std::string_view name, const std::array<const char*, N>& words) {
  const auto word = CastOption<std::string>(value, name);
  const auto found = std::find(words.begin(), words.end(), word);
  if (found != words.end()) return static_cast<Choice>(found - words.begin());
  Raise(Invalid(name, " cannot be '", word, "'; choose from ", absl::StrJoin(words, ", ")));
}

class Given {
 public:
  explicit Given(py::dict values) : values_(std::move(values)) {}

  py::object operator[](const char* name) const { return values_.attr("get")(name); }

  template <typename T>
  void Read(const char* name, T& out) const {
    const py::object value = (*this)[name];
    if (value.is_none()) return;
    if constexpr (std::is_assignable_v<T&, absl::Duration>) {
      out = ToDuration(value);
    } else {
      out = CastOption<T>(value, name);
    }
  }

  template <typename Choice, size_t N>
  void Read(const char* name, Choice& out, const std::array<const char*, N>& words) const {
    const py::object value = (*this)[name];
    if (!value.is_none()) out = ToChoice<Choice>(value, name, words);
  }

 private:
  py::dict values_;
};

Limits ToLimits(const py::dict& given) {
  Limits limits;
  for (const auto& [key, value] : given) {
    const auto name = CastOption<std::string>(key, "the name of a limit");
    const auto table = LimitTable();
    const auto entry = std::ranges::find(table, name, &LimitEntry::name);
    if (entry == table.end()) {
      std::vector<std::string> names;
      for (const LimitEntry& known : table) names.emplace_back(known.name);
      Raise(Invalid("there is no limit '", name, "'; there are ", absl::StrJoin(names, ", ")));
    }
    limits.*entry->member = CastOption<uint64_t>(value, name);
  }
  return limits;
}

Security ToSecurity(const Given& given) {
  Security security;
  given.Read("key", security.key);
  given.Read("server_keys", security.server_keys);
  std::tie(security.allow, security.allow_files) = ToGrants(given["allow"]);
  return security;
}

NatsAccess ToNatsAccess(const Given& given) {
  NatsAccess access;
  given.Read("credentials", access.credentials);
  given.Read("tls", access.tls);
  given.Read("ca", access.ca);
  given.Read("certificate", access.certificate);
  given.Read("key", access.key);
  return access;
}

StoreOptions ToStoreOptions(const Given& given) {
  StoreOptions store;
  given.Read("replicas", store.replicas);
  given.Read("max_age", store.max_age);
  given.Read("max_bytes", store.max_bytes);
  given.Read("partition_by", store.partition_by);
  given.Read("partitions", store.partitions);
  return store;
}

Partition ToPartition(const Given& given) {
  std::pair<uint32_t, uint32_t> share = {0, 1};
  given.Read("partition", share);
  return {share.first, share.second};
}

std::function<void(std::string_view)> ToWarner(const Given& given) {
  return [warn = ShareObject(given["on_warning"])](std::string_view message) {
    CallPython(nullptr, [&] { (*warn)(ToStr(message)); }).IgnoreError();
  };
}

Parameter ToParameter(py::handle value, const std::string& name) {
  if (value.is_none()) return {};
  if (py::isinstance<py::bool_>(value)) return value.cast<bool>();
  if (py::isinstance<py::float_>(value)) return value.cast<double>();
  if (py::isinstance<py::str>(value)) return FromStr(value);
  if (!py::isinstance<py::int_>(value)) {
    throw py::type_error(Cat("$", name, " cannot be a ", Py_TYPE(value.ptr())->tp_name));
  }
  if (value > py::int_(INT64_MAX)) return CastOption<uint64_t>(value, "$" + name);
  return CastOption<int64_t>(value, "$" + name);
}

}  // namespace

absl::Duration ToDuration(py::handle value) {
  if (value.is_none()) return absl::InfiniteDuration();
  const double seconds =
      PyFloat_Check(value.ptr())
          ? PyFloat_AS_DOUBLE(value.ptr())
          : py::module_::import("dquob._values").attr("seconds")(value).cast<double>();
  if (std::isnan(seconds)) Raise(Invalid("a number of seconds cannot be NaN"));
  return absl::Seconds(seconds);
}

std::pair<std::vector<Grant>, std::vector<GrantFile>> ToGrants(const py::list& given) {
  std::vector<Grant> keys;
  std::vector<GrantFile> files;
  for (const py::handle grant : given) {
    const auto role = ToChoice<Role>(grant[py::int_(0)], "a role", kRoleWords);
    const auto names = CastOption<std::vector<std::string>>(grant[py::int_(1)], "the patterns");
    const py::object key = grant[py::int_(2)];
    if (py::isinstance<PublicKey>(key)) {
      keys.push_back({role, key.cast<PublicKey>(), names});
    } else {
      files.push_back({role, CastOption<std::string>(key, "an allowed key"), names});
    }
  }
  return {std::move(keys), std::move(files)};
}

Parameters ToParameters(const py::dict& values) {
  Parameters parameters;
  for (const auto& [key, value] : values) {
    const auto name = CastOption<std::string>(key, "the name of a parameter");
    if (!py::isinstance<py::list>(value)) {
      parameters[name] = ToParameter(value, name);
      continue;
    }
    ParameterList list;
    for (const py::handle choice : value) {
      list.push_back(ToParameter(choice, Cat(name, "[", list.size(), "]")));
    }
    parameters[name] = std::move(list);
  }
  return parameters;
}

py::object FromParameter(const Parameter& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? ToStr(*text) : py::cast(value);
}

NodeOptions ToNodeOptions(const py::dict& values) {
  const Given given(values);
  NodeOptions options;
  given.Read("name", options.name);
  given.Read("listen", options.listen);
  given.Read("insecure", options.insecure);
  given.Read("shared_memory", options.shared_memory);
  given.Read("upstreams", options.upstreams);
  given.Read("accept_rules", options.accept_rules);
  given.Read("accept_channels", options.accept_channels);
  options.security = ToSecurity(given);
  options.limits = ToLimits(given["limits"]);
  given.Read("state_dir", options.state_dir);
  given.Read("actions_dir", options.actions_dir);
  given.Read("scheduling", options.scheduling, kSchedulingWords);
  given.Read("workers", options.workers);
  given.Read("queue_bytes", options.queue_bytes);
  given.Read("memory", options.memory_bytes);
  given.Read("lease", options.lease);
  given.Read("join_memory_bytes", options.join_memory_bytes);
  given.Read("window_horizon", options.window_horizon);
  given.Read("max_wait", options.max_wait);
  options.on_warning = ToWarner(given);
  options.nats = ToNatsAccess(Given(given["nats"]));
  return options;
}

ChannelOptions ToChannelOptions(const py::dict& values) {
  const Given given(values);
  ChannelOptions options;
  given.Read("allow_blocking", options.allow_blocking);
  given.Read("inline_limit", options.inline_limit);
  given.Read("time", options.time);
  given.Read("step", options.step);
  given.Read("own_clock", options.own_clock);
  given.Read("lateness", options.lateness);
  given.Read("step_lateness", options.step_lateness);
  given.Read("retain", options.retain);
  given.Read("retain_key", options.retain_key);
  given.Read("producer", options.producer);
  given.Read("to", options.to);
  given.Read("producers", options.producers);
  options.store = ToStoreOptions(Given(given["store"]));
  options.timeout = ToDuration(given["timeout"]);
  return options;
}

SubscribeOptions ToSubscribeOptions(const py::dict& values) {
  const Given given(values);
  SubscribeOptions options;
  given.Read("from", options.from);
  options.parameters = ToParameters(given["parameters"]);
  given.Read("placement", options.placement, kPlacementWords);
  given.Read("on_slow", options.on_slow, kOnSlowWords);
  given.Read("queue_bytes", options.queue_bytes);
  given.Read("progress", options.progress);
  options.timeout = ToDuration(given["timeout"]);
  given.Read("rejoin", options.rejoin);
  given.Read("follow", options.follow);
  given.Read("start", options.start.kind, kStartWords);
  given.Read("start_at", options.start.value);
  given.Read("durable", options.durable);
  options.partition = ToPartition(given);
  return options;
}

Target ToTarget(const py::dict& values) {
  const Given given(values);
  Target target;
  given.Read("endpoint", target.endpoint);
  target.timeout = ToDuration(given["timeout"]);
  return target;
}

DeployOptions ToDeployOptions(const py::dict& values) {
  DeployOptions options = {.target = ToTarget(values),
                           .parameters = ToParameters(values["parameters"])};
  Given(values).Read("independent", options.independent);
  return options;
}

WorkOptions ToWorkOptions(const py::dict& values) {
  const Given given(values);
  WorkOptions options;
  given.Read("from", options.from);
  given.Read("to", options.to);
  given.Read("group", options.group);
  options.partition = ToPartition(given);
  options.store = ToStoreOptions(Given(given["store"]));
  options.parameters = ToParameters(given["parameters"]);
  return options;
}

RecordingWriterOptions ToWriterOptions(const py::dict& values) {
  const Given given(values);
  RecordingWriterOptions options;
  given.Read("overwrite", options.overwrite);
  given.Read("compress", options.compress);
  given.Read("chunk_bytes", options.chunk_bytes);
  given.Read("flush_period", options.flush_period);
  return options;
}

RecordingReaderOptions ToReaderOptions(const py::dict& values) {
  const Given given(values);
  RecordingReaderOptions options;
  given.Read("topics", options.topics);
  given.Read("since_ns", options.since_ns);
  given.Read("until_ns", options.until_ns);
  given.Read("lateness", options.lateness);
  options.on_warning = ToWarner(given);
  // This is what lets Ctrl-C end a wait for a silent pipe.
  options.on_read = [](uint64_t, std::optional<uint64_t>) { return KeepsWaiting(); };
  return options;
}

ReplayOptions ToReplayOptions(const py::dict& values) {
  const Given given(values);
  ReplayOptions options;
  given.Read("speed", options.speed);
  given.Read("rate", options.rate);
  given.Read("allow_blocking", options.channel.allow_blocking);
  given.Read("to", options.channel.to);
  options.channel.store = ToStoreOptions(Given(given["store"]));
  return options;
}

const char* PlacementWord(Placement placement) {
  return kPlacementWords.at(static_cast<size_t>(placement));
}

}  // namespace dquob::python
