// What the server lets a peer ask for.
#include <algorithm>
#include <utility>
#include <vector>

#include "base/option_names.h"
#include "base/status.h"
#include "channels/session/access.h"
#include "introspect/window_channels.h"
#include "quoblet/server/server.h"
#include "schemas/limit_table.h"

namespace dquob {
namespace {

bool OnlyReads(const wire::RuleCommandT& command) {
  return command.verb == wire::RuleVerb::Find || command.verb == wire::RuleVerb::Explain;
}

// The roles that a request calls for. Each of its fields counts, whichever of them is served.
std::vector<Role> RolesFor(const wire::RequestT& request) {
  const bool reads_a_rule = request.rule && OnlyReads(*request.rule);
  std::vector<Role> roles;
  if (request.deploy || (request.rule && !reads_a_rule)) roles.push_back(Role::kAdmin);
  if (request.push) roles.push_back(Role::kPublish);
  if (request.subscribe || request.revise || request.explain || request.stats || request.survey ||
      request.interest || reads_a_rule) {
    roles.push_back(Role::kSubscribe);
  }
  // A kind of request that is not listed here is closed to all but an admin.
  if (roles.empty() && !request.catalog) roles.push_back(Role::kAdmin);
  return roles;
}

}  // namespace

absl::Status Server::CheckAllowed(const Peer& peer, const wire::RequestT& request) const {
  const NodeOptions& options = node_.settings.options;
  for (const Role role : RolesFor(request)) {
    if (!peer.may->Has(role)) {
      return Refusal("has not given our key the role ", RoleName(role), "; that takes its ",
                     OptionName(OptionId::kAllow));
    }
    if (role == Role::kAdmin && (request.deploy || request.rule) && !options.accept_rules) {
      return Refusal("does not let peers change its rules");
    }
    if (role == Role::kPublish && !options.accept_channels) {
      return Refusal("does not host channels for others; `dquob serve` does");
    }
  }
  return absl::OkStatus();
}

absl::Status Server::CheckNames(const Peer& peer, Role role,
                                std::span<const std::string> names) const {
  for (const std::string& name : names) {
    if (peer.may->May(role, name)) continue;
    return Refusal("has not given our key the role ", RoleName(role), " for '", name, "'");
  }
  return absl::OkStatus();
}

absl::Status Server::CheckDeployment(const Peer& peer, const Script& script,
                                     const RequestNames& names) const {
  if (peer.may->administers_all()) return absl::OkStatus();
  DQUOB_RETURN_IF_ERROR(CheckNames(peer, Role::kAdmin, names.created));
  DQUOB_RETURN_IF_ERROR(CheckNames(peer, Role::kAdmin, names.rules));
  DQUOB_RETURN_IF_ERROR(CheckNames(peer, Role::kSubscribe, names.channels));
  // A deployed rule is shared, so no screen stands between it and the node's own workings.
  if (std::ranges::any_of(names.channels, IsSystemName) ||
      !node_.compiler.CheckSubscription(script).ok()) {
    return Refusal("lets a rule read sys. channels, or call housekeeping actions, only if its key ",
                   "has the role admin for every name");
  }
  return absl::OkStatus();
}

std::function<absl::Status()> Server::WhileAllowed(const Peer& peer, Script script,
                                                   RequestNames names) {
  return [server = weak_from_this(), token = peer.client->token(), checked = peer.may,
          script = std::move(script), names = std::move(names)] {
    const std::shared_ptr<Server> self = server.lock();
    if (self == nullptr || !self->peers_.contains(token))
      return absl::CancelledError("the peer that asked for it has left");
    const Peer& now = self->peers_.at(token);
    return now.may == checked ? absl::OkStatus() : self->CheckDeployment(now, script, names);
  };
}

absl::Status Server::CheckCommand(const Peer& peer, const wire::RuleCommandT& request) const {
  const Role role = OnlyReads(request) ? Role::kSubscribe : Role::kAdmin;
  // A key can find a rule whose results are withheld from it, in order to drop that.
  const bool is_in_sight = peer.may->reads_all() || peer.may->May(Role::kAdmin, request.name);
  if (role == Role::kAdmin || !is_in_sight)
    DQUOB_RETURN_IF_ERROR(CheckNames(peer, role, {&request.name, 1}));
  if (request.verb != wire::RuleVerb::Explain) return absl::OkStatus();
  const DeployedRule* rule = node_.rules.Find(request.name);
  if (rule == nullptr || ScreenFor(peer).SeesPlan(request.name, *rule)) return absl::OkStatus();
  return Refusal("shows the plan of '", request.name, "' only to a key that may read all that ",
                 "the rule names, and that is its admin if it has parameters");
}

absl::Status Server::CheckNewStream(const Peer& peer, uint32_t stream, uint64_t queue_bytes) const {
  if (stream == 0 || peer.client->session().Has(stream)) {
    return Invalid("stream ", stream, " cannot be opened");
  }
  const Limits& limits = node_.settings.options.limits;
  if (queue_bytes <= limits.queue_bytes) return absl::OkStatus();
  return PastLimit(limits, &Limits::queue_bytes,
                   Cat("the queue would have ", queue_bytes, " bytes"));
}

absl::Status Server::CheckRoomFor(const Peer& peer, size_t weight) const {
  const Limits& limits = node_.settings.options.limits;
  if (peer.weight + weight <= limits.subscriptions) return absl::OkStatus();
  return PastLimit(limits, &Limits::subscriptions,
                   "this peer would have too many statements and streams");
}

}  // namespace dquob
