// What a key that is limited to some names can see and do.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/quoblet/access_rig.h"
#include "tests/quoblet/bare_client.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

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

TEST_F(Access, AProducerPushesAndListsJustItsOwnNames) {
  ASSERT_OK(hub_.SetAllowed(Grants({"air_*"}, Role::kPublish)));
  Node sensor = Client(guest_);
  const ChannelOptions to_hub = {.to = EndpointOf(hub_)};
  EXPECT_TRUE(FailsWith(sensor.Advertise("ages", SampleSchema(), to_hub), kDenied, "for 'ages'"));
  const Publisher air = Must(sensor.Advertise("air_1", SampleSchema(), to_hub));
  EXPECT_THAT(NamesOf(Must(sensor.Channels(AtHub()))), ElementsAre("air_1"));
}

}  // namespace
}  // namespace dquob
