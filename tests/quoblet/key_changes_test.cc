// Keys that are widened, narrowed and withdrawn while a node runs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/quoblet/access_rig.h"
#include "tests/quoblet/bare_client.h"
#include "tests/support/awaits.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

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
  EXPECT_TRUE(FailsWith(node.ReloadKeys(), StatusCode::kFailedPrecondition, "Security::allow"));
  EXPECT_TRUE(FailsWith(node.SetAllowed({}), StatusCode::kFailedPrecondition, "Security::allow"));
}

}  // namespace
}  // namespace dquob
