#include "dquob/plugin.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "query/extensions/loader.h"
#include "query/registry.h"
#include "schemas/builder.h"
#include "tests/query/runner/extensions.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;

// A registry, and an empty folder to load it from.
class Plugins : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  void Place(const std::string& plugin, const std::string& as) const {
    std::filesystem::create_symlink(BuiltFolder("tests/query/plugins/" + plugin + ".so"),
                                    folder_ + "/" + as);
  }

  Action::Bound BindSampler(const char* name, const std::vector<Parameter>& arguments) {
    if (!registry_.FindAction(name)) {
      Place("sampler", "sampler.so");
      EXPECT_OK(registry_.LoadPlugins(folder_));
    }
    return Must(registry_.FindAction(name)->bind(schema_, arguments));
  }

  std::string folder_ = testing::TempDir() + "dquob-plugins-XXXXXX";
  Registry registry_;
  const Schema schema_ = Must(Schema::FromText(
      "table In { x: int; } table T { inner: In; tags: [string]; data: [float]; } root_type T;"));
  Event event_{.record = EncodeWithFlatBuffers(
                   schema_, R"({inner: {x: 7}, tags: ["a", "b"], data: [0.5]})")};
};

absl::StatusOr<Record> RunOnce(const Action::Bound& action, const Event& event) {
  std::vector<Record> out;
  const absl::Status status = action.run(event, out);
  EXPECT_EQ(out.size(), status.ok() ? 1 : 0);
  DQUOB_RETURN_IF_ERROR(status);
  return out.at(0);
}

Record Converted(const Record& record) {
  const auto bound = Must(TestRegistry().FindAction("ppm2ppb")->bind(record.schema(), {}));
  return Must(RunOnce(bound, {.record = record}));
}

TEST(Ppm2Ppb, ScalesEveryFloatVectorOfACopy) {
  const Schema schema = Must(Schema::FromText(R"(
      struct Pair { v: [float:2]; }
      table Leaf { v: [float]; }
      union Any { Leaf }
      table Root {
        v: [float]; absent: [float]; one: float; wide: [double]; pair: Pair; leaf: Leaf;
        leaves: [Leaf]; any: Any; many: [Any]; nested: [ubyte] (nested_flatbuffer: "Leaf");
      }
      root_type Root;)"));
  const auto with = [&](const std::string& v) {
    const std::string leaf = "{v: [" + v + "]}";
    return EncodeWithFlatBuffers(
        schema, Cat("{v: [", v, ", ", v, "], one: 2, wide: [2], pair: {v: [2, 2]}, leaf: ", leaf,
                    ", leaves: [", leaf, ", {v: []}], any_type: \"Leaf\", any: ", leaf,
                    ", many_type: [\"Leaf\"], many: [", leaf, "], nested: ", leaf, "}"));
  };
  const Record record = with("2");
  EXPECT_EQ(Converted(record).ToJson(), with("2000").ToJson());
  EXPECT_EQ(record.ToJson(), with("2").ToJson());
}

TEST(Ppm2Ppb, ScalesASharedVectorOnce) {
  const Schema schema = Must(Schema::FromText("table T { a: [float]; b: [float]; c: T; d: T; }"));
  const float one = 1;
  Builder builder;
  const Ref vector = builder.Vector(&one, 1, sizeof(one), sizeof(one));
  const Builder::Table inner = builder.StartTable();
  builder.AddRef(4, vector);
  const Ref shared = builder.EndTable(inner);
  const Builder::Table root = builder.StartTable();
  builder.AddRef(4, vector);
  builder.AddRef(6, vector);
  builder.AddRef(8, shared);
  builder.AddRef(10, shared);
  const Record result = Converted(Must(builder.FinishRecord(builder.EndTable(root), schema)));
  EXPECT_EQ(Must(result["b"][0].Get<float>()), 1000);
  EXPECT_EQ(Must(result["d"]["a"][0].Get<float>()), 1000);
}

TEST_F(Plugins, AnActionReadsTheSchemaAndBuildsANewType) {
  const Action::Bound bound = BindSampler("describe", {std::string("inner.x")});
  EXPECT_EQ(bound.output.name(), "Summary");
  ASSERT_OK(RunOnce(bound, event_));
  const Record second = Must(RunOnce(bound, event_));
  EXPECT_EQ(second["before"].ToJson(), "1");
  EXPECT_EQ(second["fields"].ToJson(), "3");
  EXPECT_EQ(second["last"]["name"].ToJson(), "\"data\"");
  EXPECT_EQ(second["integer"].ToJson(), "7");
  const auto read = [&](const std::string& path, const char* field) {
    return Must(RunOnce(BindSampler("describe", {path}), event_))[field].ToJson();
  };
  EXPECT_EQ(read("tags.1", "text"), "\"b\"");
  EXPECT_EQ(read("data", "reals"), "[0.5]");
  EXPECT_TRUE(FailsWith(registry_.FindAction("describe")->bind(schema_, {}), StatusCode::kUnknown,
                        "describe: takes a path"));
}

TEST_F(Plugins, StateIsReleasedWithItsRule) {
  const auto live = [&] {
    return std::get<int64_t>(Must(registry_.FindFunction("live_states")->call({})));
  };
  Action::Bound bound = BindSampler("describe", {std::string("data")});
  EXPECT_EQ(live(), 1);
  bound = {};
  EXPECT_EQ(live(), 0);
}

TEST_F(Plugins, AMistakeLosesOneEvent) {
  const Action::Bound bound = BindSampler("blunder", {});
  for (const char* message : {"blunder: on purpose", "blunder: emit: ", "null pointer",
                              "declare: cannot be used here", "nosuch"}) {
    ++event_.envelope.step;
    EXPECT_THAT(std::string(RunOnce(bound, event_).status().message()),
                testing::HasSubstr(message));
  }
  event_.envelope.step = 0;
  EXPECT_EQ(Must(RunOnce(bound, event_)).bytes().data(), event_.record.bytes().data());
}

TEST_F(Plugins, AFunctionTakesArraysAndCanFail) {
  Place("sampler", "sampler.so");
  ASSERT_OK(registry_.LoadPlugins(folder_));
  const auto dot = registry_.FindFunction("DOT");
  EXPECT_TRUE(dot->pure);
  const std::vector<float> left = {1, 2};
  const std::vector<double> right = {3, 4};
  std::vector<Function::Argument> arguments = {std::span(left), std::span(right)};
  EXPECT_EQ(std::get<double>(Must(dot->call(arguments))), 11);
  arguments[1] = std::span(right).first(1);
  EXPECT_TRUE(FailsWith(dot->call(arguments), StatusCode::kUnknown, "dot: the lengths differ"));
}

TEST_F(Plugins, OnlyLibrariesDirectlyInTheFolderAreLinked) {
  std::filesystem::create_directory(folder_ + "/old");
  Place("sampler", "old/sampler.so");
  Place("future", "future.so.bak");
  Place("future", "._future.so");
  ASSERT_OK(registry_.LoadPlugins(folder_));
  EXPECT_TRUE(registry_.ActionNames().empty());
  EXPECT_TRUE(FailsWith(registry_.LoadPlugins(folder_ + "/nosuch"), StatusCode::kInvalidArgument,
                        "cannot read the actions folder"));
}

TEST_F(Plugins, OneBadLibraryIsNamedAndNothingIsAdded) {
  Place("sampler", "a.so");
  const auto refusal = [&] {
    const absl::Status status = registry_.LoadPlugins(folder_);
    std::filesystem::remove(folder_ + "/b.so");
    return status;
  };
  Place("future", "b.so");
  EXPECT_TRUE(
      FailsWith(refusal(), StatusCode::kFailedPrecondition, "b.so: it is built for plug-in ABI 2"));
  Place("stranger", "b.so");
  EXPECT_TRUE(FailsWith(refusal(), StatusCode::kInvalidArgument, "b.so: it is not a plug-in"));
  std::ofstream(folder_ + "/b.so") << "text";
  EXPECT_TRUE(FailsWith(refusal(), StatusCode::kInvalidArgument, "b.so: cannot link it"));
  Place("sampler", "b.so");
  EXPECT_TRUE(FailsWith(refusal(), StatusCode::kAlreadyExists, "already a function named 'dot'"));
  EXPECT_TRUE(registry_.ActionNames().empty() && registry_.FunctionNames().empty());
}

TEST(PluginAbi, OlderStructsAreExtendedAndNewerOnesRefused) {
  const dquob_action action = {.name = "old", .run = [](dquob_call*) {}, .pure = 1};
  dquob_plugin plugin = {DQUOB_PLUGIN_BUILD, .actions = &action, .action_count = 1};
  plugin.build.action_size = offsetof(dquob_action, pure);
  Extensions read;
  ASSERT_OK(ReadPlugin(&plugin, read));
  EXPECT_FALSE(read.actions.at(0).pure);
  plugin.build.call_size += 8;
  EXPECT_TRUE(FailsWith(ReadPlugin(&plugin, read), StatusCode::kFailedPrecondition, "newer"));
}

TEST(Registry, RefusesWhatCouldNotBeCalled) {
  Registry registry;
  Function function = TestFunctions()[0];
  ASSERT_OK(registry.Add(function));
  function.name = "TWICE";
  EXPECT_TRUE(FailsWith(registry.Add(function), StatusCode::kAlreadyExists));
  function.name = "../twice";
  EXPECT_TRUE(FailsWith(registry.Add(function), StatusCode::kInvalidArgument, "cannot name"));
  EXPECT_TRUE(FailsWith(registry.Add(Action{.name = "a"}), StatusCode::kInvalidArgument, "`bind`"));
  EXPECT_THAT(registry.FunctionNames(), ElementsAre("twice"));
}

TEST(Registry, TurnsMisbehaviourIntoErrors) {
  Registry registry;
  ASSERT_OK(
      registry.Add(Function{.name = "wrong", .call = [](auto) { return Function::Result(true); }}));
  ASSERT_OK(registry.Add(Action{.name = "throws", .bind = [](const Schema&, auto) -> Action::Bound {
                                  throw std::runtime_error("no");
                                }}));
  EXPECT_TRUE(
      FailsWith(registry.FindFunction("wrong")->call({}), StatusCode::kInternal, "declared"));
  EXPECT_TRUE(
      FailsWith(registry.FindAction("throws")->bind({}, {}), StatusCode::kUnknown, "throws: no"));
}

}  // namespace
}  // namespace dquob
