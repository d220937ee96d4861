// Keys that are limited to some names, and keys that change, between real nodes on loopback.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <poll.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "channels/wire/control.h"
#include "channels/zmq/zmq_socket.h"
#include "dquob/node.h"
#include "dquob/record_builder.h"
#include "quoblet/api/create_node.h"
#include "quoblet/api/node_root.h"
#include "quoblet/protocol/messages.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr StatusCode kDenied = StatusCode::kPermissionDenied;
constexpr std::string_view kAges = "SELECT * FROM ages";

// Every hidden channel, field and value in these tests has this word in it.
testing::Matcher<std::string> TellsNothing() { return Not(HasSubstr("secret")); }

// A client that asks whatever it likes, whatever its catalog says, and keeps every byte it is sent.
class BareClient {
 public:
  BareClient(const Node& node, const Security& security)
      : socket_(Must(ZmqTransport().Dial(EndpointOf(node), security))) {
    Await([](const wire::MessageT& message) { return message.welcome != nullptr; });
    wire::MessageT message;
    message.hello = std::make_unique<wire::HelloT>();
    message.hello->version = kProtocolVersion;
    message.hello->lease_ms = 60'000;
    Send(message);
  }

  void Send(const wire::MessageT& message) {
    const Frame frame = EncodeControl(message);
    ASSERT_TRUE(socket_->Send("", {&frame, 1}));
  }
  uint64_t Post(wire::RequestT request) {
    wire::MessageT message;
    message.request = std::make_unique<wire::RequestT>(std::move(request));
    message.request->id = ++last_id_;
    Send(message);
    return last_id_;
  }
  absl::StatusOr<wire::ReplyT> ReplyTo(uint64_t id) {
    const auto answer =
        Await([id](const wire::MessageT& each) { return each.reply && each.reply->id == id; });
    if (answer->reply->error) return FromWire(*answer->reply->error);
    return std::move(*answer->reply);
  }
  absl::StatusOr<wire::ReplyT> Ask(wire::RequestT request) {
    return ReplyTo(Post(std::move(request)));
  }
  // Returns once the node has acted on all that was sent, and has sent its pending catalogs.
  void Sync() {
    wire::RequestT request;
    request.catalog = true;
    ASSERT_OK(Ask(std::move(request)));
  }

  std::unique_ptr<wire::MessageT> Await(const std::function<bool(const wire::MessageT&)>& wanted) {
    while (true) {
      socket_->FollowLink();
      while (const std::optional<Socket::Arrival> arrival = socket_->Receive()) {
        heard_.append(arrival->frame.head.bytes().begin(), arrival->frame.head.bytes().end());
        std::unique_ptr<wire::MessageT> message = DecodeControl(arrival->frame);
        if (message != nullptr && message->catalog) ++catalogs_;
        if (message != nullptr && wanted(*message)) return message;
      }
      pollfd readable[] = {{.fd = socket_->fd(), .events = POLLIN},
                           {.fd = socket_->link_fd().value_or(-1), .events = POLLIN}};
      if (poll(readable, 2, static_cast<int>(absl::ToInt64Milliseconds(kPatience))) == 0) {
        std::abort();
      }
    }
  }

  const std::string& heard() const { return heard_; }
  size_t catalogs() const { return catalogs_; }

 private:
  std::shared_ptr<Socket> socket_;
  uint64_t last_id_ = 0;
  std::string heard_;
  size_t catalogs_ = 0;
};

std::unique_ptr<wire::StreamT> StreamOf(std::string_view sql, uint32_t id = 1) {
  return ToWire(QueryRequest{.text = {Must(Script::Parse(sql, "query"))}, .queue_bytes = 1 << 20},
                id);
}

wire::RequestT Subscribing(std::string_view sql, uint32_t id = 1) {
  wire::RequestT request;
  request.subscribe = std::make_unique<wire::SubscribeT>();
  request.subscribe->streams.push_back(StreamOf(sql, id));
  return request;
}

wire::RequestT Explaining(std::string_view sql) {
  wire::RequestT request;
  request.explain = StreamOf(sql);
  return request;
}

wire::RequestT Surveying(std::string_view sql) {
  wire::RequestT request;
  request.survey = std::make_unique<wire::SurveyT>();
  request.survey->query = std::move(StreamOf(sql)->query);
  request.survey->compare = true;
  return request;
}

wire::RequestT Deploying(std::string_view sql, uint64_t timeout_ms = 0) {
  wire::RequestT request;
  request.deploy = std::make_unique<wire::DeployT>();
  request.deploy->query = std::move(StreamOf(sql)->query);
  request.deploy->timeout_ms = timeout_ms;
  return request;
}

wire::RequestT Commanding(wire::RuleVerb verb, std::string name) {
  wire::RequestT request;
  request.rule = std::make_unique<wire::RuleCommandT>();
  request.rule->verb = verb;
  request.rule->name = std::move(name);
  return request;
}

wire::RequestT ForStats() {
  wire::RequestT request;
  request.stats = true;
  return request;
}

wire::RequestT Awaiting(const std::vector<std::string>& channels) {
  wire::RequestT request;
  request.interest = std::make_unique<wire::InterestT>();
  for (const std::string& channel : channels) {
    auto& awaited = request.interest->awaited.emplace_back(std::make_unique<wire::AwaitedT>());
    awaited->channel = channel;
    awaited->awaits.push_back(ToWire(Await{.urgency = Await::Urgency::kBlocks}, /*sender=*/7));
  }
  return request;
}

bool IsAwaited(Node& node, const std::string& channel) {
  NodeRoot& root = RootOf(node);
  return root.caller
      .Ask<absl::StatusOr<bool>>([&](const auto& done) { done(root.barrier.IsAwaited(channel)); })
      .value();
}

template <typename Row>
std::vector<std::string> NamesOf(const std::vector<Row>& rows, bool with_system = true) {
  std::vector<std::string> names;
  for (const Row& row : rows) {
    if (with_system || !row.name.starts_with("sys.")) names.push_back(row.name);
  }
  return names;
}

// The guest may read the view `ages`, and not the channel under it.
class Access : public testing::Test {
 protected:
  Access() { Must(hub_.Deploy("CREATE VIEW ages AS SELECT n FROM secret_patients")); }

  Security As(const KeyPair& key) const {
    return {.key = key, .server_keys = {{"", hub_key_.public_key()}}};
  }
  Node Client(const KeyPair& key) const {
    return Must(Node::Create({.security = As(key), .workers = 1}));
  }
  // A relay that may read everything, and gives the guest just `ages` and `later`.
  Node Relay() const {
    Security security = As(hub_key_);
    security.allow = {{Role::kSubscribe, guest_.public_key(), {"ages", "later"}}};
    return Listening({.listen = {FreshEndpoint("tcp")},
                      .upstreams = {EndpointOf(hub_)},
                      .security = security,
                      .workers = 1});
  }
  std::vector<Grant> Grants(std::vector<std::string> guests = {"ages", "later"},
                            Role role = Role::kSubscribe) const {
    return {{role, guest_.public_key(), std::move(guests)},
            {Role::kAdmin, team_.public_key(), {"team_*"}},
            {Role::kSubscribe, team_.public_key(), {"ages"}},
            {Role::kSubscribe, hub_key_.public_key()},
            {Role::kSubscribe, watcher_.public_key()},
            {Role::kAdmin, admin_.public_key()}};
  }
  static Subscription Read(Node& client, const Node& at, std::string_view sql,
                           Placement placement = Placement::kSource) {
    return Must(client.Subscribe(
        sql, {.from = {EndpointOf(at)}, .placement = placement, .timeout = kPatience}));
  }
  void Admit(int64_t n) {
    RecordBuilder builder(patient_);
    builder.Set("n", n).Set("secret_surname", "Mr secret").Set("secret_time", 1'000'000 * n);
    ASSERT_OK(patients_.Publish(Must(builder.Finish())));
  }
  // The rows of one period, as JSON. The channel must have at least one for this client.
  std::string RowsOf(Node& client, std::string_view channel, std::string_view key) {
    Subscription rows = Read(client, hub_, Cat("SELECT * FROM ", channel));
    std::string all;
    for (std::set<std::string> seen;;) {
      const Item item = Must(rows.Next(kPatience));
      if (item.event() == nullptr) return Cat("secret: ", Spell(item));
      if (!seen.insert(item.event()->record[key].ToJson()).second) return all;
      all += item.event()->record.ToJson();
    }
  }
  Target AtHub() const { return {EndpointOf(hub_), kPatience}; }

  const KeyPair hub_key_ = Must(KeyPair::Generate());
  const KeyPair guest_ = Must(KeyPair::Generate());
  const KeyPair team_ = Must(KeyPair::Generate());
  const KeyPair watcher_ = Must(KeyPair::Generate());
  const KeyPair admin_ = Must(KeyPair::Generate());
  const Schema patient_ = Must(Schema::FromText(
      "table secret_type { n: long; secret_surname: string; secret_time: long; }"));
  Node hub_ = Listening({.name = "hub",
                         .listen = {FreshEndpoint("tcp")},
                         .upcoming = {"secret_upcoming"},
                         .accept_rules = true,
                         .accept_channels = true,
                         .security = {.key = hub_key_, .allow = Grants()},
                         .workers = 1});
  Publisher patients_ = Must(hub_.Advertise("secret_patients", patient_, {.time = "secret_time"}));
};

TEST_F(Access, AViewIsReadWithoutTheChannelUnderItWhereverTheQueryRuns) {
  const Node relay = Relay();
  Node guest = Client(guest_);
  std::vector<Subscription> readers;
  for (const Node* at : {static_cast<const Node*>(&hub_), &relay}) {
    for (const Placement placement :
         {Placement::kSource, Placement::kRelay, Placement::kSink, Placement::kAuto}) {
      readers.push_back(Read(guest, *at, "SELECT n + 1 AS n FROM AGES", placement));
    }
  }
  Admit(7);
  ASSERT_OK(patients_.Close());
  for (Subscription& reader : readers) EXPECT_THAT(ReadToEnd(reader), ElementsAre("8", "end"));
}

TEST_F(Access, NoByteThatIsSentTellsOfAHiddenChannel) {
  Node relay = Relay();
  Node admin = Client(admin_);
  Subscription others =
      Read(admin, hub_, "SELECT a.n FROM secret_patients a JOIN ages b ON a.n = b.n");
  Subscription relayed = Must(relay.Subscribe("SELECT * FROM secret_patients"));
  Subscription relayed_view = Must(relay.Subscribe(kAges));
  BareClient near(hub_, As(guest_));
  BareClient far(relay, As(guest_));
  for (BareClient* guest : {&near, &far}) {
    ASSERT_OK(guest->Ask(Subscribing(kAges)));
    ASSERT_OK(guest->Ask(Explaining(kAges)));
    ASSERT_OK(guest->Ask(Surveying(kAges)));
    for (const auto& ask : {Explaining, Surveying}) {
      EXPECT_TRUE(
          FailsWith(guest->Ask(ask("SELECT * FROM later")), StatusCode::kNotFound, "later"));
    }
    EXPECT_TRUE(
        FailsWith(guest->Ask(Subscribing("SELECT * FROM later", 2)), StatusCode::kNotFound));
    EXPECT_TRUE(
        FailsWith(guest->Ask(Commanding(wire::RuleVerb::Find, "later")), StatusCode::kNotFound));
  }
  EXPECT_TRUE(FailsWith(near.Ask(Commanding(wire::RuleVerb::Explain, "ages")), kDenied, "plan"));
  Admit(7);
  Subscription last = Read(admin, hub_, kAges);
  ASSERT_OK(patients_.Close(absl::DataLossError("line 2: 'Mr secret' is no number")));
  EXPECT_THAT(ReadToEnd(last).back(), HasSubstr("Mr secret"));
  EXPECT_THAT(ReadToEnd(relayed_view).back(), HasSubstr("Mr secret"));
  for (BareClient* guest : {&near, &far}) {
    guest->Await([&](const wire::MessageT& /*message*/) {
      return guest->heard().find("our key may not see") != std::string::npos;
    });
    ASSERT_OK(guest->Ask(ForStats()));
    EXPECT_THAT(guest->heard(), TellsNothing());
  }
}

TEST_F(Access, AViewOfNestedAndLargeColumnsCarriesNoOthers) {
  const Schema schema = Must(Schema::FromText(R"(
    enum secret_enum : byte { secret_a }
    enum Kind : byte { plain }
    table secret_part { secret_x: int; }
    table Place { x: int; kind: Kind; }
    table secret_root { place: Place; grid: [ubyte]; secret_p: secret_part; secret_e: secret_enum;
                        secret_text: string; }
    root_type secret_root;)"));
  Publisher source = Must(hub_.Advertise("secret_nested", schema));
  ASSERT_OK(hub_.Deploy("CREATE VIEW later AS SELECT place, grid FROM secret_nested"));
  Node guest = Client(guest_);
  Subscription reader = Read(guest, hub_, "SELECT * FROM later");
  RecordBuilder builder(schema);
  builder["place"].Set("x", 3);
  builder.Set("secret_text", "secret").Set("grid", std::vector<uint8_t>(100'000, 'g'));
  ASSERT_OK(source.Publish(Must(builder.Finish())));
  const Record record = Must(reader.Next(kPatience)).event()->record;
  EXPECT_EQ(Must(record["place"]["x"].Get<int>()), 3);
  for (const Bytes bytes : {record.bytes(), record.schema().binary()}) {
    EXPECT_THAT(std::string(bytes.begin(), bytes.end()), TellsNothing());
  }
}

TEST_F(Access, AHiddenChannelComesAndGoesWithNoMessage) {
  BareClient guest(hub_, As(guest_));
  guest.Sync();
  const size_t before = guest.catalogs();
  {
    const Publisher upcoming = Samples(hub_, "secret_upcoming");
    std::vector<Rule> rules = Must(hub_.Deploy("CREATE VIEW secret_view AS SELECT * FROM ages"));
    guest.Sync();
    ASSERT_OK(rules.front().Remove());
  }
  guest.Sync();
  EXPECT_EQ(guest.catalogs(), before);
  const Publisher later = Samples(hub_, "later");
  guest.Sync();
  EXPECT_EQ(guest.catalogs(), before + 1);
  EXPECT_THAT(guest.heard(), TellsNothing());
}

TEST_F(Access, AForbiddenNameIsRefusedAlikeWhetherOrNotItExists) {
  BareClient team(hub_, As(team_));
  const auto refusals = [&] {
    std::vector<wire::RequestT> requests;
    for (const char* sql : {"SELECT * FROM x", "SELECT * FROM X", "SELECT b.n FROM ages a, x b",
                            "CREATE VIEW ages AS SELECT * FROM x; SELECT * FROM ages"}) {
      requests.push_back(Subscribing(sql));
      requests.push_back(Explaining(sql));
      requests.push_back(Surveying(sql));
    }
    for (const char* sql :
         {"CREATE VIEW team_a AS SELECT * FROM x", "CREATE VIEW x AS SELECT * FROM ages",
          "CREATE RULE team_a IF SELECT * FROM ages THEN DISABLE RULE x"}) {
      requests.push_back(Deploying(sql));
    }
    requests.push_back(Deploying(kAges));
    requests.back().deploy->replaces = "x";
    for (const wire::RuleVerb verb : wire::EnumValuesRuleVerb())
      requests.push_back(Commanding(verb, "x"));
    std::vector<absl::Status> all;
    for (wire::RequestT& request : requests) {
      all.push_back(team.Ask(std::move(request)).status());
      EXPECT_EQ(all.back().code(), kDenied) << all.back();
    }
    return all;
  };
  const std::vector<absl::Status> when_missing = refusals();
  ASSERT_OK(hub_.Deploy("CREATE VIEW x AS SELECT * FROM ages"));
  EXPECT_EQ(refusals(), when_missing);
}

TEST_F(Access, AGapUnderAViewKeepsItsReasonAndLosesItsText) {
  Publisher other = Samples(hub_, "secret_other");
  std::vector<Rule> rules = Must(hub_.Deploy(
      "CREATE VIEW later AS SELECT a.n FROM secret_patients a JOIN secret_other b ON a.n = b.n"));
  const Node relay = Relay();
  Node guest = Client(guest_);
  Node admin = Client(admin_);
  constexpr std::string_view kLater = "SELECT * FROM later";
  Subscription near = Read(guest, hub_, kLater);
  Subscription far = Read(guest, relay, kLater);
  Subscription trusted = Read(admin, hub_, kLater);
  Admit(1);
  PublishRange(other, 1, 2);
  for (Subscription* each : {&near, &far, &trusted}) ASSERT_EQ(NextItem(*each), "1");
  ASSERT_OK(rules.front().Replace(
      "SELECT b.n FROM secret_patients a JOIN secret_other b ON a.n = b.n + 1"));
  Subscription late = Read(guest, hub_, kLater);
  const Gap whole = *Must(trusted.Next(kPatience)).gap();
  EXPECT_NE(whole.detail, "");
  for (Subscription* each : {&near, &far, &late}) {
    const Gap gap = *Must(each->Next(kPatience)).gap();
    EXPECT_EQ(gap.reason, whole.reason);
    EXPECT_EQ(gap.detail, "");
  }
}

TEST_F(Access, AProducersOwnErrorReachesTheReadersOfItsChannel) {
  Publisher later = Samples(hub_, "later");
  Node guest = Client(guest_);
  Subscription reader = Read(guest, hub_, "SELECT * FROM later");
  ASSERT_OK(later.Close(absl::AbortedError("the solver diverged")));
  EXPECT_THAT(NextItem(reader), HasSubstr("the solver diverged"));
}

TEST_F(Access, AnAwaitCountsOnlyWhileItsChannelMayBeRead) {
  BareClient guest(hub_, As(guest_));
  ASSERT_OK(guest.Ask(Awaiting({"later", "other"})));
  EXPECT_TRUE(IsAwaited(hub_, "later"));
  EXPECT_FALSE(IsAwaited(hub_, "other"));
  ASSERT_OK(hub_.SetAllowed(Grants({"other"})));
  guest.Sync();
  EXPECT_FALSE(IsAwaited(hub_, "later"));
  EXPECT_TRUE(IsAwaited(hub_, "other"));
}

TEST_F(Access, StatisticsShowAViewsResultsAndNotItsInput) {
  Node admin = Client(admin_);
  Node guest = Client(guest_);
  constexpr std::string_view kJoin = "SELECT a.n FROM ages a JOIN ages b ON a.n = b.n";
  const Subscription others = Read(admin, hub_, Cat(kJoin, " WHERE a.n > 1"));
  Subscription own = Read(guest, hub_, kJoin);
  Admit(1);
  ASSERT_EQ(NextItem(own), "1");
  const NodeStats stats = Must(guest.Stats(AtHub()));
  EXPECT_THAT(NamesOf(stats.channels), ElementsAre("ages"));
  ASSERT_THAT(NamesOf(stats.rules), ElementsAre("ages"));
  EXPECT_EQ(stats.rules[0].text, "");
  EXPECT_EQ(stats.rules[0].counters.events_in, 0);
  ASSERT_EQ(stats.subscribers.size(), 1);
  EXPECT_THAT(stats.subscribers[0].text, Not(HasSubstr("WHERE")));
  EXPECT_EQ(stats.windows.size(), 2);
  EXPECT_EQ(stats.links.size(), 1);
  EXPECT_EQ(Must(admin.Stats(AtHub())).windows.size(), 4);
}

TEST_F(Access, SystemChannelsCarryOnlyTheKeysOwnRows) {
  Node admin = Must(Node::Create({.name = "secret_peer", .security = As(admin_), .workers = 1}));
  Node guest = Client(guest_);
  const Subscription others =
      Read(admin, hub_, "SELECT a.n FROM secret_patients a JOIN secret_patients b ON a.n = b.n");
  const Subscription own = Read(guest, hub_, "SELECT a.n FROM ages a JOIN ages b ON a.n = b.n");
  Admit(1);
  for (const auto& [channel, key] : {std::pair{"sys.channels", "name"},
                                     {"SYS.Subscribers", "id"},
                                     {"sys.links", "id"},
                                     {"sys.windows", "window_id"}}) {
    EXPECT_THAT(RowsOf(guest, channel, key), TellsNothing());
  }
  EXPECT_THAT(RowsOf(guest, "sys.rules", "name"),
              testing::AllOf(HasSubstr(R"("events_in":0)"), HasSubstr(R"("events_out":1)")));
  EXPECT_THAT(RowsOf(admin, "sys.subscribers", "id"), HasSubstr("secret_patients"));
  // The numbers of the rows would count the hidden ones.
  Subscription numbers = Read(guest, hub_, "SELECT _seq AS n FROM sys.channels");
  const int first = std::stoi(NextItem(numbers));
  EXPECT_EQ(NextItem(numbers), Cat(first + 1));
}

TEST_F(Access, ASubscriberDoesNotSeeOtherKeysQueriesOrParameters) {
  Node guest = Client(guest_);
  Node watcher = Client(watcher_);
  constexpr std::string_view kQuery = "SELECT n FROM ages WHERE n <> 424242";
  Subscription others = Read(guest, hub_, kQuery);
  ASSERT_OK(hub_.Deploy("CREATE VIEW some AS SELECT n FROM ages WHERE n <> $x",
                        {.parameters = {{"x", 424242}}}));
  Admit(1);
  ASSERT_EQ(NextItem(others), "1");

  const NodeStats stats = Must(watcher.Stats(AtHub()));
  ASSERT_EQ(stats.subscribers.size(), 1);
  EXPECT_EQ(stats.subscribers[0].text, "");
  EXPECT_EQ(stats.subscribers[0].counters.events_out, 1);
  EXPECT_TRUE(FailsWith(Must(watcher.FindRule("some", AtHub())).Explain(), kDenied, "parameters"));
  EXPECT_OK(Must(watcher.FindRule("sys.reoptimise", AtHub())).Explain());
  Subscription probe =
      Read(watcher, hub_,
           "SELECT length(coalesce(text, '')) AS n FROM sys.subscribers WHERE NOT only_watches");
  EXPECT_EQ(NextItem(probe), "0");

  // The comparison is there once the guest's node has reported on an event.
  for (BareClient admin(hub_, As(admin_));
       !Must(admin.Ask(Surveying(kQuery))).findings->measured_ert_ns.has_value();) {
    Admit(1);
    ASSERT_EQ(NextItem(others), "1");
  }
  BareClient bare(hub_, As(watcher_));
  EXPECT_FALSE(Must(bare.Ask(Surveying(kQuery))).findings->measured_ert_ns.has_value());
  EXPECT_TRUE(FailsWith(bare.Ask(Surveying("SELECT * FROM sys.subscribers")), kDenied));
  EXPECT_TRUE(FailsWith(bare.Ask(Subscribing("SELECT * FROM sys.reoptimise")), kDenied));
}

TEST_F(Access, TheOrdersOfOtherKeysTermsAreHidden) {
  Node guest = Client(guest_);
  Node watcher = Client(watcher_);
  Subscription orders = Read(watcher, hub_, "SELECT current_order FROM sys.orders");
  const auto query = [](int mark) {
    return Cat("SELECT n FROM ages WHERE n % 7 <> 9 AND n % 5 = ", mark);
  };
  const Subscription others = Read(guest, hub_, query(424242));
  const Subscription own = Read(watcher, hub_, query(171717));
  for (int64_t n = 1, reports = 0; reports < 2; ++n) {
    for (int i = 0; i < 1000; ++i) Admit(n);
    const absl::StatusOr<Item> item = orders.Next(absl::Milliseconds(50));
    if (!item.ok()) continue;
    EXPECT_THAT(item->event()->record.ToJson(), HasSubstr("171717"));
    ++reports;
  }
}

TEST_F(Access, ALimitedAdminHasJustItsOwnRules) {
  Node team = Client(team_);
  std::vector<Rule> rules = Must(team.Deploy(
      "CREATE VIEW team_old AS SELECT n FROM ages WHERE n > $least;"
      "CREATE RULE team_stop IF SELECT * FROM team_old WHERE n > 200 THEN DISABLE RULE team_old",
      {AtHub(), {{"least", 60}}}));
  EXPECT_THAT(Must(rules[0].Explain()), HasSubstr("$least"));
  EXPECT_OK(rules[0].Disable());
  EXPECT_OK(rules[0].Enable());
  EXPECT_OK(rules[1].Remove());
  EXPECT_TRUE(FailsWith(rules[0].Replace("SELECT n FROM secret_patients"), kDenied));
  EXPECT_TRUE(FailsWith(Must(team.FindRule("ages", AtHub())).Disable(), kDenied));
  for (const char* sql : {"CREATE VIEW team_spy AS SELECT text FROM sys.subscribers",
                          "CREATE RULE team_spy IF SELECT n AS window_id, n AS size FROM ages THEN "
                          "FUNC resize_window",
                          "CREATE OR REPLACE VIEW ages AS SELECT n FROM team_old"}) {
    EXPECT_TRUE(FailsWith(team.Deploy(sql, {AtHub()}), kDenied)) << sql;
    EXPECT_TRUE(FailsWith(team.Deploy(sql, {.target = AtHub(), .independent = true}), kDenied));
  }
  EXPECT_THAT(NamesOf(Must(team.Stats(AtHub())).rules), ElementsAre("ages", "team_old"));
}

TEST_F(Access, ALimitedAdminsErrorsNameNothingHidden) {
  ASSERT_OK(
      hub_.Deploy("CREATE VIEW team_a AS SELECT n FROM secret_patients;"
                  "CREATE VIEW secret_b AS SELECT n FROM team_a;"
                  "CREATE RULE team_c IF SELECT n FROM ages THEN DISABLE RULE secret_b"));
  ASSERT_OK(hub_.Deploy("CREATE VIEW team_waits AS SELECT n FROM secret_missing",
                        {.target = {.timeout = absl::ZeroDuration()}, .independent = true}));
  BareClient team(hub_, As(team_));
  EXPECT_TRUE(FailsWith(team.Ask(Deploying("CREATE VIEW team_d AS SELECT * FROM team_b")),
                        StatusCode::kNotFound, "did you mean 'team_a'"));
  EXPECT_TRUE(FailsWith(team.Ask(Commanding(wire::RuleVerb::Remove, "team_a")),
                        StatusCode::kFailedPrecondition, "another rule reads"));
  // The node's own errors would suggest the hidden rule, whose name is one letter away.
  ASSERT_OK(hub_.Deploy("CREATE VIEW seam_secret AS SELECT n FROM ages"));
  for (const bool independent : {false, true}) {
    wire::RequestT request = Deploying(
        "CREATE OR REPLACE RULE team_e IF SELECT * FROM ages THEN ENABLE RULE team_secre");
    request.deploy->independent = independent;
    EXPECT_TRUE(FailsWith(team.Ask(std::move(request)), StatusCode::kNotFound, "team_secre"));
  }
  EXPECT_TRUE(
      FailsWith(team.Ask(Commanding(wire::RuleVerb::Enable, "team_secre")), StatusCode::kNotFound));
  for (const char* rule : {"team_a", "team_c", "team_waits"}) {
    EXPECT_TRUE(FailsWith(team.Ask(Commanding(wire::RuleVerb::Explain, rule)), kDenied)) << rule;
  }
  ASSERT_OK(team.Ask(ForStats()));
  EXPECT_THAT(team.heard(), TellsNothing());
}

TEST_F(Access, ALimitedAdminLosesAChannelThroughItsOwnRulesToo) {
  std::vector<Grant> wider = Grants({"team_copy"});
  wider.push_back({Role::kSubscribe, team_.public_key(), {"secret_patients"}});
  ASSERT_OK(hub_.SetAllowed(wider));
  Node team = Client(team_);
  Node guest = Client(guest_);
  std::vector<Rule> rules =
      Must(team.Deploy("CREATE VIEW team_copy AS SELECT n FROM secret_patients;"
                       "CREATE VIEW team_next AS SELECT n FROM TEAM_COPY",
                       {AtHub()}));
  Subscription own = Read(team, hub_, "SELECT * FROM team_next");
  Subscription granted = Read(guest, hub_, "SELECT * FROM team_copy");
  ASSERT_OK(hub_.SetAllowed(Grants({"team_copy"})));
  Admit(1);
  EXPECT_THAT(NextItem(own), HasSubstr("withdrawn our key's access"));
  EXPECT_EQ(NextItem(granted), "1");
  BareClient again(hub_, As(team_));
  EXPECT_TRUE(FailsWith(again.Ask(Subscribing("SELECT * FROM team_copy")), kDenied));
  EXPECT_TRUE(
      FailsWith(again.Ask(Deploying("CREATE VIEW team_x AS SELECT * FROM team_next")), kDenied));

  ASSERT_OK(Must(team.FindRule("team_copy", AtHub())).Replace("SELECT n FROM ages"));
  again.Sync();
  EXPECT_OK(again.Ask(Subscribing("SELECT * FROM team_next")));
}

TEST_F(Access, AProducerPushesAndListsJustItsOwnNames) {
  ASSERT_OK(hub_.SetAllowed(Grants({"air_*"}, Role::kPublish)));
  Node sensor = Client(guest_);
  const ChannelOptions to_hub = {.to = EndpointOf(hub_)};
  EXPECT_TRUE(FailsWith(sensor.Advertise("ages", SampleSchema(), to_hub), kDenied, "for 'ages'"));
  const Publisher air = Must(sensor.Advertise("air_1", SampleSchema(), to_hub));
  EXPECT_THAT(NamesOf(Must(sensor.Channels(AtHub()))), ElementsAre("air_1"));
}

TEST_F(Access, ANarrowedKeyLosesJustTheStreamsThatItMayNoLongerRead) {
  ASSERT_OK(hub_.SetAllowed(Grants({"*"}, Role::kAdmin)));
  Node guest = Client(guest_);
  Subscription view = Read(guest, hub_, kAges);
  Subscription filter = Read(guest, hub_, "SELECT * FROM secret_patients");
  Subscription rule = Read(guest, hub_, "SELECT n + 1 AS n FROM secret_patients", Placement::kSink);
  Subscription everyones = Read(guest, hub_, "SELECT id AS n FROM sys.subscribers");
  ASSERT_OK(hub_.SetAllowed(Grants()));
  Admit(1);
  EXPECT_THAT(NextItem(filter), HasSubstr("withdrawn our key's access"));
  EXPECT_THAT(NextItem(rule), HasSubstr("withdrawn our key's access"));
  EXPECT_THAT(ReadToEnd(everyones).back(), HasSubstr("withdrawn our key's access"));
  EXPECT_THAT(NamesOf(Must(guest.Channels(AtHub())), /*with_system=*/false), ElementsAre("ages"));
  ASSERT_OK(patients_.Close(absl::AbortedError("secret")));
  EXPECT_THAT(ReadToEnd(view), ElementsAre("1", TellsNothing()));
}

TEST_F(Access, AWidenedKeyFindsTheChannelInItsSession) {
  Node guest = Client(guest_);
  const Subscription view = Read(guest, hub_, kAges);
  ASSERT_OK(hub_.SetAllowed(Grants({"ages", "*_patients"})));
  Subscription more = Read(guest, hub_, "SELECT n FROM secret_patients");
  Admit(3);
  EXPECT_EQ(NextItem(more), "3");
}

TEST_F(Access, AWithdrawnKeyIsCutOffAndNoLongerHoldsUpTheProducer) {
  Publisher later = Samples(hub_, "later");
  Node guest = Client(guest_);
  Subscription reader = Read(guest, hub_, kAges);
  BareClient stalled(hub_, As(guest_));
  wire::RequestT blocking = Subscribing("SELECT * FROM later");
  blocking.subscribe->streams[0]->overflow = wire::Overflow::Block;
  ASSERT_OK(stalled.Ask(std::move(blocking)));
  while (later.Publish(Sample(0, 1 << 18), {.timeout = absl::ZeroDuration()}).ok()) continue;

  ASSERT_OK(hub_.SetAllowed({}));
  EXPECT_OK(later.Publish(Sample(0, 1 << 18), {.timeout = kPatience}));
  EXPECT_THAT(NextItem(reader), HasSubstr("withdrawn"));
  EXPECT_THAT(Must(hub_.Stats()).links, IsEmpty());
  // Its connection was let in before, and is still open.
  stalled.Await([](const wire::MessageT& message) { return message.bye != nullptr; });
  stalled.Post(ForStats());
  const auto answer = stalled.Await([](const auto& each) { return each.welcome || each.reply; });
  ASSERT_TRUE(answer->welcome && answer->welcome->refusal);
  EXPECT_TRUE(FailsWith(Client(guest_).Channels(AtHub()), StatusCode::kUnauthenticated));
  EXPECT_OK(hub_.Drain());
}

TEST_F(Access, ANarrowedProducerLosesItsChannelAndKeepsItsOthers) {
  ASSERT_OK(hub_.SetAllowed(Grants({"a", "b"}, Role::kPublish)));
  Node sensor = Client(guest_);
  const ChannelOptions to_hub = {.to = EndpointOf(hub_), .timeout = kPatience};
  Publisher a = Must(sensor.Advertise("a", SampleSchema(), to_hub));
  Publisher b = Must(sensor.Advertise("b", SampleSchema(), to_hub));
  ASSERT_OK(hub_.SetAllowed(Grants({"a"}, Role::kPublish)));
  b.Publish(Sample(1)).IgnoreError();
  EXPECT_THAT(std::string(b.Close().message()), HasSubstr("role publish for 'b'"));
  EXPECT_EQ(ChannelCounters(hub_, "b").events_in, 0);
  PublishRange(a, 0, 1);
  EXPECT_OK(a.Close());
}

TEST_F(Access, AWaitingDeploymentEndsWithItsPeerOrItsGrant) {
  ASSERT_OK(hub_.SetAllowed(Grants({"later", "v"}, Role::kAdmin)));
  BareClient leaver(hub_, As(admin_));
  BareClient narrowed(hub_, As(guest_));
  leaver.Post(Deploying("CREATE VIEW w AS SELECT * FROM later", UINT32_MAX));
  const uint64_t request =
      narrowed.Post(Deploying("CREATE VIEW v AS SELECT * FROM later", UINT32_MAX));
  narrowed.Sync();
  ASSERT_TRUE(IsAwaited(hub_, "later"));

  wire::MessageT goodbye;
  goodbye.bye = ToWire(absl::OkStatus());
  leaver.Send(goodbye);
  leaver.Await([](const wire::MessageT& message) { return message.bye != nullptr; });
  ASSERT_OK(hub_.SetAllowed(Grants({"v"}, Role::kAdmin)));
  EXPECT_TRUE(FailsWith(narrowed.ReplyTo(request), kDenied, "for 'later'"));
  narrowed.Sync();
  EXPECT_FALSE(IsAwaited(hub_, "later"));
  const Publisher later = Samples(hub_, "later");
  narrowed.Sync();
  EXPECT_THAT(NamesOf(Must(hub_.Stats()).rules, /*with_system=*/false), ElementsAre("ages"));
}

TEST(NoGrants, AnOpenNodeHasNoKeysToChange) {
  Node node = Listening();
  EXPECT_TRUE(FailsWith(node.ReloadKeys(), StatusCode::kFailedPrecondition, "--allow"));
  EXPECT_TRUE(FailsWith(node.SetAllowed({}), StatusCode::kFailedPrecondition, "--allow"));
}

TEST(NodeMemory, CannotBeZero) {
  EXPECT_TRUE(FailsWith(Node::Create({.memory_bytes = 0}), StatusCode::kInvalidArgument, "memory"));
}

}  // namespace
}  // namespace dquob
