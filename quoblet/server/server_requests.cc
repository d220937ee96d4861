// What the server does for each kind of request.
#include <algorithm>
#include <utility>

#include "base/status.h"
#include "quoblet/placement/auto_placement.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/protocol/stats_messages.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/server/server.h"
#include "quoblet/subscriptions/explain.h"
#include "quoblet/subscriptions/subscription_part.h"
#include "schemas/limit_table.h"

namespace dquob {
namespace {

// Answers with what `fill` makes of a result, or with its error.
template <typename Value, typename Fill>
Done<absl::StatusOr<Value>> Replying(Done<absl::StatusOr<wire::ReplyT>> answer, Fill fill) {
  return [answer = std::move(answer), fill](const absl::StatusOr<Value>& result) {
    if (!result.ok()) return answer(result.status());
    wire::ReplyT reply;
    fill(*result, reply);
    answer(std::move(reply));
  };
}

Done<absl::StatusOr<Texts>> ReplyingWithTexts(Done<absl::StatusOr<wire::ReplyT>> answer) {
  return Replying<Texts>(std::move(answer),
                         [](const Texts& texts, wire::ReplyT& reply) { reply.texts = texts; });
}

// A survey's comparison tells that somebody is running a query with that text.
Done<absl::StatusOr<wire::ReplyT>> WithoutComparison(Done<absl::StatusOr<wire::ReplyT>> answer) {
  return [answer = std::move(answer)](absl::StatusOr<wire::ReplyT> reply) {
    if (reply.ok() && reply->findings) {
      reply->findings->measured_ert_ns = flatbuffers::nullopt;
      reply->findings->moved.clear();
    }
    answer(std::move(reply));
  };
}

// The refusal to drop `rule` names another rule that reads it.
Done<absl::StatusOr<wire::ReplyT>> WithoutReader(std::string rule,
                                                 Done<absl::StatusOr<wire::ReplyT>> answer) {
  return [rule = std::move(rule), answer = std::move(answer)](absl::StatusOr<wire::ReplyT> reply) {
    if (!absl::IsFailedPrecondition(reply.status())) return answer(std::move(reply));
    answer(absl::FailedPreconditionError(Cat("another rule reads '", rule, "'; drop that first")));
  };
}

}  // namespace

absl::Status Server::Serve(Peer& peer, const wire::RequestT& request, const Answer& answer) {
  DQUOB_RETURN_IF_ERROR(CheckAllowed(peer, request));
  if (request.subscribe) return Subscribe(peer, *request.subscribe, answer);
  if (request.revise) return Revise(peer, *request.revise, answer);
  if (request.push) return Push(peer, *request.push, answer);
  if (request.explain) return Explain(peer, *request.explain, answer);
  if (request.deploy) return Deploy(peer, *request.deploy, answer);
  if (request.rule) return Command(peer, *request.rule, answer);
  if (request.survey) return Survey(peer, *request.survey, answer);
  if (request.catalog) {
    // A channel's end reaches the directory by a post, and the answer must follow its withdrawal.
    node_.network.loop.Post(IfAlive(weak_from_this(), [answer](Server& self) {
      self.AnnounceChanges();
      answer(wire::ReplyT());
    }));
    return absl::OkStatus();
  }
  if (request.interest) {
    const Limits& limits = node_.settings.options.limits;
    if (!peer.interest->Update(*request.interest, limits.subscriptions)) {
      return PastLimit(limits, &Limits::subscriptions,
                       "this peer would await too many channels, or name too many subscribers");
    }
    if (request.interest->has_readers) node_.census.Changed();
  } else if (!request.stats) {
    return absl::UnimplementedError("the other node does not know this request");
  }
  wire::ReplyT reply;
  if (request.stats) reply.stats = ToWire(ScreenFor(peer).Pass(node_.stats()));
  answer(std::move(reply));
  return absl::OkStatus();
}

absl::Status Server::Revise(Peer& peer, const wire::ReviseT& request, const Answer& answer) {
  const auto id = peer.parts.find(request.stream);
  SubscriptionPart* const part =
      id != peer.parts.end() ? node_.subscriptions.Find(id->second) : nullptr;
  if (part == nullptr || !part->in_place()) {
    return absl::FailedPreconditionError("the stream has ended");
  }
  const Done<> done = [answer](const absl::Status& status) {
    if (!status.ok()) return answer(status);
    answer(wire::ReplyT());
  };
  if (request.seam) {
    part->PutSeam({request.seam->key, request.seam->serial}, done);
    return absl::OkStatus();
  }
  DQUOB_RETURN_IF_ERROR(CheckQueryBytes(0, request.parameters, node_.settings.options.limits));
  DQUOB_ASSIGN_OR_RETURN(const Parameters parameters, FromWire(request.parameters));
  if (request.progress) part->WantProgress();
  if (!request.stalled_reader.empty())
    node_.stalls.OnStalledBehind(id->second, request.stalled_reader, request.stalled_reader_yields);
  part->SetParameters(parameters, done);
  return absl::OkStatus();
}

absl::Status Server::Push(Peer& peer, const wire::PushT& request, const Answer& answer) {
  if (!request.channel) return Invalid("the request names no channel");
  DQUOB_RETURN_IF_ERROR(CheckNames(peer, Role::kPublish, {&request.channel->name, 1}));
  DQUOB_RETURN_IF_ERROR(CheckNewStream(peer, request.stream, request.queue_bytes));
  DQUOB_ASSIGN_OR_RETURN(FeedSpec spec, FromWire(*request.channel));
  // The channels have ended, and would acknowledge events that nobody can get.
  if (node_.settings.is_stopping) {
    return absl::UnavailableError(Cat("'", node_.settings.options.name, "' is shutting down"));
  }
  // A rule that waits for its input has no channel, but keeps its name.
  if (node_.rules.Claims(spec.type.name)) {
    return absl::AlreadyExistsError(Cat("'", node_.settings.options.name,
                                        "' has a channel or rule of its own named '",
                                        spec.type.name, "'"));
  }
  const Limits& limits = node_.settings.options.limits;
  DQUOB_RETURN_IF_ERROR(CheckRoomFor(peer, 1));
  DQUOB_RETURN_IF_ERROR(CheckSchemaLimits(limits, spec.type.schema));
  const auto room = pushed_.Reserve(peer.client->identity(), {spec.type.name}, limits.channels);
  if (!room) return PastLimit(limits, &Limits::channels, "too many channels have been pushed");
  const HostedChannel::Joining joining{request.from_clock, request.earlier_family,
                                       request.producers, request.producer, request.job};
  const auto release = IfAlive(
      weak_from_this(), [](Server& self, const std::string& name) { self.pushed_.Release(name); });
  absl::StatusOr<std::shared_ptr<HostedChannel>> hosted = HostedChannel::For(
      {node_.settings, node_.network, node_.waits, node_.directory, node_.barrier, release},
      std::move(spec), joining);
  pushed_.Settle(*room);
  DQUOB_RETURN_IF_ERROR(hosted.status());
  peer.weight += peer.weights[request.stream] = 1;
  peer.pushes[request.stream] = {request.channel->name, *hosted};
  wire::ReplyT reply;
  const QueueLimits queue{.bytes = request.queue_bytes,
                          .window_bytes = node_.network.memory->NextWindow()};
  reply.window_bytes = WindowFor(queue);
  reply.family = (*hosted)->family();
  reply.first_step = (*hosted)->Join(
      peer.client, peer.client->session().OpenInbound(request.stream, queue), joining);
  answer(std::move(reply));
  return absl::OkStatus();
}

absl::Status Server::Explain(const Peer& peer, const wire::StreamT& request, const Answer& answer) {
  DQUOB_ASSIGN_OR_RETURN(const QueryRequest query,
                         FromWire(request, node_.settings.options.limits));
  const RequestNames names{.channels = query.text.script.Sources()};
  DQUOB_RETURN_IF_ERROR(CheckNames(peer, Role::kSubscribe, names.channels));
  ExplainQuery(
      node_.compiler, node_.settings, query, LeaseFromNow(),
      Replying<Plan>(Discreetly(peer, names, answer),
                     [](const Plan& plan, wire::ReplyT& reply) { reply.plan = ToWire(plan); }));
  return absl::OkStatus();
}

absl::Status Server::Survey(const Peer& peer, const wire::SurveyT& request, const Answer& answer) {
  if (!request.query || peer.may->administers_all())
    return node_.placer.AnswerSurvey(request, answer);
  DQUOB_ASSIGN_OR_RETURN(const QueryText text,
                         FromWire(request.query.get(), "query", node_.settings.options.limits));
  const RequestNames names{.channels = text.script.Sources()};
  DQUOB_RETURN_IF_ERROR(CheckNames(peer, Role::kSubscribe, names.channels));
  // A trial would tell what share of the hidden rows pass the query's condition.
  if (std::ranges::any_of(names.channels, IsScreenedChannel))
    return Refusal("tries queries on its sys. channels only for an admin");
  return node_.placer.AnswerSurvey(request, WithoutComparison(Discreetly(peer, names, answer)));
}

absl::Status Server::Deploy(const Peer& peer, const wire::DeployT& request, const Answer& answer) {
  const Limits& limits = node_.settings.options.limits;
  DQUOB_ASSIGN_OR_RETURN(const QueryText text,
                         FromWire(request.query.get(), request.origin, limits));
  const RequestNames names = NamesInDeployment(text.script, request.replaces);
  DQUOB_RETURN_IF_ERROR(CheckDeployment(peer, text.script, names));
  const auto room = deployed_.Reserve(peer.client->identity(), names.created, limits.rules);
  if (!room) return PastLimit(limits, &Limits::rules, "too many rules would be deployed");
  const Answer settle =
      IfAlive(weak_from_this(),
              [room = *room, names, answer](Server& self, absl::StatusOr<wire::ReplyT> reply) {
                self.deployed_.Settle(room);
                // A replacement may read only what its key still may.
                const auto is_withheld = std::bind_front(&Server::IsWithheld, &self);
                if (std::ranges::any_of(names.created, is_withheld) ||
                    std::ranges::any_of(names.rules, is_withheld)) {
                  self.ReviewKeys();
                }
                answer(std::move(reply));
              });
  std::optional<PublicKey> author;
  if (node_.keys != nullptr) author = node_.keys->KeyOf(peer.client->identity());
  const auto wait_ms = static_cast<int64_t>(std::min<uint64_t>(request.timeout_ms, INT64_MAX));
  node_.rules.Deploy({.text = text,
                      .replaces = request.replaces,
                      .independent = request.independent && request.replaces.empty(),
                      .still_wanted = WhileAllowed(peer, text.script, names),
                      .author = author},
                     node_.network.clock.After(absl::Milliseconds(wait_ms)),
                     ReplyingWithTexts(Discreetly(peer, names, settle)));
  return absl::OkStatus();
}

absl::Status Server::Command(const Peer& peer, const wire::RuleCommandT& request,
                             const Answer& answer) {
  DQUOB_RETURN_IF_ERROR(CheckCommand(peer, request));
  Answer reply = Discreetly(peer, {.rules = {request.name}}, answer);
  if (!peer.may->reads_all()) {
    const DeployedRule* rule = node_.rules.Find(request.name);
    if (request.verb == wire::RuleVerb::Remove) reply = WithoutReader(request.name, reply);
    // The reason for the wait may list the node's channels.
    if (request.verb == wire::RuleVerb::Explain && rule != nullptr &&
        !rule->lifecycle.has_channel()) {
      ReplyingWithTexts(answer)(Texts{Cat("waiting: ", kScreenedWait, "\n")});
      return absl::OkStatus();
    }
  }
  node_.rules.Command(request.verb, request.name, ReplyingWithTexts(reply));
  return absl::OkStatus();
}

}  // namespace dquob
