// What the server lets a peer ask for.
#include <vector>

#include "base/status.h"
#include "channels/session/access.h"
#include "quoblet/server/server.h"
#include "schemas/limit_table.h"

namespace dquob {
namespace {

// The roles that a request calls for. Each of its fields counts, whichever of them is served.
std::vector<Role> RolesFor(const wire::RequestT& request) {
  const bool reads_a_rule = request.rule && (request.rule->verb == wire::RuleVerb::Find ||
                                             request.rule->verb == wire::RuleVerb::Explain);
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
  const auto refused = [&](const auto&... why) {
    return absl::PermissionDeniedError(Cat("'", options.name, "' ", why...));
  };
  for (const Role role : RolesFor(request)) {
    if (!HasRole(options.security, peer.client->identity(), role)) {
      return refused("has not given our key the role ", RoleName(role), "; that takes --allow ",
                     RoleName(role), "=FILE.pub");
    }
    if (role == Role::kAdmin && (request.deploy || request.rule) && !options.accept_rules) {
      return refused("does not let peers change its rules");
    }
    if (role == Role::kPublish && !options.accept_channels) {
      return refused("does not host channels for others; `dquob serve` does");
    }
  }
  return absl::OkStatus();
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
