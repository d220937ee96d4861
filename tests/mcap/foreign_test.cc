// Recordings that other programs write.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <lz4frame.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "store/mcap/scanner.h"
#include "store/mcap/summary.h"
#include "tests/mcap/support.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob::mcap {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kSharedFiles = "../shared/data/mcap";

std::string SchemaRecord(uint16_t id, const Schema& schema = SampleSchema()) {
  std::string out;
  RecordOut(out, Op::kSchema)
      .Put(id)
      .String("any")
      .String(kFlatBuffers)
      .String(AsText(schema.binary()));
  return out;
}

std::string ChannelRecord(uint16_t id, uint16_t schema, std::string_view topic,
                          std::string_view encoding = kFlatBuffers) {
  std::string out;
  RecordOut(out, Op::kChannel).Put(id).Put(schema).String(topic).String(encoding).String("");
  return out;
}

std::string MessageRecord(uint16_t channel, uint64_t time, std::string_view data = {}) {
  const Record sample = Sample(static_cast<int64_t>(time));
  std::string out;
  RecordOut(out, Op::kMessage)
      .Put(channel)
      .Put<uint32_t>(0)
      .Put(time)
      .Put(time)
      .Raw(data.empty() ? AsText(sample.bytes()) : data);
  return out;
}

std::string ChunkRecord(std::string_view compression, std::string_view packed, uint64_t size) {
  std::string out;
  RecordOut(out, Op::kChunk)
      .Raw(std::string(16, 0))
      .Put(size)
      .Put<uint32_t>(0)
      .String(compression)
      .Put<uint64_t>(packed.size())
      .Raw(packed);
  return out;
}

std::string Lz4(std::string_view plain) {
  std::string packed(LZ4F_compressFrameBound(plain.size(), nullptr), 0);
  packed.resize(
      LZ4F_compressFrame(packed.data(), packed.size(), plain.data(), plain.size(), nullptr));
  return packed;
}

// With neither a summary nor checksums.
std::string FileOf(std::string_view data) {
  std::string out(kMagic);
  RecordOut(out, Op::kHeader).String("").String("");
  out += data;
  RecordOut(out, Op::kFooter).Raw(std::string(20, 0));
  return Cat(out, kMagic);
}

std::vector<std::string> Spelt(const Reading& reading) {
  std::vector<std::string> items;
  for (const auto& [topic, item] : reading.items) {
    if (item.progress() == nullptr) items.push_back(item.gap() ? "gap" : Spell(item));
  }
  return items;
}

TEST(ForeignRecording, ProgressAllowsForJustTheDisorderThatThereIs) {
  std::mt19937 random(1);
  std::string data =
      SchemaRecord(1) + ChannelRecord(1, 1, "/busy") + ChannelRecord(2, 1, "/silent");
  for (uint64_t n = 0; n < 1000; ++n) data += MessageRecord(1, n + random() % 50);
  const TempPath path(FileOf(data));
  int64_t progress[2] = {Progress::kNone, Progress::kNone};
  uint64_t events = 0;
  for (const auto& [topic, item] : Must(ReadAll(path.str())).items) {
    if (item.progress() != nullptr) progress[topic] = item.progress()->time_ns;
    if (const Event* event = item.event()) {
      ASSERT_GE(event->envelope.time_ns, progress[topic]);
      ASSERT_EQ(event->envelope.sequence, events++);
    }
  }
  EXPECT_EQ(events, 1000);
  EXPECT_GT(progress[0], 850);
  EXPECT_GT(progress[1], 850);
  const Reading strict = Must(ReadAll(path.str(), {.lateness = absl::ZeroDuration()}));
  EXPECT_THAT(strict.streams.at("busy"), testing::Contains(HasSubstr(" late")));
}

TEST(ForeignRecording, ItIsReadAheadOnlyToMeasureItsDisorder) {
  for (const std::string_view encoding : {kFlatBuffers, std::string_view("cdr")}) {
    const std::string declared = SchemaRecord(1) + ChannelRecord(1, 1, "a", encoding);
    const std::string data = declared + MessageRecord(1, 1, std::string(4 << 20, 'x'));
    std::string content = FileOf(data);
    content.resize(content.size() - kFooterBytes - kMagic.size());
    RecordOut(content, Op::kDataEnd).Put<uint32_t>(0);
    const uint64_t summary_start = content.size();
    content += declared;
    RecordOut(content, Op::kStatistics)
        .Raw(std::string(10, 0))
        .Put<uint32_t>(1)
        .Raw(std::string(32, 0));
    RecordOut(content, Op::kFooter).Put(summary_start).Raw(std::string(12, 0));
    const TempPath path(Cat(content, kMagic));
    const auto reads_ahead = [&](std::optional<absl::Duration> lateness) {
      bool read = false;
      const auto note = [&](uint64_t done, std::optional<uint64_t> /*total*/) {
        read |= done > (1 << 20) && done < (4 << 20);
        return true;
      };
      EXPECT_OK(RecordingReader::Open(path.str(), {.lateness = lateness, .on_read = note}));
      return read;
    };
    EXPECT_EQ(reads_ahead(std::nullopt), encoding == kFlatBuffers);
    EXPECT_FALSE(reads_ahead(absl::ZeroDuration()));
  }
}

TEST(ForeignRecording, ATopicThatCannotBeReadDoesNotStopTheOthers) {
  const Schema other = Must(Schema::FromText("table T { s: string; }"));
  const TempPath path(FileOf(SchemaRecord(1) + SchemaRecord(2, other) +
                             ChannelRecord(1, 0, "log", "json") + ChannelRecord(2, 1, "s") +
                             ChannelRecord(3, 1, "/s") + ChannelRecord(4, 2, "s") +
                             ChannelRecord(5, 0, "bare") + MessageRecord(1, 1, "{}") +
                             MessageRecord(2, 2) + MessageRecord(3, 3)));
  const std::vector<Topic> topics = Must(RecordingReader::Open(path.str())).topics();
  ASSERT_EQ(topics.size(), 4);
  EXPECT_TRUE(FailsWith(topics[0].problem, StatusCode::kUnimplemented, "'log' cannot be read"));
  EXPECT_EQ(topics[2].name, "s#4");
  EXPECT_TRUE(FailsWith(topics[3].problem, StatusCode::kInvalidArgument, "no schema"));
  const Reading reading = Must(ReadAll(path.str(), {.topics = {"s"}}));
  EXPECT_THAT(Spelt(reading), ElementsAre("2", "3", "end"));
  EXPECT_FALSE(reading.damaged);
  EXPECT_TRUE(
      FailsWith(ReadAll(path.str(), {.topics = {"log"}}), StatusCode::kUnimplemented, "json"));
}

TEST(ForeignRecording, EachFaultIsAGapAndReadingGoesOn) {
  const std::string inner = MessageRecord(1, 2);
  const std::string packed = Lz4(inner);
  const std::pair<std::string, std::string_view> faults[] = {
      {MessageRecord(1, 2, "not a FlatBuffer"), "is not valid"},
      {MessageRecord(9, 2), "no known channel"},
      {ChannelRecord(2, 9, "t"), "schema is missing"},
      {ChunkRecord("brotli", inner, inner.size()), "'brotli'"},
      {ChunkRecord("zstd", inner, inner.size()), "does not decompress"},
      {ChunkRecord("lz4", packed.substr(0, packed.size() - 6), inner.size()), "stops short"},
      {ChunkRecord("lz4", packed, inner.size() - 9), "size that it states"},
      {ChunkRecord("lz4", packed, 1 << 30), "size that it states"},
      {ChunkRecord("lz4", packed, UINT64_MAX), "over the limit"},
      {ChunkRecord("", inner.substr(0, 20), 20), "malformed record"},
  };
  const std::string last = MessageRecord(1, 3);
  for (const auto& [fault, said] : faults) {
    const TempPath path(FileOf(SchemaRecord(1) + ChannelRecord(1, 1, "s") + MessageRecord(1, 1) +
                               fault + ChunkRecord("lz4", Lz4(last), last.size())));
    const Reading reading = Must(ReadAll(path.str()));
    EXPECT_THAT(Spelt(reading), ElementsAre("1", "gap", "3", "end")) << said;
    EXPECT_THAT(reading.warnings, HasSubstr(std::string(said)));
  }
}

TEST(ForeignRecording, AnotherProgramsPrivateRecordsAreSkipped) {
  std::string data = SchemaRecord(1) + ChannelRecord(1, 1, "s");
  RecordOut(data, Op::kEnd).Put<uint16_t>(1).Raw(std::string(20, 0));
  const TempPath path(FileOf(data + MessageRecord(1, 1)));
  EXPECT_THAT(Spelt(Must(ReadAll(path.str()))), ElementsAre("1", "end"));
}

TEST(ForeignRecording, ASecondOneAfterTheFirstIsNotPassedOverInSilence) {
  const TempPath path(FileOf("") + FileOf(""));
  EXPECT_THAT(Must(ReadAll(path.str())).warnings, HasSubstr("was not read"));
}

// A message as the format's conformance suite lists it, without spaces.
std::string AsListed(std::string_view body) {
  Fields fields(body);
  const auto channel = fields.Get<uint16_t>();
  const auto sequence = fields.Get<uint32_t>();
  const auto log_time = fields.Get<uint64_t>();
  const auto publish_time = fields.Get<uint64_t>();
  std::string data;
  for (const uint8_t byte : AsBytes(fields.rest()))
    data += Cat(data.empty() ? "\"" : ",\"", +byte, "\"");
  return Cat(R"(,"fields":[["channel_id",")", channel, R"("],["data",[)", data,
             R"(]],["log_time",")", log_time, R"("],["publish_time",")", publish_time,
             R"("],["sequence",")", sequence, R"("]]})");
}

std::vector<std::string> MessagesOf(const std::string& path) {
  const std::unique_ptr<Source> source = Must(Source::Open(path, nullptr));
  Scanner scanner(*source, 1 << 20);
  EXPECT_OK(scanner.Start());
  std::vector<std::string> messages;
  for (Finding finding; (finding = Must(scanner.Next())).kind < Finding::Kind::kDamage;) {
    if (finding.op == Op::kMessage) messages.push_back(AsListed(finding.text));
  }
  return messages;
}

TEST(ForeignRecording, TheFormatsConformanceFilesHoldWhatTheirListingsSay) {
  if (!std::filesystem::exists(kSharedFiles)) GTEST_SKIP() << kSharedFiles << " is absent";
  int files = 0;
  for (std::filesystem::path listing_path : std::filesystem::directory_iterator(kSharedFiles)) {
    if (listing_path.extension() != ".json") continue;
    SCOPED_TRACE(listing_path);
    ++files;
    std::string listing = ContentOf(listing_path);
    std::erase_if(listing, absl::ascii_isspace);
    const std::string path = listing_path.replace_extension(".mcap");
    const std::vector<std::string> listed = absl::StrSplit(listing, R"({"type":"Message")");
    const std::vector<std::string> messages = MessagesOf(path);
    ASSERT_EQ(messages.size() + 1, listed.size());
    for (size_t i = 0; i < messages.size(); ++i) {
      EXPECT_THAT(listed[i + 1], testing::StartsWith(messages[i]));
    }

    EXPECT_EQ(Must(ReadAll(path)).warnings, "");
    const std::vector<Topic> topics = Must(RecordingReader::Open(path)).topics();
    ASSERT_EQ(topics.size(), messages.empty() ? 0 : 1);
    for (const Topic& topic : topics) {
      EXPECT_THAT(listing, HasSubstr(Cat(R"(["topic",")", topic.name, "\"]")));
      EXPECT_TRUE(FailsWith(topic.problem, StatusCode::kUnimplemented, "encoded as"));
    }
    const std::optional<Summary> summary =
        ReadSummary(*Must(Source::Open(path, nullptr)), {.since_ns = 100});
    ASSERT_EQ(summary.has_value(), path.find("-rch") != std::string::npos);
    EXPECT_EQ(summary ? summary->skips.size() : 0, summary ? 1 : 0);
  }
  EXPECT_GT(files, 0);
}

TEST(ForeignRecording, ARosRecordingIsUnpackedAndExplained) {
  const std::string path = Cat(kSharedFiles, "/ros2-talker-zstd.mcap");
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is absent";
  EXPECT_EQ(MessagesOf(path).size(), 20);
  EXPECT_EQ(Must(ReadAll(path)).warnings, "");
  EXPECT_TRUE(FailsWith(ReadAll(path, {.topics = {"topic"}}), StatusCode::kUnimplemented,
                        "'cdr' ('std_msgs/msg/String' in 'ros2msg')"));
}

}  // namespace
}  // namespace dquob::mcap
