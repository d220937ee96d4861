// Recordings that dquob writes.
#include "dquob/recording.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <thread>

#include "store/mcap/records.h"
#include "store/mcap/spool.h"
#include "tests/mcap/support.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob::mcap {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

const std::vector<std::string> kNames = {"a", "b", "c"};
constexpr std::string_view kEndedWell = "end: OK";

RecordingWriter Begin(const TempPath& path, RecordingWriterOptions options = {},
                      size_t topics = kNames.size()) {
  options.flush_period = absl::InfiniteDuration();
  RecordingWriter writer = Must(RecordingWriter::Create(path.str(), options));
  for (size_t i = 0; i < topics; ++i) EXPECT_OK(writer.AddTopic({kNames[i], SampleSchema()}));
  return writer;
}

void Keep(const TempPath& path, const std::vector<RecordedItem>& items,
          const RecordingWriterOptions& options = {}) {
  RecordingWriter writer = Begin(path, options);
  for (const auto& [topic, item] : items) ASSERT_OK(writer.Write(kNames[topic], item));
  ASSERT_OK(writer.Close());
}

// Mostly orderly streams, with every kind of oddity. Progress is always followed by an event.
std::vector<RecordedItem> RandomItems(uint64_t seed, int events) {
  std::mt19937_64 random(seed);
  constexpr int kReasons = static_cast<int>(Gap::Reason::kMissedStart) + 1;
  const auto rarely = [&] { return random() % 10 == 0; };
  std::vector<Envelope> last(kNames.size(), {.time_ns = -200, .sequence = UINT32_MAX - 5});
  std::vector<RecordedItem> items;
  for (int n = 0; n < events; ++n) {
    const size_t topic = random() % kNames.size();
    Envelope& envelope = last[topic];
    if (rarely()) items.push_back({topic, Progress{envelope.time_ns - 50, envelope.step / 2}});
    if (rarely()) {
      const auto count = rarely() ? std::nullopt : std::optional(random() % 9);
      items.push_back(
          {topic, Gap{static_cast<Gap::Reason>(random() % kReasons), count, Cat("why ", n)}});
    }
    envelope.time_ns += static_cast<int64_t>(random() % 50) - 10;
    envelope.sequence = rarely() ? random() : envelope.sequence + 1 + random() % 2;
    envelope.step = rarely() ? static_cast<int64_t>(random()) / 2 : envelope.step + 1;
    if (rarely()) envelope.producer = Producer(Cat("p", random() % 3), random() % 2);
    envelope.late_time = rarely();
    envelope.late_step = rarely();
    items.push_back({topic, Event{envelope, Sample(n, random() % 8)}});
  }
  items.push_back({0, End{}});
  items.push_back({1, End{absl::UnavailableError("it died")}});
  items.push_back({2, End{}});
  return items;
}

Streams StreamsOf(const std::vector<RecordedItem>& items) {
  Streams streams;
  for (const auto& [topic, item] : items) streams[kNames[topic]].push_back(Describe(item));
  return streams;
}

TEST(Recording, EveryItemSurvivesWhateverTheChunks) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    const std::vector<RecordedItem> items = RandomItems(seed, 120);
    const TempPath path;
    Keep(path, items, {.compress = seed % 2 == 0, .chunk_bytes = size_t{1} << (seed % 16)});
    const Reading reading = Must(ReadAll(path.str()));
    ASSERT_EQ(reading.streams, StreamsOf(items)) << seed;
    ASSERT_EQ(reading.warnings, "");
    EXPECT_THAT(Must(ReadAll(path.str(), {.topics = {"/b"}})).streams,
                ElementsAre(testing::Pair("b", StreamsOf(items)["b"])));
  }
}

struct Checkpoint {
  uint64_t chunk_end;
  size_t items;  // That the chunks up to there hold.
};

// Records `items` in chunks of five.
std::vector<Checkpoint> RecordInFives(const TempPath& path, const std::vector<RecordedItem>& items,
                                      bool compress) {
  RecordingWriter writer = Begin(path, {.compress = compress});
  std::vector<Checkpoint> checkpoints;
  for (size_t i = 0; i < items.size(); ++i) {
    EXPECT_OK(writer.Write(kNames[items[i].topic], items[i].item));
    if (items[i].item.progress() != nullptr || (i % 5 != 4 && i + 1 < items.size())) continue;
    EXPECT_OK(writer.Flush());
    checkpoints.push_back({0, i + 1});
  }
  EXPECT_OK(writer.Close());
  const std::string content = ContentOf(path.str());
  auto next = checkpoints.begin();
  for (Fields rest(std::string_view(content).substr(kMagic.size())); next != checkpoints.end();) {
    const auto op = rest.Get<Op>();
    rest.Raw(rest.Get<uint64_t>());
    if (op == Op::kChunk) (next++)->chunk_end = content.size() - rest.rest().size();
  }
  return checkpoints;
}

TEST(Recording, CutAtAnyByteItGivesItsWholeChunksAndSaysSo) {
  const std::vector<RecordedItem> items = RandomItems(/*seed=*/3, 14);
  const TempPath whole;
  const std::vector<Checkpoint> checkpoints = RecordInFives(whole, items, /*compress=*/true);
  ASSERT_GE(checkpoints.size(), 3);
  const TempPath cut(ContentOf(whole.str()));
  for (size_t size = std::filesystem::file_size(cut.str()); size-- > 0;) {
    SCOPED_TRACE(size);
    std::filesystem::resize_file(cut.str(), size);
    const absl::StatusOr<Reading> reading = ReadAll(cut.str());
    if (size < kMagic.size()) {
      ASSERT_TRUE(FailsWith(reading, StatusCode::kInvalidArgument, "cut short"));
      continue;
    }
    ASSERT_OK(reading);
    ASSERT_TRUE(reading->damaged);
    ASSERT_THAT(reading->warnings, HasSubstr("cut short"));
    size_t kept = 0;
    for (const Checkpoint& checkpoint : checkpoints) {
      if (checkpoint.chunk_end <= size) kept = checkpoint.items;
    }
    Streams expected = StreamsOf({items.begin(), items.begin() + kept});
    ASSERT_TRUE(kept == 0 || reading->streams.size() == kNames.size());
    for (auto [name, got] : reading->streams) {
      if (expected[name].empty() || !expected[name].back().starts_with("end")) {
        ASSERT_GE(got.size(), 2);
        ASSERT_EQ(got.back(), kEndedWell);
        ASSERT_THAT(got[got.size() - 2], testing::ContainsRegex("^gap: .*cut short"));
        got.resize(got.size() - 2);
      }
      ASSERT_EQ(got, expected[name]);
    }
  }
}

TEST(Recording, NoChangedByteAltersOrLosesAnItemWithoutAGap) {
  for (const bool compress : {true, false}) {
    const std::vector<RecordedItem> items = RandomItems(/*seed=*/5, 8);
    const Streams written = StreamsOf(items);
    const TempPath path;
    RecordInFives(path, items, compress);
    const std::string content = ContentOf(path.str());
    std::mt19937 random(compress);
    for (size_t at = compress; at < content.size(); at += 2) {
      SCOPED_TRACE(at);
      std::string changed = content;
      changed[at] = static_cast<char>(changed[at] ^ (1 << random() % 8));
      path.Set(changed);
      const absl::StatusOr<Reading> reading = ReadAll(path.str());
      if (!reading.ok()) continue;
      ASSERT_EQ(reading->streams.size(), written.size());
      for (const auto& [name, got] : reading->streams) {
        if (got == written.at(name)) continue;
        ASSERT_TRUE(reading->damaged);
        ASSERT_THAT(got, testing::Contains(testing::ContainsRegex("^gap: .*file.mcap")));
        if (reading->warnings.find("rewrote") != std::string::npos) continue;
        for (const std::string& item : got) {
          if (item.starts_with("{")) {
            ASSERT_THAT(written.at(name), testing::Contains(item));
          }
        }
      }
    }
  }
}

TEST(Recording, TheIndexLeadsPastARecordWhoseHeadIsDamaged) {
  const TempPath path;
  std::vector<RecordedItem> items;
  for (int64_t n = 0; n < 15; ++n) items.push_back({0, SampleAt(n, n)});
  const std::vector<Checkpoint> checkpoints = RecordInFives(path, items, /*compress=*/true);
  const std::string content = ContentOf(path.str());
  const std::vector<std::string> written = StreamsOf(items)["a"];
  for (const char fill : {'\x00', '\xff'}) {
    // From the first chunk's message index into the second chunk.
    path.Set(std::string(content).replace(checkpoints[0].chunk_end, 120, 120, fill));
    const Reading reading = Must(ReadAll(path.str()));
    EXPECT_THAT(reading.warnings, HasSubstr("is damaged; reading goes on"));
    const std::vector<std::string>& got = reading.streams.at("a");
    ASSERT_GE(got.size(), 12);
    EXPECT_TRUE(std::equal(written.begin(), written.begin() + 5, got.begin()));
    EXPECT_THAT(got[5], testing::StartsWith("gap"));
    EXPECT_TRUE(std::equal(written.begin() + 10, written.end(), got.end() - 6));
  }
}

// What of one topic belongs to the range [since, until), apart from its progress.
std::vector<std::string> Within(const std::vector<RecordedItem>& items, size_t topic, int64_t since,
                                int64_t until) {
  std::vector<std::string> kept;
  int64_t before = Progress::kNone;
  bool is_gap_held = false;
  for (const auto& [of, item] : items) {
    if (of != topic || item.progress() != nullptr) continue;
    if (const Event* event = item.event()) before = event->envelope.time_ns;
    if (item.gap() != nullptr && before < since) {
      is_gap_held = true;
      continue;
    }
    if (std::exchange(is_gap_held, false) && (before >= since || item.end() != nullptr)) {
      kept.emplace_back("gap");
    }
    if (item.end() != nullptr) {
      kept.push_back(before < until ? Describe(item) : std::string(kEndedWell));
    } else if (before >= since && before < until) {
      kept.push_back(item.gap() != nullptr ? "gap" : Describe(item));
    }
  }
  return kept;
}

TEST(Recording, ATimeRangeHasItsEventsAndTheGapsThatTouchIt) {
  std::mt19937 random(1);
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const std::vector<RecordedItem> items = RandomItems(seed, 150);
    const TempPath path;
    Keep(path, items, {.chunk_bytes = 300});
    for (int round = 0; round < 12; ++round) {
      const int64_t since = static_cast<int64_t>(random() % 900) - 300;
      const int64_t until = since + 1 + static_cast<int64_t>(random() % 300);
      const Reading reading = Must(ReadAll(path.str(), {.since_ns = since, .until_ns = until}));
      const bool has_events = std::ranges::any_of(
          reading.items, [](const RecordedItem& one) { return one.item.event() != nullptr; });
      ASSERT_FALSE(reading.damaged);
      ASSERT_EQ(reading.warnings.empty(), has_events) << reading.warnings;
      for (size_t topic = 0; topic < kNames.size(); ++topic) {
        std::vector<std::string> got;
        for (const std::string& item : reading.streams.at(kNames[topic])) {
          if (!item.starts_with("progress")) got.push_back(item.starts_with("gap") ? "gap" : item);
        }
        ASSERT_EQ(got, Within(items, topic, since, until)) << seed << " " << since << " " << until;
      }
    }
  }
}

TEST(Recording, ATimeRangeReadsLittleOfTheFile) {
  const TempPath path;
  RecordingWriter writer = Begin(path, {.compress = false, .chunk_bytes = 64 << 10}, 1);
  const Record large = Sample(0, 8 << 10);
  for (int n = 0; n < 1000; ++n) ASSERT_OK(writer.Write("a", Event{{.time_ns = n}, large}));
  ASSERT_OK(writer.Close());
  int blocks = 0;
  RecordingReaderOptions options = {.on_read = [&](auto...) { return ++blocks > 0; }};
  EXPECT_EQ(Must(ReadAll(path.str(), options)).items.size(), 1001);
  const int all_blocks = std::exchange(blocks, 0);
  options.since_ns = 500;
  options.until_ns = 503;
  EXPECT_EQ(Must(ReadAll(path.str(), options)).items.size(), 4);
  EXPECT_LT(blocks * 10, all_blocks);
}

std::vector<std::string> Order(RecordingReader& reader) {
  std::vector<std::string> order;
  while (const std::optional<RecordedItem> next = Must(reader.Next())) {
    if (const Event* event = next->item.event()) {
      order.push_back(Cat(kNames[next->topic], event->envelope.time_ns));
    }
  }
  return order;
}

TEST(Recording, TopicsAreMergedByTimeAndEachKeepsItsOrder) {
  const TempPath path;
  Keep(path, {{1, SampleAt(2, 0)},
              {1, SampleAt(5, 1)},
              {1, SampleAt(4, 2)},
              {0, SampleAt(1, 0)},
              {0, SampleAt(2, 1)},
              {0, SampleAt(6, 2)}});
  RecordingReader reader = Must(RecordingReader::Open(path.str()));
  EXPECT_THAT(Order(reader), ElementsAre("a1", "a2", "b2", "b5", "b4", "a6"));
  reader = Must(RecordingReader::Open(path.str(), {.topics = {"b", "a"}}));
  // Order names them by their places, so here each has the other's name.
  EXPECT_THAT(Order(reader), ElementsAre("b1", "a2", "b2", "a5", "a4", "b6"));
}

TEST(Recording, ASilentTopicHoldsBackOnlySoMuch) {
  const TempPath path;
  RecordingWriter writer = Begin(path, {}, 2);
  const Record large = Sample(0, 1 << 20);
  for (int n = 0; n < 80; ++n) ASSERT_OK(writer.Write("a", Event{SampleAt(n, n).envelope, large}));
  ASSERT_OK(writer.Write("b", SampleAt(0, 0)));
  ASSERT_OK(writer.Close());
  RecordingReader reader = Must(RecordingReader::Open(path.str()));
  const std::vector<std::string> order = Order(reader);
  EXPECT_EQ(std::ranges::find(order, "b0") - order.begin(), 80 - 63);
}

TEST(Recording, ASlowStreamIsWrittenInTimeAndAPipeIsReadAsItComes) {
  const TempPath path;
  ASSERT_EQ(mkfifo(path.str().c_str(), 0600), 0);
  std::optional<RecordingWriter> writer;
  std::thread writing([&] {
    writer = Must(RecordingWriter::Create(path.str(), {.flush_period = absl::Milliseconds(1)}));
    EXPECT_OK(writer->AddTopic({"a", SampleSchema()}));
    EXPECT_OK(writer->AddTopic({"b", SampleSchema()}));
    EXPECT_OK(writer->Write("b", SampleAt(0, 0)));
  });
  RecordingReader reader = Must(RecordingReader::Open(path.str()));
  writing.join();
  for (int n = 0; n < 3; ++n) {
    EXPECT_EQ(Describe(Must(reader.Next())->item), Describe(SampleAt(n, n)));
    ASSERT_OK(writer->Write("b", SampleAt(n + 1, n + 1)));
  }
  ASSERT_OK(writer->AddTopic({"c", SampleSchema()}));
  ASSERT_OK(writer->Close());
  writer.reset();
  EXPECT_THAT(Order(reader), ElementsAre("b3"));
  EXPECT_TRUE(reader.damaged()) << "the last topic came too late to be read";
}

TEST(Recording, AnIdleStreamAddsNothing) {
  const TempPath path;
  RecordingWriter writer = Begin(path);
  const uintmax_t size = std::filesystem::file_size(path.str());
  for (int n = 0; n < 3; ++n) ASSERT_OK(writer.Write("a", Progress{n, n}));
  ASSERT_OK(writer.Flush());
  EXPECT_EQ(std::filesystem::file_size(path.str()), size);
  ASSERT_OK(writer.Close());
  EXPECT_THAT(Must(ReadAll(path.str())).streams["a"], ElementsAre("progress 2 2", kEndedWell));
}

TEST(Recording, AWriterThatIsNotClosedLeavesOneThatIsCutShort) {
  const TempPath path;
  ASSERT_OK(Begin(path).Write("a", SampleAt(1, 1)));
  EXPECT_THAT(Must(ReadAll(path.str())).streams["a"],
              ElementsAre(Describe(SampleAt(1, 1)), HasSubstr("cut short"), kEndedWell));
}

TEST(Recording, AFileIsReplacedOnlyOnRequest) {
  const TempPath path("precious");
  EXPECT_TRUE(FailsWith(RecordingWriter::Create(path.str()), StatusCode::kAlreadyExists));
  EXPECT_EQ(ContentOf(path.str()), "precious");
  Keep(path, {}, {.overwrite = true});
  EXPECT_EQ(Must(ReadAll(path.str())).streams.size(), kNames.size());
}

TEST(Recording, MisuseIsRefused) {
  const TempPath path;
  RecordingWriter writer = Begin(path);
  EXPECT_TRUE(FailsWith(writer.AddTopic({"/a", SampleSchema()}), StatusCode::kAlreadyExists));
  EXPECT_TRUE(FailsWith(writer.AddTopic({"\x1b", SampleSchema()}), StatusCode::kInvalidArgument));
  EXPECT_TRUE(FailsWith(writer.AddTopic({"d"}), StatusCode::kInvalidArgument, "schema"));
  ASSERT_OK(writer.AddTopic({"d", Must(Schema::FromText("table T { n: string; }"))}));
  EXPECT_FALSE(writer.Write("d", SampleAt(0, 0)).ok());
  EXPECT_TRUE(FailsWith(writer.Write("e", End{}), StatusCode::kNotFound));
  ASSERT_OK(writer.Write("a", End{}));
  EXPECT_TRUE(FailsWith(writer.Write("a", SampleAt(0, 0)), StatusCode::kFailedPrecondition));
  ASSERT_OK(writer.Close());
  EXPECT_TRUE(FailsWith(writer.Write("b", End{}), StatusCode::kFailedPrecondition, "closed"));
  EXPECT_TRUE(
      FailsWith(ReadAll(path.str(), {.topics = {"aa"}}), StatusCode::kNotFound, "'a', 'b'"));
  EXPECT_TRUE(
      FailsWith(ReadAll(path.str(), {.since_ns = 1, .until_ns = 1}), StatusCode::kInvalidArgument));
}

TEST(Recording, AChunkOverTheLimitIsAGapThatNamesIt) {
  const TempPath path;
  Keep(path, {{0, SampleAt(0, 0)}, {0, Event{{}, Sample(1, 1 << 20)}}, {0, SampleAt(2, 2)}});
  EXPECT_THAT(Must(ReadAll(path.str(), {.max_chunk_bytes = 10'000})).streams["a"],
              ElementsAre(Describe(SampleAt(0, 0)), HasSubstr("max_chunk_bytes"),
                          Describe(SampleAt(2, 2)), kEndedWell));
}

TEST(Recording, ALaterVersionIsRefused) {
  const TempPath path;
  Keep(path, {});
  std::string content = ContentOf(path.str());
  content[content.find("dquob\1") + 5] = 2;
  path.Set(content);
  EXPECT_TRUE(FailsWith(ReadAll(path.str()), StatusCode::kUnimplemented, "a later dquob"));
}

TEST(Recording, AnIndexThatOutgrowsMemoryComesBackWhole) {
  Spool spool(/*memory_bytes=*/10);
  std::string all;
  for (int n = 0; n < 100; ++n) {
    spool.Append(Cat(n, ","));
    all += Cat(n, ",");
  }
  const TempPath path;
  ASSERT_OK(spool.CopyTo(*Must(OutputFile::Create(path.str(), /*overwrite=*/false))));
  EXPECT_EQ(ContentOf(path.str()), all);
}

// Never write this file or its listing again: they stand for what users have stored.
TEST(Recording, VersionOneStillOpens) {
  const std::string path = "tests/mcap/data/version-1.mcap";
  const Reading reading = Must(ReadAll(path));
  const std::vector<Topic> topics = Must(RecordingReader::Open(path)).topics();
  std::string listing;
  for (size_t at = 0; at < topics.size(); ++at) {
    listing += Cat("topic ", topics[at].name, " of ", topics[at].schema.name(), ", time '",
                   topics[at].time_field, "', step '", topics[at].step_field, "'\n");
    for (const auto& [topic, item] : reading.items) {
      if (topic == at) listing += Cat("  ", Describe(item), "\n");
    }
  }
  EXPECT_EQ(listing, ContentOf("tests/mcap/data/version-1.txt"));
  EXPECT_EQ(reading.warnings, "");
}

}  // namespace
}  // namespace dquob::mcap
