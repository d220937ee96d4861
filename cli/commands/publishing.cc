#include "cli/commands/publishing.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "cli/io/console.h"
#include "cli/io/format.h"
#include "cli/options/options.h"
#include "cli/options/stored_options.h"
#include "cli/options/values.h"

namespace dquob::cli {

OptionGroup PublishingGroup() {
  return {
      "Publishing",
      {ListenOption(),
       {"--wait", "N",
        "Start once N subscribers are in place, here or behind relays, and let them block "
        "(default 1)"},
       {"--allow-blocking", "", "Let subscribers block even with --wait 0"},
       {"--no-blocking", "",
        "Never wait for a slow subscriber or hub: drop events instead, with a gap"},
       {"--no-rules", "", "Refuse the rules that peers deploy, and their commands to rules"},
       InsecureOption(),
       {"--to", "EP", "Push into this running node, or store on nats:// servers"},
       {"--producers", "N",
        "With --to: this run has N producers. Progress waits for all, and it ends when all have"},
       TimeoutOption()}};
}

absl::StatusOr<Publishing> ReadPublishing(const Arguments& arguments) {
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--listen", "--to"));
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--wait", "--to"));
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--no-rules", "--to"));
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--no-blocking", "--allow-blocking"));
  const bool pushes = arguments.Has("--to");
  if (!pushes && !arguments.Has("--listen")) {
    return Invalid("give --listen EP to serve subscribers, or --to EP to push into a node");
  }
  Publishing publishing = {.wait = pushes ? 0U : 1U};
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--wait", ParseCount, publishing.wait));
  ChannelOptions& channel = publishing.channel;
  channel.allow_blocking = !arguments.Has("--no-blocking") &&
                           (pushes || publishing.wait > 0 || arguments.Has("--allow-blocking"));
  channel.to = arguments.One("--to").value_or("");
  if (arguments.Has("--producers") && !pushes) return Invalid("--producers: it needs --to");
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--producers", ParseFew, channel.producers));
  DQUOB_ASSIGN_OR_RETURN(channel.store, ReadStoreOptions(arguments));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--timeout", ParseTimeout, channel.timeout));
  DQUOB_ASSIGN_OR_RETURN(publishing.node, ReadNodeOptions(arguments));
  publishing.node.accept_rules = !arguments.Has("--no-rules");
  return publishing;
}

absl::Status AwaitSubscribers(Node& node, uint64_t count) {
  if (count == 0) return absl::OkStatus();
  if (!ErrorIsTerminal()) return node.WaitForSubscribers(count);

  // A subscriber that comes ends the wait at once. The period is for noticing one that has left.
  constexpr absl::Duration kPeriod = absl::Milliseconds(250);
  const std::string where = absl::StrJoin(node.endpoints(), ", ");
  std::optional<uint64_t> shown;
  for (uint64_t have = 0; have < count;) {
    if (std::exchange(shown, have) != have) {
      Announce(Cat("waiting for subscribers on ", where, ": ", have, " of ", count));
    }
    const absl::Status one_more = node.WaitForSubscribers(have + 1, kPeriod);
    if (one_more.ok()) {
      ++have;
    } else if (!absl::IsDeadlineExceeded(one_more)) {
      return one_more;
    } else if (have > 0 && absl::IsDeadlineExceeded(node.WaitForSubscribers(have, kPeriod))) {
      --have;
    }
  }
  Announce(Cat("publishing to ", Counted(count, "subscriber")));
  return absl::OkStatus();
}

}  // namespace dquob::cli
