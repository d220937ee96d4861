// Random queries over random events give the same results whichever optimisations are on, wherever
// they run, and whenever they are reoptimised.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "dquob/record_builder.h"
#include "query/adapt/board.h"
#include "quoblet/api/create_node.h"
#include "quoblet/api/node_root.h"
#include "quoblet/monitor/housekeeping.h"
#include "quoblet/monitor/reoptimiser.h"
#include "schemas/formats/json/json_writer.h"
#include "tests/support/nodes.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

constexpr std::array<std::string_view, 3> kChannels = {"a", "b", "c"};
constexpr int kDisorder = 3;

const Schema& RandomRowSchema() {
  static const Schema* const schema = new Schema(Must(Schema::FromText(
      "table Row { t: long; k: int; x: int; y: int = null; f: double; s: string; v: [int]; }")));
  return *schema;
}

struct RandomQuery {
  std::string sql;
  Parameters parameters;
  bool is_ordered = true;  // Whether the order of its results, and their envelopes, are promised.
};

struct RandomEvent {
  size_t channel = 0;
  Record record;
};

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  int Below(int bound) { return static_cast<int>(random_() % static_cast<uint64_t>(bound)); }

  RandomEvent Event(int position) {
    RecordBuilder row(RandomRowSchema());
    row.Set("t", position / 3 - Below(kDisorder + 1));
    row.Set("k", Below(5));
    row.Set("x", Below(100));
    row.Set("f", Below(40) / 4.0);
    if (Below(4) != 0) row.Set("y", Below(10));
    if (Below(5) != 0) row.Set("s", Pick({"red", "green", "grey"}));
    if (Below(3) != 0) row.Set("v", std::vector<int>{Below(10), Below(10), Below(10)});
    return {static_cast<size_t>(Below(kChannels.size())), Must(row.Finish())};
  }

  RandomQuery Query(int kind) {
    query_ = {.is_ordered = kind < 2};
    std::string sql = Fill("FROM {channel} p");
    if (kind >= 3) {
      sql += Fill(Pick({
          " JOIN {channel} q ON p.k = q.k AND q.t BETWEEN p.t - 2 AND p.t + 2",
          " JOIN {channel} q ON p.t = q.t AND {q}",
          " LEFT JOIN {channel} q ON p.k = q.k AND p.t = q.t AND {q}",
          " LEFT JOIN {channel} q ON p.k = q.k AND p.t = q.t AND {p}",
          " ASOF JOIN {channel} q ON p.k = q.k AND p.t >= q.t AND {q}",
          " ASOF LEFT JOIN {channel} q ON p.k = q.k AND p._time >= q._time",
          " NEAREST JOIN {channel} q ON p.k = q.k WITHIN 3ns",
      }));
      if (Below(3) == 0) sql += Fill(" JOIN {channel} r ON r.k = q.k AND r.t = p.t AND {r}");
    }
    sql += Fill(Pick({" WHERE {p}", " WHERE {p} AND {p}", " WHERE {p} AND {p} AND {p}"}));
    if (kind >= 3) sql += Fill(Pick({"", " AND p.k < 3", " AND {q}", " AND ({p} OR {q})"}));
    const std::string columns[] = {
        "*",
        Pick({"p.x", "p.s, p.y + p.k AS sum", "p.v[1:], p.f", "p._seq, p._source"}),
        "p.k, count(*), sum(p.x), min(p.s), last(p.y)",
        Pick({"p.x, q.x, q.s", "p.*", "*", "p._seq, q._seq, len(q.v)"}),
        "p.k, count(*), sum(q.x), max(p.f)",
    };
    if (kind == 2 || kind == 4) sql += Pick({" GROUP BY p.k", " GROUP BY TUMBLE(10ns), p.k"});
    query_.sql = Cat("SELECT ", columns[kind], " ", sql);
    return query_;
  }

 private:
  std::string Pick(std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[Below(static_cast<int>(choices.size()))]);
  }

  // Replaces each {hole} in turn. One that names an input becomes a term on that input.
  std::string Fill(std::string text) {
    for (size_t open = 0; (open = text.find('{')) != std::string::npos;) {
      const size_t length = text.find('}') - open + 1;
      text.replace(open, length, Filling(text.substr(open + 1, length - 2)));
    }
    return text;
  }

  std::string Filling(const std::string& hole) {
    if (hole == "channel") return std::string(kChannels[Below(kChannels.size())]);
    if (hole == "digit") return Cat(Below(10));
    if (hole == "key") return Cat(Below(5));
    if (hole == "limit") {
      // Queries share the name and not the value.
      query_.parameters.emplace("limit", int64_t{30 + Below(60)});
      return "$limit";
    }
    std::string term =
        Pick({"@k = {key}", "@k <> {key}", "@k IN ({key}, {key}, {key})", "@x < {limit}",
              "@x BETWEEN {digit} AND 9{digit}", "@y >= {key}", "@y IS NOT NULL",
              "NOT @f > {digit}.5", "@s LIKE 'gr%'", "array_max(@v) > {key}",
              "(@s = 'red' OR @x > {digit}0)", "@_seq % 4 <> 1", "@t > {digit}"});
    for (size_t at = 0; (at = term.find('@')) != std::string::npos;)
      term.replace(at, 1, hole + ".");
    return term;
  }

  std::mt19937_64 random_;
  RandomQuery query_;
};

std::vector<std::string> Results(Subscription& subscription, const RandomQuery& query) {
  std::vector<std::string> rows;
  while (true) {
    const Item item = Must(subscription.Next(kPatience));
    if (item.end() != nullptr) {
      EXPECT_OK(item.end()->status);
      break;
    }
    std::string& row = rows.emplace_back(item.gap() != nullptr ? item.gap()->ToString() : "");
    if (const Event* event = item.event()) {
      AppendJson(ModelOf(subscription.schema()), event->record.bytes(), row);
      const Envelope& envelope = event->envelope;
      row += Cat(" at ", envelope.time_ns);
      if (query.is_ordered) row += Cat(" ", envelope.sequence, " ", envelope.step);
    }
  }
  if (!query.is_ordered) std::ranges::sort(rows);
  return rows;
}

Node NodeWith(const Optimisations& optimisations, NodeOptions options) {
  options.max_wait = absl::InfiniteDuration();
  return Must(CreateNode(options, optimisations));
}

Publisher Rows(Node& node, size_t channel) {
  return Must(node.Advertise(kChannels[channel], RandomRowSchema(),
                             {.allow_blocking = true,
                              .time = "t",
                              .lateness = absl::Nanoseconds(kDisorder),
                              .producer = "producer"}));
}

// Channels `a` and `b` begin at one node and `c` at another. Both feed far -> near -> sink.
struct Cluster {
  explicit Cluster(const Optimisations& on)
      : first(Open(on, {})),
        second(Open(on, {})),
        far(Open(on, {EndpointOf(first), EndpointOf(second)})),
        near(Open(on, {EndpointOf(far)})),
        sink(NodeWith(on, {.workers = 1})) {
    for (size_t i = 0; i < kChannels.size(); ++i)
      publishers.push_back(Rows(i < 2 ? first : second, i));
  }

  static Node Open(const Optimisations& on, std::vector<std::string> upstreams) {
    return NodeWith(on,
                    {.listen = {FreshEndpoint()}, .upstreams = std::move(upstreams), .workers = 2});
  }

  Subscription Subscribe(const RandomQuery& query, Placement placement, bool through_relays) {
    const std::vector<std::string> sources = {EndpointOf(first), EndpointOf(second)};
    return Must(sink.Subscribe(query.sql, {.from = through_relays ? near.endpoints() : sources,
                                           .parameters = query.parameters,
                                           .placement = placement,
                                           .timeout = kPatience}));
  }

  Subscription Deploy(const RandomQuery& query, const std::string& name) {
    Must(near.Deploy(Cat("CREATE RULE ", name, " IF ", query.sql),
                     {.target = {.timeout = kPatience}, .parameters = query.parameters}));
    return Must(near.Subscribe("SELECT * FROM " + name));
  }

  // Gives every query on every node another order. Returns how many there are.
  size_t Shuffle(uint64_t seed) {
    size_t count = 0;
    for (Node* node : {&first, &second, &far, &near, &sink}) {
      for (const auto& ordering : RootOf(*node).housekeeping.reoptimiser().board().Find({})) {
        ordering->Shuffle(seed + ++count);
      }
    }
    return count;
  }

  Node first, second, far, near, sink;
  std::vector<Publisher> publishers;
};

struct Setting {
  std::string name;
  Optimisations optimisations;
};

void PrintTo(const Setting& setting, std::ostream* out) { *out << setting.name; }

constexpr Optimisations kNone = {.order_terms = false,
                                 .index_filters = false,
                                 .share_work = false,
                                 .push_back = false,
                                 .reoptimise = false};

class Optimised : public testing::TestWithParam<Setting> {};

INSTANTIATE_TEST_SUITE_P(Property, Optimised,
                         testing::Values(Setting{"All", {}}, Setting{"None", kNone},
                                         Setting{"NoTermOrder", {.order_terms = false}},
                                         Setting{"NoIndex", {.index_filters = false}},
                                         Setting{"NoSharing", {.share_work = false}},
                                         Setting{"NoPushBack", {.push_back = false}},
                                         Setting{"NoReoptimisation", {.reoptimise = false}}),
                         testing::PrintToStringParamName());

// The answers of one node with no optimisation, thread or network.
std::vector<std::vector<std::string>> PlainAnswers(const std::vector<RandomQuery>& queries,
                                                   const std::vector<RandomEvent>& events) {
  Node node = NodeWith(kNone, {.workers = 0});
  std::vector<Publisher> publishers;
  for (size_t i = 0; i < kChannels.size(); ++i) publishers.push_back(Rows(node, i));
  std::vector<Subscription> subscriptions;
  for (const RandomQuery& query : queries) {
    subscriptions.push_back(Must(node.Subscribe(query.sql, {.parameters = query.parameters})));
  }
  for (const RandomEvent& event : events)
    EXPECT_OK(publishers[event.channel].Publish(event.record));
  for (Publisher& publisher : publishers) EXPECT_OK(publisher.Close());
  std::vector<std::vector<std::string>> answers;
  for (size_t i = 0; i < queries.size(); ++i)
    answers.push_back(Results(subscriptions[i], queries[i]));
  return answers;
}

// Returns how many results it compared.
size_t CheckSeed(uint64_t seed, const Optimisations& optimisations) {
  constexpr int kKinds = 5;
  constexpr int kEvents = 240;
  Generator generator(seed);
  std::vector<RandomQuery> queries;
  for (int kind = 0; kind < kKinds; ++kind) queries.push_back(generator.Query(kind));
  queries.push_back(RandomQuery(queries[generator.Below(kKinds)]));
  std::vector<RandomEvent> events;
  for (int i = 0; i < kEvents; ++i) events.push_back(generator.Event(i));
  const std::vector<std::vector<std::string>> answers = PlainAnswers(queries, events);

  // A query at the sink has every event sent, so it goes round the relays, which could not narrow.
  // So does one that names the relay. With no events to go by, `auto` runs there too, and narrows.
  const Placement at_relay = seed % 2 == 0 ? Placement::kAuto : Placement::kRelay;
  Cluster nodes(optimisations);
  std::vector<std::vector<Subscription>> readers(queries.size());
  for (size_t i = 0; i < queries.size(); ++i) {
    readers[i].push_back(nodes.Subscribe(queries[i], Placement::kSource, generator.Below(2) == 0));
    readers[i].push_back(nodes.Subscribe(queries[i], at_relay, true));
    readers[i].push_back(nodes.Subscribe(queries[i], Placement::kSink, false));
    readers[i].push_back(nodes.Subscribe(queries[i], Placement::kAuto, false));
    readers[i].push_back(nodes.Deploy(queries[i], Cat("rule", i)));
  }
  std::vector<Rule> visitors;
  for (const RandomEvent& event : events) {
    EXPECT_OK(nodes.publishers[event.channel].Publish(event.record));
    if (generator.Below(20) == 0) {
      EXPECT_EQ(nodes.Shuffle(generator.Below(1000)) > 0, optimisations.reoptimise);
    }
    // Others come and go, which changes the filter indexes and what the relays ask for.
    if (generator.Below(60) != 0) continue;
    const RandomQuery query = generator.Query(generator.Below(2));
    const std::string text = Cat("CREATE RULE visitor", visitors.size(), " IF ", query.sql);
    visitors.push_back(
        std::move(Must(nodes.near.Deploy(text, {.parameters = query.parameters}))[0]));
    if (visitors.size() % 2 == 0) {
      EXPECT_OK(visitors[visitors.size() - 2].Remove());
    }
  }
  for (Publisher& publisher : nodes.publishers) EXPECT_OK(publisher.Close());

  size_t compared = 0;
  for (size_t i = 0; i < queries.size(); ++i) {
    for (size_t place = 0; place < readers[i].size(); ++place) {
      EXPECT_EQ(Results(readers[i][place], queries[i]), answers[i])
          << "seed " << seed << ", placement " << place << ": " << queries[i].sql;
      compared += answers[i].size();
    }
  }
  return compared;
}

TEST_P(Optimised, AnswersAreThoseOfAPlainNode) {
  // --gtest_shuffle with --gtest_repeat goes on to other seeds.
  const int round = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  const uint64_t seeds = GetParam().name == "All" ? 2 : 1;
  size_t compared = 0;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    compared += CheckSeed(10 * static_cast<uint64_t>(round) + seed, GetParam().optimisations);
  }
  EXPECT_GT(compared, 0);
}

}  // namespace
}  // namespace dquob
