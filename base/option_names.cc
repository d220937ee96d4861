#include "base/option_names.h"

#include <array>
#include <atomic>

#include "base/status.h"

namespace dquob {
namespace {

std::atomic<FrontEnd> current_front_end = FrontEnd::kCpp;

// In the order of FrontEnd.
std::array<std::string_view, 4> NamesOf(OptionId option) {
  switch (option) {
    case OptionId::kActions:
      return {"NodeOptions::actions_dir", "--actions", "`actions_dir`", "`actions`"};
    case OptionId::kAllow:
      return {"Security::allow", "--allow", "`allow`", "`allow`"};
    case OptionId::kInsecure:
      return {"NodeOptions::insecure", "--insecure", "`insecure=True`", "`insecure=true`"};
    case OptionId::kJoinMemory:
      return {"NodeOptions::join_memory_bytes", "--join-memory", "`join_memory_bytes`",
              "`join_memory`"};
    case OptionId::kKey:
      return {"Security::key", "--key", "`key`", "`key`"};
    case OptionId::kLateness:
      return {"ChannelOptions::lateness", "--lateness", "`lateness`", "`lateness`"};
    case OptionId::kMaxBytes:
      return {"StoreOptions::max_bytes", "--max-bytes", "`StoreOptions.max_bytes`", "`max_bytes`"};
    case OptionId::kMaxWait:
      return {"NodeOptions::max_wait", "--max-wait", "`max_wait`", "`max_wait`"};
    case OptionId::kMemory:
      return {"NodeOptions::memory_bytes", "--memory", "`memory`", "`memory`"};
    case OptionId::kPartitionBy:
      return {"StoreOptions::partition_by", "--partition-by", "`StoreOptions.partition_by`",
              "`partition_by`"};
    case OptionId::kServerKey:
      return {"Security::server_keys", "--server-key", "`server_key`", "`server_key`"};
    case OptionId::kStepLateness:
      return {"ChannelOptions::step_lateness", "--step-lateness", "`step_lateness`",
              "`step_lateness`"};
    case OptionId::kUpstreams:
      return {"NodeOptions::upstreams", "--from", "`upstreams`", "`upstreams`"};
  }
  return {};
}

}  // namespace

void SetFrontEnd(FrontEnd front_end) { current_front_end = front_end; }

std::string_view OptionName(OptionId option) {
  return NamesOf(option)[static_cast<size_t>(current_front_end.load())];
}

std::string LimitName(std::string_view limit) {
  switch (current_front_end.load()) {
    case FrontEnd::kCommandLine:
      return Cat("--limit ", limit, "=N");
    case FrontEnd::kPython:
      return Cat("`limits[\"", limit, "\"]`");
    case FrontEnd::kC:
      return Cat("`limit.", limit, "`");
    case FrontEnd::kCpp:
      break;
  }
  return Cat("Limits::", limit);
}

}  // namespace dquob
