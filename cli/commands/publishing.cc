#include "cli/commands/publishing.h"

#include "base/status.h"
#include "cli/io/console.h"
#include "cli/io/format.h"
#include "cli/options/options.h"
#include "cli/options/stored_options.h"
#include "cli/options/values.h"

namespace dquob::cli {

OptionGroup PublishingGroup() {
  return {"Publishing",
          {ListenOption(),
           {"--wait", "N", "Start once N subscribers are in place, and let them block (default 1)"},
           {"--allow-blocking", "", "Let subscribers block even with --wait 0"},
           InsecureOption(),
           {"--to", "EP", "Push into this running node, or store on nats:// servers"},
           TimeoutOption()}};
}

absl::StatusOr<Publishing> ReadPublishing(const Arguments& arguments) {
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--listen", "--to"));
  DQUOB_RETURN_IF_ERROR(CheckExclusive(arguments, "--wait", "--to"));
  const bool pushes = arguments.Has("--to");
  if (!pushes && !arguments.Has("--listen")) {
    return Invalid("give --listen EP to serve subscribers, or --to EP to push into a node");
  }
  Publishing publishing = {.wait = pushes ? 0U : 1U};
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--wait", ParseCount, publishing.wait));
  ChannelOptions& channel = publishing.channel;
  channel.allow_blocking = pushes || publishing.wait > 0 || arguments.Has("--allow-blocking");
  channel.to = arguments.One("--to").value_or("");
  DQUOB_ASSIGN_OR_RETURN(channel.store, ReadStoreOptions(arguments));
  DQUOB_RETURN_IF_ERROR(Read(arguments, "--timeout", ParseTimeout, channel.timeout));
  DQUOB_ASSIGN_OR_RETURN(publishing.node, ReadNodeOptions(arguments));
  publishing.node.accept_rules = true;
  return publishing;
}

absl::Status AwaitSubscribers(Node& node, uint64_t count) {
  if (count == 0) return absl::OkStatus();
  Inform(Cat("waiting for ", Counted(count, "subscriber")));
  return node.WaitForSubscribers(count);
}

}  // namespace dquob::cli
