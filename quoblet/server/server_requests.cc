// What the server does for each kind of request.
#include <algorithm>
#include <utility>

#include "base/status.h"
#include "query/syntax/ast.h"
#include "quoblet/api/core.h"
#include "quoblet/monitor/costs.h"
#include "quoblet/monitor/stats.h"
#include "quoblet/placement/auto_placement.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/protocol/stats_messages.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/server/hosted_feed.h"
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

size_t StatementsOf(const QueryRequest& query) {
  return query.text.script.tree().statements.size();
}

// 0, which no query has, if there is no such stream.
uint64_t QueryOf(const std::map<uint32_t, uint64_t>& queries, uint32_t stream) {
  const auto found = queries.find(stream);
  return found == queries.end() ? 0 : found->second;
}

// A relay that changes its request is still the same subscriber.
std::optional<uint64_t> EarlierSubscriber(Core& core, const std::map<uint32_t, uint64_t>& queries,
                                          const wire::SubscribeT& request) {
  for (const std::unique_ptr<wire::StreamT>& stream : request.streams) {
    if (stream->succeeds.empty()) continue;
    const auto earlier = core.queries().find(QueryOf(queries, stream->succeeds[0]));
    if (earlier != core.queries().end()) return earlier->second->subscriber();
  }
  return std::nullopt;
}

}  // namespace

absl::Status Server::Serve(Peer& peer, const wire::RequestT& request, const Answer& answer) {
  DQUOB_RETURN_IF_ERROR(CheckAllowed(peer, request));
  if (request.subscribe) return Subscribe(peer, *request.subscribe, answer);
  if (request.revise) return Revise(peer, *request.revise, answer);
  if (request.push) return Push(peer, *request.push, answer);
  if (request.explain) return Explain(*request.explain, answer);
  if (request.deploy) return Deploy(peer, *request.deploy, answer);
  if (request.rule) return Command(*request.rule, answer);
  if (request.survey) return AnswerSurvey(core_, *request.survey, answer);
  if (request.awaited) {
    DQUOB_RETURN_IF_ERROR(CheckRoomFor(peer, request.awaited->channels.size()));
    core_.awaited().Set(peer.client.get(), request.awaited->channels);
  } else if (!request.stats && !request.catalog) {
    return absl::UnimplementedError("the other node does not know this request");
  }
  wire::ReplyT reply;
  if (request.stats) reply.stats = ToWire(CollectStats(core_));
  answer(std::move(reply));
  return absl::OkStatus();
}

absl::Status Server::Subscribe(Peer& peer, const wire::SubscribeT& request, const Answer& answer) {
  std::map<uint32_t, QueryRequest> wanted;
  size_t statements = 0;
  for (const std::unique_ptr<wire::StreamT>& stream : request.streams) {
    DQUOB_RETURN_IF_ERROR(CheckNewStream(peer, stream->id, stream->queue_bytes));
    DQUOB_ASSIGN_OR_RETURN(wanted[stream->id], FromWire(*stream, core_.options().limits));
    statements += StatementsOf(wanted[stream->id]);
    DQUOB_RETURN_IF_ERROR(CheckRoomFor(peer, statements));
  }
  if (wanted.empty() || wanted.size() != request.streams.size()) {
    return Invalid("a subscription needs streams, each with an id of its own");
  }

  std::optional<uint64_t> subscriber = EarlierSubscriber(core_, peer.queries, request);
  std::vector<uint64_t> ids;
  std::vector<std::function<void()>> closers;
  for (const std::unique_ptr<wire::StreamT>& stream : request.streams) {
    QueryRequest& query = wanted[stream->id];
    peer.weight += peer.weights[stream->id] = StatementsOf(query);
    closers.emplace_back(IfAlive(
        weak_from_this(), [client = std::weak_ptr(peer.client), id = stream->id](Server& self) {
          if (const std::shared_ptr<Client> alive = client.lock()) self.OnStreamClosed(*alive, id);
        }));
    for (const uint32_t earlier : stream->succeeds) {
      query.succeeds.push_back(QueryOf(peer.queries, earlier));
    }
    ids.push_back(peer.queries[stream->id] = core_.NewId());
    // So that its joins are reported under the id that it has in `sys.subscribers`.
    if (!subscriber) subscriber = ids.back();
    // One stream can be over while another of the same request still waits for an upstream.
    const auto on_finished = [&core = core_, id = ids.back(), close = closers.back()] {
      const auto has_started = [&core, id] {
        return !core.queries().contains(id) || core.queries()[id]->in_place();
      };
      core.waits().Until(has_started, kNever, [close](bool /*held*/) { close(); });
    };
    std::shared_ptr<Sink> sink = peer.client->session().OpenOutbound(
        stream->id, {query.overflow.value_or(Overflow::kDrop), query.queue_bytes}, on_finished);
    core_.queries()[ids.back()] = std::make_shared<SubscriptionPart>(
        core_, std::move(query),
        [sink = std::move(sink)](QueueLimits /*as asked*/) { return sink; }, peer.client->name(),
        *subscriber);
  }
  const auto on_started = [&core = core_, ids, closers, answer](const absl::Status& status) {
    if (!status.ok()) {
      for (const std::function<void()>& close : closers) close();
      return answer(status);
    }
    wire::ReplyT reply;
    for (const uint64_t id : ids) {
      if (const LocalQuery* run = core.queries().at(id)->run()) PassAgesOn(*run);
      reply.accepted.push_back(std::make_unique<wire::AcceptedT>());
      reply.accepted.back()->schema = ToWire(core.queries().at(id)->schema());
    }
    answer(std::move(reply));
  };
  SubscriptionPart::Start(core_, ids, Now() + core_.network().lease, on_started);
  return absl::OkStatus();
}

absl::Status Server::Revise(Peer& peer, const wire::ReviseT& request, const Answer& answer) {
  const auto found = core_.queries().find(QueryOf(peer.queries, request.stream));
  if (found == core_.queries().end() || !found->second->in_place()) {
    return absl::FailedPreconditionError("the stream has ended");
  }
  DQUOB_RETURN_IF_ERROR(CheckQueryBytes(0, request.parameters, core_.options().limits));
  DQUOB_ASSIGN_OR_RETURN(const Parameters parameters, FromWire(request.parameters));
  if (request.progress) found->second->WantProgress();
  found->second->SetParameters(parameters, [answer](const absl::Status& status) {
    if (!status.ok()) return answer(status);
    answer(wire::ReplyT());
  });
  return absl::OkStatus();
}

absl::Status Server::Push(Peer& peer, const wire::PushT& request, const Answer& answer) {
  if (!request.channel) return Invalid("the request names no channel");
  DQUOB_RETURN_IF_ERROR(CheckNewStream(peer, request.stream, request.queue_bytes));
  DQUOB_ASSIGN_OR_RETURN(FeedSpec spec, FromWire(*request.channel));
  // The channels have ended, and would acknowledge events that nobody can get.
  if (core_.aborted()) {
    return absl::UnavailableError(Cat("'", core_.options().name, "' is shutting down"));
  }
  // A rule that waits for its input has no channel, but keeps its name.
  if (core_.rules().Claims(spec.type.name)) {
    return absl::AlreadyExistsError(Cat("'", core_.options().name,
                                        "' has a channel or rule of its own named '",
                                        spec.type.name, "'"));
  }
  const Limits& limits = core_.options().limits;
  DQUOB_RETURN_IF_ERROR(CheckRoomFor(peer, 1));
  DQUOB_RETURN_IF_ERROR(CheckSchemaLimits(limits, spec.type.schema));
  const auto room = pushed_.Reserve(peer.client->identity(), {spec.type.name}, limits.channels);
  if (!room) return PastLimit(limits, &Limits::channels, "too many channels have been pushed");
  const bool is_new = !room->names.empty();
  absl::StatusOr<std::shared_ptr<HostedFeed>> hosted = HostedFeed::For(core_, std::move(spec));
  pushed_.Settle(*room);
  DQUOB_ASSIGN_OR_RETURN(const std::shared_ptr<HostedFeed> feed, std::move(hosted));
  peer.weight += peer.weights[request.stream] = 1;
  const int64_t first_step =
      feed->Join(peer.client,
                 peer.client->session().OpenInbound(request.stream, {.bytes = request.queue_bytes}),
                 request.from_clock);
  AcceptProducer(feed->name(), is_new, [answer, first_step] {
    wire::ReplyT reply;
    reply.first_step = first_step;
    answer(std::move(reply));
  });
  return absl::OkStatus();
}

void Server::AcceptProducer(const std::string& channel, bool is_new, std::function<void()> accept) {
  if (!is_new && !held_producers_.contains(channel)) return accept();
  held_producers_[channel].push_back(std::move(accept));
  if (!is_new) return;
  const auto release = IfAlive(weak_from_this(), [channel](Server& self) {
    const auto held = self.held_producers_.extract(channel);
    if (held.empty()) return;
    for (const std::function<void()>& each : held.mapped()) each();
  });
  // For the readers behind a relay, which does not say what they wait for.
  constexpr Nanos kHeadStart = std::chrono::milliseconds(300);
  core_.loop().At(
      Now() + (peers_.size() > 1 ? kHeadStart : Nanos()),
      [&core = core_, channel, release] { core.awaited().WhenServed(channel, release); });
}

absl::Status Server::Explain(const wire::StreamT& request, const Answer& answer) {
  DQUOB_ASSIGN_OR_RETURN(const QueryRequest query, FromWire(request, core_.options().limits));
  ExplainQuery(core_, query, Now() + core_.network().lease,
               Replying<Plan>(answer, [](const Plan& plan, wire::ReplyT& reply) {
                 reply.plan = ToWire(plan);
               }));
  return absl::OkStatus();
}

absl::Status Server::Deploy(const Peer& peer, const wire::DeployT& request, const Answer& answer) {
  const Limits& limits = core_.options().limits;
  DQUOB_ASSIGN_OR_RETURN(QueryText text, FromWire(request.query.get(), request.origin, limits));
  std::vector<std::string> names;
  for (const ast::Statement& statement : text.script.tree().statements) {
    if (!statement.name.text.empty()) names.push_back(statement.name.text);
  }
  const auto room = deployed_.Reserve(peer.client->identity(), std::move(names), limits.rules);
  if (!room) return PastLimit(limits, &Limits::rules, "too many rules would be deployed");
  const Answer settle = IfAlive(
      weak_from_this(), [room = *room, answer](Server& self, absl::StatusOr<wire::ReplyT> reply) {
        self.deployed_.Settle(room);
        answer(std::move(reply));
      });
  const auto wait_ms = static_cast<int64_t>(std::min<uint64_t>(request.timeout_ms, INT64_MAX));
  core_.rules().Deploy({std::move(text), request.replaces},
                       DeadlineAfter(absl::Milliseconds(wait_ms)), ReplyingWithTexts(settle));
  return absl::OkStatus();
}

absl::Status Server::Command(const wire::RuleCommandT& request, const Answer& answer) {
  core_.rules().Command(request.verb, request.name, ReplyingWithTexts(answer));
  return absl::OkStatus();
}

}  // namespace dquob
