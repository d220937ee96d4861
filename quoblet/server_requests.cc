// What the server does for each kind of request.
#include <algorithm>
#include <utility>

#include "quoblet/core.h"
#include "quoblet/explain.h"
#include "quoblet/hosted_feed.h"
#include "quoblet/messages.h"
#include "quoblet/query.h"
#include "quoblet/rule_book.h"
#include "quoblet/server.h"
#include "quoblet/stats.h"
#include "schemas/status.h"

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

}  // namespace

absl::Status Server::Serve(Peer& peer, const wire::RequestT& request, const Answer& answer) {
  if (request.subscribe) return Subscribe(peer, *request.subscribe, answer);
  if (request.revise) return Revise(peer, *request.revise, answer);
  if (request.push) return Push(peer, *request.push, answer);
  if (request.explain) return Explain(*request.explain, answer);
  if (request.deploy) return Deploy(*request.deploy, answer);
  if (request.rule) return Command(*request.rule, answer);
  if (!request.stats && !request.catalog) {
    return absl::UnimplementedError("the other node does not know this request");
  }
  wire::ReplyT reply;
  if (request.stats) reply.stats = ToWire(CollectStats(core_));
  answer(std::move(reply));
  return absl::OkStatus();
}

absl::Status Server::CheckNewStream(const Peer& peer, uint32_t stream, uint64_t queue_bytes) const {
  if (stream == 0 || peer.client->session().Has(stream)) {
    return Invalid("stream ", stream, " cannot be opened");
  }
  const size_t most = core_.options().max_peer_queue_bytes;
  if (queue_bytes <= most) return absl::OkStatus();
  return absl::ResourceExhaustedError(Cat("'", core_.options().name, "' allows queues of at most ",
                                          most, " bytes (max_peer_queue_bytes)"));
}

absl::Status Server::Subscribe(Peer& peer, const wire::SubscribeT& request, const Answer& answer) {
  std::map<uint32_t, QueryRequest> wanted;
  for (const std::unique_ptr<wire::StreamT>& stream : request.streams) {
    DQUOB_RETURN_IF_ERROR(CheckNewStream(peer, stream->id, stream->queue_bytes));
    DQUOB_ASSIGN_OR_RETURN(wanted[stream->id], FromWire(*stream));
  }
  if (wanted.empty() || wanted.size() != request.streams.size()) {
    return Invalid("a subscription needs streams, each with an id of its own");
  }

  const uint64_t subscriber = core_.NewId();
  std::vector<uint64_t> ids;
  std::vector<std::function<void()>> closers;
  for (const std::unique_ptr<wire::StreamT>& stream : request.streams) {
    QueryRequest& query = wanted[stream->id];
    closers.emplace_back(IfAlive(
        weak_from_this(), [client = std::weak_ptr(peer.client), id = stream->id](Server& self) {
          if (const std::shared_ptr<Client> alive = client.lock()) self.OnStreamClosed(*alive, id);
        }));
    ids.push_back(peer.queries[stream->id] = core_.NewId());
    // One stream can be over while another of the same request still waits for an upstream.
    const auto on_finished = [&core = core_, id = ids.back(), close = closers.back()] {
      const auto has_started = [&core, id] {
        return !core.queries().contains(id) || core.queries()[id]->in_place();
      };
      core.waits().Until(has_started, kNever, [close](bool /*held*/) { close(); });
    };
    std::shared_ptr<Sink> sink = peer.client->session().OpenOutbound(
        stream->id, {query.overflow.value_or(Overflow::kDrop), query.queue_bytes}, on_finished);
    core_.queries()[ids.back()] = std::make_shared<Query>(
        core_, std::move(query),
        [sink = std::move(sink)](QueueLimits /*as asked*/) { return sink; }, peer.client->name(),
        subscriber);
  }
  const auto on_started = [&core = core_, ids, closers, answer](const absl::Status& status) {
    if (!status.ok()) {
      for (const std::function<void()>& close : closers) close();
      return answer(status);
    }
    wire::ReplyT reply;
    for (const uint64_t id : ids) {
      reply.accepted.push_back(std::make_unique<wire::AcceptedT>());
      reply.accepted.back()->schema = ToWire(core.queries().at(id)->schema());
    }
    answer(std::move(reply));
  };
  Query::Start(core_, ids, Now() + core_.network().lease, on_started);
  return absl::OkStatus();
}

absl::Status Server::Revise(Peer& peer, const wire::ReviseT& request, const Answer& answer) {
  const auto id = peer.queries.find(request.stream);
  const auto found = core_.queries().find(id == peer.queries.end() ? 0 : id->second);
  if (found == core_.queries().end() || !found->second->in_place()) {
    return absl::FailedPreconditionError("the stream has ended");
  }
  DQUOB_ASSIGN_OR_RETURN(const Parameters parameters, FromWire(request.parameters));
  if (request.progress) found->second->WantProgress();
  found->second->SetParameters(parameters, [answer](const absl::Status& status) {
    if (!status.ok()) return answer(status);
    answer(wire::ReplyT());
  });
  return absl::OkStatus();
}

absl::Status Server::Push(Peer& peer, const wire::PushT& request, const Answer& answer) {
  if (!core_.options().accept_channels) {
    return absl::PermissionDeniedError(
        Cat("'", core_.options().name, "' does not host channels for others; `dquob serve` does"));
  }
  if (!request.channel) return Invalid("the request names no channel");
  DQUOB_RETURN_IF_ERROR(CheckNewStream(peer, request.stream, request.queue_bytes));
  DQUOB_ASSIGN_OR_RETURN(FeedSpec spec, FromWire(*request.channel));
  const bool is_new = core_.directory().Local(spec.type.name) == nullptr;
  DQUOB_ASSIGN_OR_RETURN(const std::shared_ptr<HostedFeed> feed,
                         HostedFeed::For(core_, std::move(spec)));
  feed->Join(core_.network(),
             peer.client->session().OpenInbound(request.stream, {.bytes = request.queue_bytes}),
             peer.client->name());
  // Subscribers that were waiting for this channel have only now heard of it.
  constexpr Nanos kHeadStart = std::chrono::milliseconds(300);
  const bool others_may_wait = is_new && peers_.size() > 1;
  core_.loop().At(Now() + (others_may_wait ? kHeadStart : Nanos()),
                  [answer] { answer(wire::ReplyT()); });
  return absl::OkStatus();
}

absl::Status Server::Explain(const wire::StreamT& request, const Answer& answer) {
  DQUOB_ASSIGN_OR_RETURN(const QueryRequest query, FromWire(request));
  ExplainQuery(core_, query, Now() + core_.network().lease,
               Replying<Plan>(answer, [](const Plan& plan, wire::ReplyT& reply) {
                 reply.plan = ToWire(plan);
               }));
  return absl::OkStatus();
}

absl::Status Server::CheckRulesAreOpen() const {
  if (core_.options().accept_rules) return absl::OkStatus();
  return absl::PermissionDeniedError(
      Cat("'", core_.options().name, "' does not let peers change its rules"));
}

absl::Status Server::Deploy(const wire::DeployT& request, const Answer& answer) {
  DQUOB_RETURN_IF_ERROR(CheckRulesAreOpen());
  DQUOB_ASSIGN_OR_RETURN(QueryText text, FromWire(request.query.get(), request.origin));
  const auto wait_ms = static_cast<int64_t>(std::min<uint64_t>(request.timeout_ms, INT64_MAX));
  core_.rules().Deploy({std::move(text), request.replaces},
                       DeadlineAfter(absl::Milliseconds(wait_ms)), ReplyingWithTexts(answer));
  return absl::OkStatus();
}

absl::Status Server::Command(const wire::RuleCommandT& request, const Answer& answer) {
  if (request.verb != wire::RuleVerb::Find && request.verb != wire::RuleVerb::Explain) {
    DQUOB_RETURN_IF_ERROR(CheckRulesAreOpen());
  }
  core_.rules().Command(request.verb, request.name, ReplyingWithTexts(answer));
  return absl::OkStatus();
}

}  // namespace dquob
