// The C++ samples of the README and docs/, each with the setting that it takes for granted.
#include <dquob/extension.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <future>
#include <iostream>

#include "dquob/record_builder.h"
#include "examples/or_exit.h"
#include "tests/docs/slice_bfbs_generated.h"
#include "tests/docs/slice_generated.h"
#include "tests/support/nodes.h"
#include "tests/support/status_matchers.h"

namespace {

using dquob::Function;
using testing::ElementsAre;
using Rows = std::vector<std::string>;

Rows RowsOf(dquob::Subscription& subscription) {
  Rows rows;
  dquob::Item item;
  while (!(item = OrExit(subscription.Next(dquob::kPatience))).end()) {
    if (item.event()) rows.push_back(item.event()->record.ToJson());
  }
  EXPECT_OK(item.end()->status);
  return rows;
}

class Excerpts : public testing::Test {
 protected:
  // Publishes a slice for each of 13 steps and ends, once there is a subscriber.
  std::future<void> PublishSlices() {
    return std::async(std::launch::async, [this] {
      OrExit(source.WaitForSubscribers(1, dquob::kPatience));
      for (int step = 0; step <= 12; ++step) {
        flatbuffers::FlatBufferBuilder builder;
        builder.Finish(CreateSlice(builder, step, 19 + step));
        OrExit(slices.Publish(builder));
      }
      OrExit(slices.Close());
    });
  }

  // The answer to `sql` over eleven warm probes on a ridge, and a cold one in a valley.
  static Rows OverProbes(dquob::Node& node, std::string_view sql) {
    const auto type =
        OrExit(dquob::Schema::FromText("table P { site: string; temperature: int; }"));
    auto probes = OrExit(node.Advertise("probes", type));
    auto answer = OrExit(node.Subscribe(sql));
    dquob::RecordBuilder probe(type);
    for (int kelvin = 293; kelvin <= 304; ++kelvin) {
      probe.Set("site", kelvin == 293 ? "valley" : "ridge").Set("temperature", kelvin);
      OrExit(probes.Publish(OrExit(probe.Finish())));
    }
    OrExit(probes.Close());
    return RowsOf(answer);
  }

  const dquob::Schema schema = OrExit(dquob::Schema::FromBinary(
      dquob::Bytes(SliceBinarySchema::data(), SliceBinarySchema::size())));
  dquob::Node source = dquob::Listening({.accept_rules = true});
  dquob::Publisher slices = OrExit(source.Advertise("ozone", schema));
  const std::string endpoint = dquob::EndpointOf(source);
};

TEST_F(Excerpts, Readme) {
  const auto type = OrExit(dquob::Schema::FromText("table Air { ppb: int; }"));
  auto air = OrExit(source.Advertise("air", type));
  auto producer = std::async(std::launch::async, [&] {
    OrExit(air.WaitForSubscribers(1, dquob::kPatience));
    for (int ppb : {31, 82}) {
      OrExit(air.Publish(OrExit(dquob::RecordBuilder(type).Set("ppb", ppb).Finish())));
    }
    OrExit(air.Close());
  });
  testing::internal::CaptureStdout();

  auto node = OrExit(dquob::Node::Create());
  auto high = OrExit(node.Subscribe(endpoint, "SELECT * FROM air WHERE ppb > 70"));
  dquob::Item item;
  while (!(item = OrExit(high.Next())).end()) {
    if (item.event()) std::cout << item.event()->record.ToJson() << '\n';
    if (item.gap()) std::cerr << item.gap()->ToString() << '\n';
  }
  OrExit(item.end()->status);

  producer.get();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "{\"ppb\":82}\n");
}

TEST_F(Excerpts, Publishing) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(CreateSlice(builder, 7, 30));
  const std::string address = dquob::FreshEndpoint("tcp");

  auto node = OrExit(dquob::Node::Create({.listen = {address}}));
  auto ozone = OrExit(node.Advertise("ozone", schema, {.step = "timestep"}));

  auto steps = OrExit(source.Subscribe(node.endpoints()[0], "SELECT _step AS step FROM ozone"));
  auto rows = std::async(std::launch::async, RowsOf, std::ref(steps));

  OrExit(ozone.Publish(builder));  // For each event.
  OrExit(ozone.Close());
  OrExit(node.Shutdown());  // Waits until subscribers have acknowledged the end.

  EXPECT_THAT(rows.get(), ElementsAre(R"({"step":7})"));
}

TEST_F(Excerpts, Subscribing) {
  auto producer = PublishSlices();
  std::vector<int> levels;
  const auto draw = [&](const Slice& slice) { levels.push_back(slice.level_min()); };

  auto node = OrExit(dquob::Node::Create());
  auto high = OrExit(node.Subscribe("SELECT * FROM ozone WHERE level_min >= $level",
                                    {.from = {endpoint}, .parameters = {{"level", 30}}}));
  for (auto item = OrExit(high.Next()); !item.end(); item = OrExit(high.Next())) {
    if (const dquob::Event* event = item.event()) draw(*event->As<Slice>());
    if (const dquob::Gap* gap = item.gap()) std::cerr << gap->ToString() << "\n";
  }

  producer.get();
  EXPECT_THAT(levels, ElementsAre(30, 31));
}

TEST_F(Excerpts, Rules) {
  auto node = OrExit(dquob::Node::Create());

  auto rules = OrExit(node.Deploy(
      "CREATE RULE daily IF SELECT * FROM ozone WHERE timestep % 12 = 0", {.target = {endpoint}}));
  OrExit(rules.front().Replace("SELECT * FROM ozone WHERE timestep % 6 = 0"));

  auto producer = PublishSlices();
  auto daily = OrExit(node.Subscribe(endpoint, "SELECT timestep AS t FROM daily"));
  EXPECT_THAT(RowsOf(daily), ElementsAre(R"({"t":0})", R"({"t":6})", R"({"t":12})"));
  producer.get();
}

TEST_F(Excerpts, Function) {
  auto node = OrExit(dquob::Node::Create());

  absl::Status status = node.Register(Function{
      .name = "celsius",
      .arguments = {Function::Type::kDouble},
      .result = Function::Type::kDouble,
      .pure = true,
      .call = [](std::span<const Function::Argument> in) -> absl::StatusOr<Function::Result> {
        const double kelvin = std::get<double>(in[0]);
        if (kelvin < 0) return absl::OutOfRangeError("below absolute zero");
        return kelvin - 273.15;
      }});

  ASSERT_OK(status);
  EXPECT_THAT(OverProbes(node, "SELECT site, celsius(temperature) AS c FROM probes WHERE c > 30"),
              ElementsAre(testing::StartsWith(R"({"site":"ridge","c":30.85)")));
}

TEST_F(Excerpts, Action) {
  auto node = OrExit(dquob::Node::Create());

  absl::Status status = node.Register(dquob::Action{
      .name = "every",
      .bind = [](const dquob::Schema&, std::span<const dquob::Parameter> arguments)
          -> absl::StatusOr<dquob::Action::Bound> {
        const auto* n = arguments.size() == 1 ? std::get_if<int64_t>(&arguments[0]) : nullptr;
        if (n == nullptr || *n < 1) return absl::InvalidArgumentError("takes a positive integer");
        return dquob::Action::Bound{
            .run = [n = *n, seen = int64_t{0}](const dquob::Event& event,
                                               std::vector<dquob::Record>& out) mutable {
              if (seen++ % n == 0) out.push_back(event.record);
              return absl::OkStatus();
            }};
      }});

  ASSERT_OK(status);
  const Rows rows = OverProbes(
      node, "CREATE RULE thinned IF SELECT * FROM probes WHERE site = 'ridge' THEN FUNC every(10)");
  EXPECT_THAT(rows, ElementsAre(testing::HasSubstr("294"), testing::HasSubstr("304")));
}

TEST_F(Excerpts, Keys) {
  std::string folder = testing::TempDir() + "dquobXXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder);
  for (const char* name : {"hub", "alice"}) OrExit(OrExit(dquob::KeyPair::Generate()).Save(name));
  const std::string address = dquob::FreshEndpoint("tcp");

  using dquob::KeyPair, dquob::PublicKey, dquob::Role;

  auto hub = OrExit(dquob::Node::Create(
      {.listen = {address},
       .security = {.key = OrExit(KeyPair::FromFile("hub.key")),
                    .allow = {{Role::kSubscribe, OrExit(PublicKey::FromFile("alice.pub"))}}}}));

  auto alice = OrExit(dquob::Node::Create(
      {.security = {.key = OrExit(KeyPair::FromFile("alice.key")),
                    .server_keys = {{"", OrExit(PublicKey::FromFile("hub.pub"))}}}}));

  std::filesystem::current_path(before);
  std::filesystem::remove_all(folder);
  EXPECT_OK(alice.Channels({hub.endpoints()[0]}));
}

dquob::Record BuildByName(const dquob::Schema& schema, const std::vector<float>& values) {
  dquob::RecordBuilder builder(schema);
  builder.Set("step", 7).Set("gas", "O3").Set("taken", absl::Now()).Set("values", values);
  builder["pos"].Set("x", 1.5).Set("y", 2.5);  // A table or struct.
  builder["tags"].Append().Set("calm");        // An element.
  builder["home"]["Cage"].Set("width", 3);     // A union's member.
  absl::StatusOr<dquob::Record> record = builder.Finish();
  return OrExit(record);
}

TEST_F(Excerpts, ByName) {
  const dquob::Record record = BuildByName(OrExit(dquob::Schema::FromText(R"(
      struct Pos { x: double; y: double; } table Cage { width: int; } union Home { Cage }
      table T { step: long; gas: string; taken: long (timestamp); values: [float]; pos: Pos;
                tags: [string]; home: Home; age: int = null; } root_type T;)")),
                                           {1, 2});
  testing::internal::CaptureStdout();

  absl::StatusOr<double> x = record["pos"]["x"].Get<double>();
  absl::StatusOr<std::span<const float>> values = record["values"].Get<std::span<const float>>();
  absl::StatusOr<std::optional<int>> age = record["age"].Get<std::optional<int>>();

  dquob::ValueView tags = record["tags"];
  for (size_t i = 0; i < tags.size(); ++i) std::cout << tags[i].ToJson() << "\n";

  EXPECT_EQ(testing::internal::GetCapturedStdout(), "\"calm\"\n");
  EXPECT_EQ(OrExit(x), 1.5);
  EXPECT_EQ(OrExit(values).back(), 2);
  EXPECT_EQ(OrExit(age), std::nullopt);
}

}  // namespace
