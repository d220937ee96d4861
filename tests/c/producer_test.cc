#include "dquob/producer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/option_names.h"
#include "base/status.h"
#include "dquob/node.h"
#include "dquob/plugin.h"
#include "dquob/record_builder.h"

namespace dquob {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kPatience = 100;
constexpr char kNumbers[] = "table N { n: int; v: [float]; }";

class CProducer : public ::testing::Test {
 protected:
  using Options = std::vector<const char*>;

  void SetUp() override {
    folder_ = ::testing::TempDir() + "dquobXXXXXX";
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
  }

  void TearDown() override {
    subscription_.reset();
    dquob_close(node_, 0);
    SetFrontEnd(FrontEnd::kCpp);  // The other tests share this process.
    std::filesystem::remove_all(folder_);
  }

  int Open(Options options = {}) {
    options.push_back(nullptr);
    return dquob_open("tcp://127.0.0.1:*", options.data(), &node_);
  }

  int Advertise(const char* schema, Options options = {}) {
    if (node_ == nullptr) Open();
    options.push_back(nullptr);
    return dquob_advertise(node_, "c", schema, options.data(), &channel_);
  }

  absl::Status Subscribe(const std::string& sql, SubscribeOptions options = {},
                         const NodeOptions& node = {}) {
    DQUOB_ASSIGN_OR_RETURN(reader_, Node::Create(node));
    if (options.from.empty()) options.from = {dquob_endpoint(node_, 0)};
    options.timeout = absl::Seconds(kPatience);
    DQUOB_ASSIGN_OR_RETURN(subscription_, reader_->Subscribe(sql, options));
    return absl::OkStatus();
  }

  int Publish() { return dquob_publish(channel_, DQUOB_NONE, DQUOB_NONE, kPatience); }

  // The next item that is not progress: an event as JSON, a gap, or the end's status.
  std::string Next() {
    for (;;) {
      const absl::StatusOr<Item> item = subscription_->Next(absl::Seconds(kPatience));
      if (!item.ok()) return item.status().ToString();
      if (item->event()) return item->event()->record.ToJson();
      if (item->gap()) return item->gap()->ToString();
      if (item->end()) return item->end()->status.ToString();
    }
  }

  static void ExpectFailure(int got, int code, const std::string& said) {
    EXPECT_EQ(got, code) << said;
    EXPECT_THAT(dquob_error(), HasSubstr(said));
  }

  std::string folder_;
  dquob_node* node_ = nullptr;
  dquob_channel* channel_ = nullptr;
  std::optional<Node> reader_;
  std::optional<Subscription> subscription_;
};

TEST_F(CProducer, FieldsAreSetByPathAndArraysBringTheirShape) {
  ASSERT_EQ(Advertise("enum Gas: byte { O3, CO } struct P { x: float; } "
                      "table G { v: [short]; v_shape: [int]; } union U { G } "
                      "table T { pos: P; gas: Gas; note: string; g: G; u: U; flat: [double]; } "
                      "root_type T;"),
            DQUOB_OK);
  ASSERT_TRUE(Subscribe("SELECT * FROM c").ok());
  const int32_t cells[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const size_t shape[] = {2, 3};
  dquob_set_real(channel_, "pos.x", 1.5);
  dquob_set_text(channel_, "gas", "CO");
  dquob_set_text(channel_, "note", nullptr);
  dquob_set_array(channel_, "g.v", DQUOB_INT32, cells, 2, shape);
  dquob_set_array(channel_, "u.G.v", DQUOB_INT32, cells, 1, shape);
  dquob_set_array(channel_, "flat", DQUOB_INT32, cells, 2, shape);
  ASSERT_EQ(Publish(), DQUOB_OK) << dquob_error();
  EXPECT_EQ(Next(), R"({"pos":{"x":1.5},"gas":"CO","note":null,)"
                    R"("g":{"v":[1,2,3,4,5,6],"v_shape":[2,3]},)"
                    R"("u_type":"G","u":{"v":[1,2],"v_shape":[2]},)"
                    R"("flat":[1.0,2.0,3.0,4.0,5.0,6.0]})");
}

TEST_F(CProducer, ABlockBringsItsPlaceAndMustLieInsideTheWhole) {
  ASSERT_EQ(Advertise("table B { x: [int]; x_shape: [int]; x_start: [int]; x_whole: [long]; "
                      "y: [int]; y_shape: [int]; }"),
            DQUOB_OK);
  ASSERT_TRUE(Subscribe("SELECT x, x_shape, x_start, x_whole FROM c").ok());
  using Axes = std::vector<size_t>;
  const auto publish = [&](const char* field, const Axes& start, const Axes& whole) {
    const int32_t cells[] = {1, 2, 3, 4, 5, 6};
    const size_t shape[] = {2, 3};
    dquob_set_block(channel_, field, DQUOB_INT32, cells, whole.size(), shape, start.data(),
                    whole.data());
    return Publish();
  };
  ExpectFailure(publish("x", {2, 6}, {4, 8}), DQUOB_INVALID,
                "x: the block does not lie inside the whole: 3 elements at an offset of 6 along "
                "an axis of 8");
  ExpectFailure(publish("x", {SIZE_MAX, 0}, {4, 8}), DQUOB_INVALID, "at an offset of -1");
  ExpectFailure(publish("x", {5, 0}, {4, 8}), DQUOB_INVALID, "at an offset of 5");
  ExpectFailure(publish("x", {}, {4, 8}), DQUOB_INVALID, "a block needs a shape, a start");
  ExpectFailure(publish("x", {}, {}), DQUOB_INVALID, "a rank of at least 1");
  ExpectFailure(publish("y", {0, 0}, {4, 8}), DQUOB_INVALID, "needs the field 'y_start'");
  ASSERT_EQ(publish("x", {2, 5}, {4, 8}), DQUOB_OK);
  EXPECT_EQ(Next(), R"({"x":[1,2,3,4,5,6],"x_shape":[2,3],"x_start":[2,5],"x_whole":[4,8]})");
}

TEST_F(CProducer, EachElementTypeIsReadAtItsOwnWidthAndSign) {
  ASSERT_EQ(Advertise("table T { v: [double]; x: double; }"), DQUOB_OK);
  ASSERT_TRUE(Subscribe("SELECT v[0] = x AND v[1] = 1 AS same, x < 0 AS minus FROM c").ok());
  const auto check = [&]<typename T>(int type, T first) {
    const T values[] = {first, T{1}};
    const size_t count = 2;
    dquob_set_array(channel_, "v", type, values, 1, &count);
    dquob_set_real(channel_, "x", static_cast<double>(first));
    ASSERT_EQ(Publish(), DQUOB_OK) << dquob_error();
    EXPECT_EQ(Next(), Cat(R"({"same":true,"minus":)", std::is_signed_v<T> ? "true}" : "false}"));
  };
  check(DQUOB_BOOL8, false);
  check(DQUOB_INT8, int8_t{-128});
  check(DQUOB_UINT8, uint8_t{255});
  check(DQUOB_INT16, int16_t{-32768});
  check(DQUOB_UINT16, uint16_t{65535});
  check(DQUOB_INT32, int32_t{INT32_MIN});
  check(DQUOB_UINT32, uint32_t{UINT32_MAX});
  check(DQUOB_INT64, int64_t{INT64_MIN});
  check(DQUOB_UINT64, uint64_t{1} << 63);
  check(DQUOB_FLOAT32, -0.25F);
  check(DQUOB_FLOAT64, -0.1);
}

TEST_F(CProducer, AMistakeRefusesItsOwnEventAndNoOther) {
  ASSERT_EQ(Advertise(kNumbers), DQUOB_OK);
  ASSERT_TRUE(Subscribe("SELECT * FROM c").ok());
  const float one = 1;
  const size_t huge[] = {size_t{1} << 32, size_t{1} << 32};
  const size_t shapes[] = {1, 0};
  dquob_set_integer(channel_, "nn", 1);
  ExpectFailure(Publish(), DQUOB_INVALID, "did you mean 'n'");
  dquob_set_integer(channel_, "n", int64_t{1} << 40);
  ExpectFailure(Publish(), DQUOB_INVALID, "does not fit");
  dquob_set_integer(channel_, nullptr, 1);
  ExpectFailure(Publish(), DQUOB_INVALID, "name is NULL");
  dquob_set_array(channel_, "v", DQUOB_DOUBLE, &one, 1, shapes);
  ExpectFailure(Publish(), DQUOB_INVALID, "v: 3 is not an element type");
  dquob_set_array(channel_, "v", DQUOB_FLOAT32, nullptr, 1, shapes);
  ExpectFailure(Publish(), DQUOB_INVALID, "v: the data is NULL");
  dquob_set_array(channel_, "v", DQUOB_FLOAT32, &one, 1, nullptr);
  ExpectFailure(Publish(), DQUOB_INVALID, "v: the shape is NULL");
  dquob_set_array(channel_, "v", DQUOB_FLOAT32, &one, 2, huge);
  dquob_set_integer(channel_, "n", 1);
  ExpectFailure(Publish(), DQUOB_LIMIT, "2 GiB");

  dquob_set_array(channel_, "v", DQUOB_FLOAT32, nullptr, 2, shapes);
  ASSERT_EQ(Publish(), DQUOB_OK);
  EXPECT_EQ(Next(), R"({"n":0,"v":[]})");
}

TEST_F(CProducer, BytesAreVerifiedAndStamped) {
  std::ofstream(folder_ + "/n.fbs") << kNumbers << " table Other {}";
  const std::string file = "schema_file=" + folder_ + "/n.fbs";
  ASSERT_EQ(Advertise(nullptr, {file.c_str(), "root=N", "own_clock=true", "producer=p"}), DQUOB_OK);
  ASSERT_TRUE(Subscribe("SELECT n, _time AS t, _step AS s, _source AS p FROM c").ok());
  const Record record = *RecordBuilder(*Schema::FromText(kNumbers)).Set("n", 7).Finish();
  const Bytes bytes = record.bytes();
  EXPECT_EQ(dquob_publish_bytes(channel_, bytes.data(), 5, 0, 0, 0), DQUOB_INVALID);
  ASSERT_EQ(dquob_publish_bytes(channel_, bytes.data(), bytes.size(), 2'000'000'000, 4, 0),
            DQUOB_OK);
  EXPECT_EQ(Next(), R"({"n":7,"t":"1970-01-01T00:00:02Z","s":4,"p":"p"})");
}

TEST_F(CProducer, AdvancingClosesAWindow) {
  ASSERT_EQ(Advertise(kNumbers, {"step=n"}), DQUOB_OK);
  ASSERT_TRUE(Subscribe("SELECT count(*) AS events FROM c GROUP BY TUMBLE(4 STEPS)").ok());
  dquob_set_integer(channel_, "n", 3);
  ASSERT_EQ(Publish(), DQUOB_OK);
  ASSERT_EQ(dquob_advance(channel_, DQUOB_NONE, 4), DQUOB_OK);
  EXPECT_EQ(Next(), R"({"events":1})");
}

TEST_F(CProducer, AnEventThatTimedOutCanBeSentAgain) {
  ASSERT_EQ(Advertise(kNumbers, {"allow_blocking=true"}), DQUOB_OK);
  ASSERT_TRUE(
      Subscribe("SELECT * FROM c", {.on_slow = OnSlow::kBlock, .queue_bytes = 1 << 16}).ok());
  const std::vector<float> ballast(4096);
  const size_t count = ballast.size();
  int sent = 0;
  for (;; ++sent) {
    ASSERT_LT(sent, 10'000);
    dquob_set_integer(channel_, "n", sent);
    dquob_set_array(channel_, "v", DQUOB_FLOAT32, ballast.data(), 1, &count);
    if (dquob_publish(channel_, DQUOB_NONE, DQUOB_NONE, 0) == DQUOB_TIMEOUT) break;
  }
  std::thread again([&] { EXPECT_EQ(Publish(), DQUOB_OK); });
  for (int n = 0; n <= sent; ++n) EXPECT_THAT(Next(), HasSubstr(Cat(R"({"n":)", n, R"(,"v":[0)")));
  again.join();
  ASSERT_EQ(dquob_end(channel_, nullptr, 0), DQUOB_OK);
  EXPECT_EQ(Next(), "OK");
}

TEST_F(CProducer, AStreamIsCompleteOnlyIfItWasEndedWithNothingLeftOver) {
  ASSERT_EQ(Advertise(kNumbers), DQUOB_OK);
  ASSERT_TRUE(Subscribe("SELECT * FROM c").ok());
  dquob_set_integer(channel_, "n", 1);
  ExpectFailure(dquob_end(channel_, nullptr, 0), DQUOB_INVALID, "dquob_publish was not called");
  std::thread closing([&] { dquob_close(std::exchange(node_, nullptr), kPatience); });
  EXPECT_THAT(Next(), HasSubstr("was shut down"));
  closing.join();
}

TEST_F(CProducer, AFailedStreamCarriesItsMessage) {
  ASSERT_EQ(Advertise(kNumbers), DQUOB_OK);
  ASSERT_TRUE(Subscribe("SELECT * FROM c").ok());
  ASSERT_EQ(dquob_end(channel_, "the solver diverged", 0), DQUOB_OK);
  EXPECT_THAT(Next(), HasSubstr("the solver diverged"));
  ExpectFailure(Publish(), DQUOB_FAILED, "the solver diverged");
}

TEST_F(CProducer, PushesToAHubWithKeys) {
  const KeyPair ours = *KeyPair::Generate();
  const KeyPair theirs = *KeyPair::Generate();
  ASSERT_TRUE(ours.Save(folder_ + "/ours").ok());
  ASSERT_TRUE(theirs.Save(folder_ + "/hub").ok());
  absl::StatusOr<Node> hub =
      Node::Create({.listen = {"tcp://127.0.0.1:*"},
                    .accept_channels = true,
                    .security = {.key = theirs, .allow = {{Role::kPublish, ours.public_key()}}}});
  ASSERT_TRUE(hub.ok());
  const std::string key = "key=" + folder_ + "/ours.key";
  const std::string server_key = "server_key=" + folder_ + "/hub.pub";
  const std::string to = "to=" + hub->endpoints()[0];
  ASSERT_EQ(dquob_open(nullptr, Options{key.c_str(), server_key.c_str(), nullptr}.data(), &node_),
            DQUOB_OK);
  EXPECT_EQ(dquob_endpoint(node_, 0), nullptr);
  ASSERT_EQ(Advertise(kNumbers, {to.c_str(), "timeout=100s"}), DQUOB_OK) << dquob_error();
  subscription_ = *hub->Subscribe("SELECT n FROM c");
  dquob_set_integer(channel_, "n", 5);
  ASSERT_EQ(Publish(), DQUOB_OK);
  EXPECT_EQ(dquob_end(channel_, nullptr, kPatience), DQUOB_OK);
  EXPECT_EQ(Next(), R"({"n":5})");
}

TEST_F(CProducer, OnlyAllowedKeysMaySubscribe) {
  const KeyPair ours = *KeyPair::Generate();
  const KeyPair known = *KeyPair::Generate();
  ASSERT_TRUE(ours.Save(folder_ + "/ours").ok());
  ASSERT_TRUE(known.Save(folder_ + "/known").ok());
  const std::string key = "key=" + folder_ + "/ours.key";
  const std::string allow = "allow=subscribe=" + folder_ + "/known.pub";
  ASSERT_EQ(Open({key.c_str(), allow.c_str()}), DQUOB_OK);
  ASSERT_EQ(Advertise(kNumbers), DQUOB_OK);
  const auto subscribe = [&](const KeyPair& as) {
    return Subscribe("SELECT * FROM c", {},
                     {.security = {.key = as, .server_keys = {{"", ours.public_key()}}}});
  };
  EXPECT_TRUE(absl::IsUnauthenticated(subscribe(*KeyPair::Generate())));
  EXPECT_TRUE(subscribe(known).ok());
}

TEST_F(CProducer, AKeyIsWithdrawnFromAFolder) {
  const KeyPair ours = *KeyPair::Generate();
  const KeyPair known = *KeyPair::Generate();
  ASSERT_TRUE(ours.Save(folder_ + "/ours").ok());
  ASSERT_TRUE(known.Save(folder_ + "/known").ok());
  const std::string key = "key=" + folder_ + "/ours.key";
  const std::string allow = "allow=subscribe:b,c*=" + folder_;
  ASSERT_EQ(Open({key.c_str(), allow.c_str(), "memory=1000000"}), DQUOB_OK);
  ASSERT_EQ(Advertise(kNumbers), DQUOB_OK);
  const NodeOptions reader = {.security = {.key = known, .server_keys = {{"", ours.public_key()}}}};
  ASSERT_TRUE(Subscribe("SELECT * FROM c", {}, reader).ok());
  std::filesystem::remove(folder_ + "/known.pub");
  ASSERT_EQ(dquob_reload_keys(node_), DQUOB_OK);
  EXPECT_THAT(Next(), HasSubstr("withdrawn"));
}

TEST_F(CProducer, ALimitCanBeChanged) {
  ASSERT_EQ(Open({"limit.event_bytes=1000"}), DQUOB_OK);
  ASSERT_EQ(Advertise(kNumbers), DQUOB_OK);
  const float values[300] = {};
  const size_t count = 300;
  dquob_set_array(channel_, "v", DQUOB_FLOAT32, values, 1, &count);
  ExpectFailure(Publish(), DQUOB_LIMIT, "event_bytes");
}

TEST_F(CProducer, EachBadArgumentIsNamed) {
  ExpectFailure(Open({"workers"}), DQUOB_INVALID, "name=value");
  ExpectFailure(Open({"wrokers=1"}), DQUOB_INVALID, "did you mean 'workers'");
  ExpectFailure(Open({"workers=-1"}), DQUOB_INVALID, "workers: expected a whole number");
  ExpectFailure(Open({"workers=99999"}), DQUOB_INVALID, "the limit is 1024");
  ExpectFailure(Open({"lease=5"}), DQUOB_INVALID, "lease: expected a duration");
  ExpectFailure(Open({"insecure=yes"}), DQUOB_INVALID, "true or false");
  ExpectFailure(Open({"name=a", "name=b"}), DQUOB_INVALID, "given twice");
  ExpectFailure(Open({"allow=owner=a.pub"}), DQUOB_INVALID, "ROLE=PATH");
  ExpectFailure(Open({"memory=0"}), DQUOB_INVALID, "memory: it must be above 0");
  ExpectFailure(dquob_reload_keys(nullptr), DQUOB_INVALID, "the node is NULL");
  EXPECT_EQ(node_, nullptr);
  ExpectFailure(dquob_open(nullptr, nullptr, nullptr), DQUOB_INVALID, "nowhere");
  ExpectFailure(dquob_advertise(nullptr, "c", kNumbers, nullptr, &channel_), DQUOB_INVALID, "NULL");
  ExpectFailure(Advertise(nullptr), DQUOB_INVALID, "schema_file");
  ExpectFailure(Advertise("table T { n: itn; }"), DQUOB_INVALID, "itn");
  dquob_set_integer(channel_, "n", 1);
  ExpectFailure(Publish(), DQUOB_INVALID, "the channel is NULL");
  EXPECT_EQ(dquob_close(nullptr, 0), DQUOB_OK);
}

TEST_F(CProducer, EachThreadHasItsOwnError) {
  ASSERT_EQ(Publish(), DQUOB_INVALID);
  std::vector<std::string> seen;
  std::thread([&] {
    seen.emplace_back(dquob_error());
    dquob_open(nullptr, nullptr, nullptr);
  }).join();
  seen.emplace_back(dquob_error());
  EXPECT_THAT(seen, ElementsAre("", "the channel is NULL"));
}

TEST_F(CProducer, NamesItsOwnOptionsInErrors) {
  EXPECT_EQ(Open({"listen=tcp://0.0.0.0:*"}), DQUOB_INVALID);
  EXPECT_THAT(dquob_error(),
              HasSubstr("give `key` and `allow`, or allow this with `insecure=true`"));
  ASSERT_EQ(Open({"limit.schema_bytes=8", "join_memory=4096", "max_wait=2s"}), DQUOB_OK);
  EXPECT_EQ(Advertise(kNumbers), DQUOB_LIMIT);
  EXPECT_THAT(dquob_error(), HasSubstr("raise it with `limit.schema_bytes`"));
}

TEST_F(CProducer, AnArrayIsBorrowedOnlyIfItIsWanted) {
  ASSERT_EQ(Advertise("table N { n: int; v: [float]; v_shape: [int]; w: [short]; }"), DQUOB_OK);
  for (int n = 0; n < 4; ++n) {
    if (n == 2) {
      ASSERT_TRUE(
          Subscribe("SELECT n, _step AS step, array_sum(v) AS v, v_shape, w FROM c WHERE n > 1")
              .ok());
    }
    dquob_set_integer(channel_, "n", n);
    int wanted = -1;
    ASSERT_EQ(dquob_wants(channel_, DQUOB_NONE, DQUOB_NONE, &wanted), DQUOB_OK);
    ASSERT_EQ(wanted, n > 1);
    if (wanted == 0) continue;
    // The second makes the event outgrow the memory that the first was lent.
    const std::vector<size_t> shape = {1, 100'000};
    auto* w =
        static_cast<int16_t*>(dquob_borrow_array(channel_, "w", DQUOB_INT16, 1, shape.data()));
    auto* v =
        static_cast<float*>(dquob_borrow_array(channel_, "v", DQUOB_FLOAT32, 2, shape.data()));
    *w = 7;
    std::fill_n(v, shape[1], n);
    ASSERT_EQ(Publish(), DQUOB_OK);
    EXPECT_THAT(Next(), testing::MatchesRegex(
                            Cat(R"(\{"n":)", n, R"(,"step":)", n, R"(,"v":)", n,
                                R"((00000(.0)?|e\+05),"v_shape":\[1,100000\],"w":\[7\]\})")));
  }
  const size_t count = 3;
  EXPECT_EQ(dquob_borrow_array(channel_, "v", DQUOB_FLOAT64, 1, &count), nullptr);
  EXPECT_THAT(dquob_error(), HasSubstr("borrowed as a vector of double"));
  EXPECT_EQ(Publish(), DQUOB_INVALID);
  EXPECT_EQ(dquob_borrow_array(nullptr, "v", DQUOB_FLOAT32, 1, &count), nullptr);
  EXPECT_EQ(dquob_wants(channel_, DQUOB_NONE, DQUOB_NONE, nullptr), DQUOB_INVALID);
}

}  // namespace
}  // namespace dquob
