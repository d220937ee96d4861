#include "quoblet/c/options.h"

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/time/time.h"
#include "base/names.h"
#include "base/status.h"
#include "dquob/security.h"
#include "schemas/limit_table.h"

namespace dquob::c {
namespace {

constexpr size_t kMaxWorkers = 1024;

absl::Status Assign(const std::string& text, std::string& out) {
  out = text;
  return absl::OkStatus();
}

absl::Status Assign(const std::string& text, bool& out) {
  out = text == "true";
  return out || text == "false" ? absl::OkStatus()
                                : Invalid("expected true or false, not '", text, "'");
}

absl::Status Assign(const std::string& text, std::integral auto& out) {
  if (!text.starts_with('-') && absl::SimpleAtoi(text, &out)) return absl::OkStatus();
  return Invalid("expected a whole number, not '", text, "'");
}

absl::Status Assign(const std::string& text, absl::Duration& out) {
  if (absl::ParseDuration(text, &out) && out >= absl::ZeroDuration()) return absl::OkStatus();
  return Invalid("expected a duration such as 250ms, 10s, 2h or inf, not '", text, "'");
}

absl::Status Assign(const std::string& text, GrantFile& out) {
  DQUOB_ASSIGN_OR_RETURN(out, GrantFile::FromText(text));
  return absl::OkStatus();
}

struct Setting {
  std::function<absl::Status(const std::string& text)> read;
  bool repeats = false;
};
using Settings = std::map<std::string, Setting>;

template <typename T>
Setting Into(T& out) {
  return {[&out](const std::string& text) { return Assign(text, out); }};
}

template <typename T>
Setting Into(std::vector<T>& out) {
  return {[&out](const std::string& text) { return Assign(text, out.emplace_back()); }, true};
}

absl::Status ReadList(const char* const* list, const Settings& settings) {
  std::set<std::string> given;
  for (; list != nullptr && *list != nullptr; ++list) {
    const std::string text = *list;
    const size_t equals = text.find('=');
    if (equals == std::string::npos) return Invalid("expected name=value, not '", text, "'");
    const std::string name = text.substr(0, equals);
    const auto found = settings.find(name);
    if (found == settings.end()) {
      std::vector<std::string> names;
      for (const auto& setting : settings) names.push_back(setting.first);
      return Invalid("there is no option '", name, "'", Suggestion(name, names));
    }
    if (!given.insert(name).second && !found->second.repeats) {
      return Invalid("the option ", name, " is given twice");
    }
    DQUOB_RETURN_IF_ERROR(Prefixed(name, found->second.read(text.substr(equals + 1))));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<NodeOptions> ReadNodeOptions(const char* const* list) {
  NodeOptions node;
  const auto workers = [&](const std::string& text) {
    DQUOB_RETURN_IF_ERROR(Assign(text, node.workers.emplace()));
    return node.workers > kMaxWorkers ? Invalid("the limit is ", kMaxWorkers) : absl::OkStatus();
  };
  const auto memory = [&](const std::string& text) {
    DQUOB_RETURN_IF_ERROR(Assign(text, node.memory_bytes.emplace()));
    return node.memory_bytes == 0 ? Invalid("it must be above 0") : absl::OkStatus();
  };
  const auto key = [&](const std::string& path) {
    DQUOB_ASSIGN_OR_RETURN(node.security.key, KeyPair::FromFile(path));
    return absl::OkStatus();
  };
  const auto server_key = [&](const std::string& path) {
    DQUOB_ASSIGN_OR_RETURN(node.security.server_keys[""], PublicKey::FromFile(path));
    return absl::OkStatus();
  };
  Settings settings = {{"name", Into(node.name)},
                       {"listen", Into(node.listen)},
                       {"insecure", Into(node.insecure)},
                       {"shared_memory", Into(node.shared_memory)},
                       {"key", {key}},
                       {"allow", Into(node.security.allow_files)},
                       {"server_key", {server_key}},
                       {"accept_rules", Into(node.accept_rules)},
                       {"actions", Into(node.actions_dir)},
                       {"workers", {workers}},
                       {"memory", {memory}},
                       {"join_memory", Into(node.join_memory_bytes)},
                       {"max_wait", Into(node.max_wait)},
                       {"lease", Into(node.lease)}};
  for (const LimitEntry& limit : LimitTable()) {
    settings[Cat("limit.", limit.name)] = Into(node.limits.*limit.member);
  }
  DQUOB_RETURN_IF_ERROR(ReadList(list, settings));
  if (node.lease == absl::ZeroDuration()) return Invalid("lease: it must be above 0");
  return node;
}

absl::StatusOr<Advertisement> ReadAdvertisement(const char* const* list) {
  Advertisement out;
  ChannelOptions& channel = out.channel;
  DQUOB_RETURN_IF_ERROR(ReadList(list, {{"schema_file", Into(out.schema_file)},
                                        {"include", Into(out.schema.include_dirs)},
                                        {"root", Into(out.schema.root_type)},
                                        {"allow_blocking", Into(channel.allow_blocking)},
                                        {"inline_limit", Into(channel.inline_limit)},
                                        {"time", Into(channel.time)},
                                        {"step", Into(channel.step)},
                                        {"own_clock", Into(channel.own_clock)},
                                        {"lateness", Into(channel.lateness)},
                                        {"step_lateness", Into(channel.step_lateness)},
                                        {"retain", Into(channel.retain)},
                                        {"retain_key", Into(channel.retain_key)},
                                        {"producer", Into(channel.producer)},
                                        {"to", Into(channel.to)},
                                        {"producers", Into(channel.producers)},
                                        {"timeout", Into(channel.timeout)}}));
  return out;
}

}  // namespace dquob::c
