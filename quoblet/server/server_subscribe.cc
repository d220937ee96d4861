// Opening the streams that a peer asks for.
#include <algorithm>
#include <iterator>
#include <utility>

#include "base/status.h"
#include "channels/session/outbound.h"
#include "quoblet/client/channel_copy.h"
#include "quoblet/monitor/costs.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/server/server.h"

namespace dquob {
namespace {

size_t StatementsOf(const QueryRequest& query) { return query.text.script.statements().size(); }

// A copy that has ended can no longer ask the origin what a new reader has missed.
bool CanCatchUp(const Feed& feed) {
  return !feed.channel()->ended() || dynamic_cast<const ChannelCopy*>(&feed) == nullptr;
}

}  // namespace

std::vector<SubscriptionPart*> Server::Predecessors(const Peer& peer,
                                                    const wire::SubscribeT& request) const {
  std::vector<SubscriptionPart*> parts;
  for (const std::unique_ptr<wire::StreamT>& stream : request.streams) {
    const auto id =
        stream->succeeds.empty() ? peer.parts.end() : peer.parts.find(stream->succeeds.front());
    SubscriptionPart* const part =
        id != peer.parts.end() ? node_.subscriptions.Find(id->second) : nullptr;
    if (part != nullptr && part->local() != nullptr && part->reader().watch == nullptr)
      parts.push_back(part);
  }
  return parts;
}

void Server::Close(const std::weak_ptr<Client>& client, uint32_t stream) {
  if (const std::shared_ptr<Client> alive = client.lock()) OnStreamClosed(*alive, stream);
}

uint64_t Server::AddPart(Peer& peer, uint32_t stream, QueryRequest query, uint64_t subscriber) {
  const uint64_t id = peer.parts[stream] = node_.subscriptions.NewId();
  peer.weight += peer.weights[stream] = StatementsOf(query);

  // One stream can be over while another of the same request still waits for an upstream.
  const auto on_finished =
      IfAlive(weak_from_this(), [id, stream, client = std::weak_ptr(peer.client)](Server& self) {
        const auto has_started = [&subscriptions = self.node_.subscriptions, id] {
          return subscriptions.Find(id) == nullptr || subscriptions.Find(id)->in_place();
        };
        self.node_.waits.Until(has_started, kNever,
                               IfAlive(self.weak_from_this(), [=](Server& server, bool /*held*/) {
                                 server.Close(client, stream);
                               }));
      });
  std::shared_ptr<Outbound> out =
      peer.client->session().OpenOutbound(stream, StreamLimits(query), on_finished);
  Sink::Enlist(out, node_.network.memory, SubscriberNamed(peer.client->name()));
  out->ReportIdleness([&subscriptions = node_.subscriptions, &network = node_.network, id] {
    const SubscriptionPart* part = subscriptions.Find(id);
    const bool is_wanted = part != nullptr && part->request().progress && part->local() != nullptr;
    return is_wanted ? part->local()->result().IdleAt(network.Now()) : Instant::min();
  });

  peer.readings[stream] = Confine(peer, query, out);
  owners_.subscriptions[id] = peer.client->identity();

  // A new subscriber takes the id of its first part, so that its joins are reported under the id
  // that it has in `sys.subscribers`.
  SubscriptionPart::Reader reader{.peer = peer.client->name(),
                                  .subscriber = subscriber != 0 ? subscriber : id,
                                  .make_sink = [out](QueueLimits /*as asked*/) { return out; }};
  reader.tell_holding_up = [stream, weak = std::weak_ptr(peer.client)] {
    const std::shared_ptr<Client> client = weak.lock();
    if (client == nullptr) return Nanos::zero();
    wire::MessageT notice;
    notice.holding_up = stream;
    client->session().Send(notice);
    return client->session().silence();
  };
  if (query.purpose == QueryRequest::Purpose::kSharedFetch) {
    reader.behind = [interest = peer.interest](const std::string& channel) {
      return interest->ReadersOf(channel);
    };
  } else if (query.purpose == QueryRequest::Purpose::kQuery) {
    reader.watch =
        std::make_shared<InputWatch>(node_.network.env, node_.directory, node_.barrier,
                                     InputWatch::Options{.names = query.text.script.Sources(),
                                                         .urgency = UrgencyOf(query.overflow),
                                                         .stays_after_end = false});
    reader.watch->Inherit(query.claims);
  }
  node_.subscriptions.Add(id, std::move(query), std::move(reader));
  return id;
}

absl::Status Server::Subscribe(Peer& peer, const wire::SubscribeT& request, const Answer& answer) {
  std::map<uint32_t, QueryRequest> wanted;
  size_t statements = 0;
  RequestNames names;
  for (const std::unique_ptr<wire::StreamT>& stream : request.streams) {
    DQUOB_RETURN_IF_ERROR(CheckNewStream(peer, stream->id, stream->queue_bytes));
    DQUOB_ASSIGN_OR_RETURN(wanted[stream->id], FromWire(*stream, node_.settings.options.limits));
    statements += StatementsOf(wanted[stream->id]);
    DQUOB_RETURN_IF_ERROR(CheckRoomFor(peer, statements));
    std::ranges::move(wanted[stream->id].text.script.Sources(), std::back_inserter(names.channels));
  }
  DQUOB_RETURN_IF_ERROR(CheckNames(peer, Role::kSubscribe, names.channels));
  if (wanted.empty() || wanted.size() != request.streams.size()) {
    return Invalid("a subscription needs streams, each with an id of its own");
  }

  // A relay that changes its request is still the same subscriber, and goes on in the same feed,
  // whatever is listed under the name by now.
  uint64_t subscriber = 0;
  std::vector<std::shared_ptr<Feed>> earlier_feeds;
  for (const SubscriptionPart* earlier : Predecessors(peer, request)) {
    subscriber = earlier->reader().subscriber;
    for (const auto& [name, feed] : earlier->local()->sources()) earlier_feeds.push_back(feed);
  }
  std::vector<uint64_t> ids;
  for (const std::unique_ptr<wire::StreamT>& stream : request.streams) {
    QueryRequest& query = wanted[stream->id];
    for (auto& [name, claim] : query.claims) {
      for (const std::shared_ptr<Feed>& feed : earlier_feeds) {
        if (feed->name() == name && (query.continues || CanCatchUp(*feed)))
          claim.held.push_back(feed);
      }
    }
    for (const uint32_t earlier : stream->succeeds) {
      const auto part = peer.parts.find(earlier);
      query.succeeds.push_back(part != peer.parts.end() ? part->second : 0);
    }
    ids.push_back(AddPart(peer, stream->id, std::move(query), subscriber));
    if (subscriber == 0) subscriber = ids.back();
  }

  std::vector<uint32_t> streams;
  streams.reserve(wanted.size());
  for (const auto& [stream, query] : wanted) streams.push_back(stream);
  const auto on_started = [ids, streams, client = std::weak_ptr(peer.client),
                           answer = Discreetly(peer, std::move(names), answer)](
                              Server& self, const absl::Status& status) {
    if (!status.ok()) {
      for (const uint32_t stream : streams) self.Close(client, stream);
      return answer(status);
    }
    wire::ReplyT reply;
    for (const uint64_t id : ids) {
      const SubscriptionPart& part = *self.node_.subscriptions.Find(id);
      if (part.local() != nullptr) PassAgesOn(*part.local());
      reply.accepted.push_back(std::make_unique<wire::AcceptedT>());
      reply.accepted.back()->schema = ToWire(part.schema());
    }
    answer(std::move(reply));
  };
  node_.subscriptions.Start(ids, LeaseFromNow(), IfAlive(weak_from_this(), on_started));
  return absl::OkStatus();
}

}  // namespace dquob
