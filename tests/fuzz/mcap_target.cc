// An MCAP file. The first byte says how to read it.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "dquob/recording.h"
#include "store/mcap/records.h"
#include "tests/fuzz/read.h"
#include "tests/fuzz/support.h"
#include "tests/fuzz/target.h"

namespace dquob::fuzz {
namespace {

enum McapFlag : uint8_t { kThroughPipe = 1, kWithRange = 2 };

constexpr int64_t kRangeSince = 1;
constexpr int64_t kRangeUntil = 2'000'000'000;
// Each fault is a gap in every topic, so a small file can give very many.
constexpr int kMaxItems = 5000;

void FuzzMcap(std::string_view input) {
  if (input.empty()) return;
  const MemoryFile file(input.substr(1), input[0] & kThroughPipe ? MemoryFile::Kind::kPipe
                                                                 : MemoryFile::Kind::kRegular);
  bool was_warned = false;
  RecordingReaderOptions options = {.max_chunk_bytes = 1 << 20,
                                    .on_warning = [&](std::string_view) { was_warned = true; }};
  if (input[0] & kWithRange) {
    options.since_ns = kRangeSince;
    options.until_ns = kRangeUntil;
  }
  absl::StatusOr<RecordingReader> reader = RecordingReader::Open(file.path(), options);
  if (!reader.ok()) return;
  std::vector<bool> is_open;
  for (const Topic& topic : reader->topics()) is_open.push_back(topic.problem.ok());
  int count = 0;
  while (const std::optional<RecordedItem> next = Required(reader->Next())) {
    if (++count > kMaxItems) return;
    Require(is_open.at(next->topic), "only a readable topic gives items, and none after its end");
    is_open[next->topic] = next->item.end() == nullptr;
    const Event* event = next->item.event();
    if (event == nullptr) continue;
    RequireOk(reader->topics()[next->topic].schema.Verify(event->record.bytes()));
    const int64_t time_ns = event->envelope.time_ns;
    Require(!options.since_ns || (time_ns >= kRangeSince && time_ns < kRangeUntil),
            "an event is in the time range");
  }
  Require(std::ranges::count(is_open, true) == 0, "every topic ends");
  Require(was_warned || !reader->damaged(), "damage is reported");
}

// The records of a file whose chunks are not compressed, with neither chunks nor checksums, so that
// changes to them are not turned away at the door.
std::string Unchunked(std::string_view file, bool with_notes) {
  std::string out(mcap::kMagic);
  std::vector<mcap::Fields> stack = {mcap::Fields(file.substr(out.size()))};
  while (true) {
    if (stack.back().rest().empty()) stack.pop_back();
    const auto op = stack.back().Get<mcap::Op>();
    const std::string_view body = stack.back().Raw(stack.back().Get<uint64_t>());
    if (op == mcap::Op::kDataEnd) break;
    if (op == mcap::Op::kChunk) {
      stack.emplace_back(body.substr(40));
    } else if (with_notes || op < mcap::Op::kVersion) {
      mcap::RecordOut(out, op).Raw(body);
    }
  }
  mcap::RecordOut(out, mcap::Op::kDataEnd).Put<uint32_t>(0);
  mcap::RecordOut(out, mcap::Op::kFooter).Raw(std::string(20, 0));
  return Cat(out, mcap::kMagic);
}

std::string PlainRecording() {
  const MemoryFile file("", MemoryFile::Kind::kRegular);
  RecordingWriter writer = Required(RecordingWriter::Create(
      file.path(), {.overwrite = true, .compress = false, .chunk_bytes = 200}));
  RecordingReader reader = Required(RecordingReader::Open("tests/mcap/data/version-1.mcap"));
  for (const Topic& topic : reader.topics()) RequireOk(writer.AddTopic(topic));
  while (const std::optional<RecordedItem> next = Required(reader.Next())) {
    RequireOk(writer.Write(reader.topics()[next->topic].name, next->item));
  }
  RequireOk(writer.Close());
  return FileContent(file.path());
}

std::vector<std::string> McapSeeds() {
  const std::string plain = PlainRecording();
  std::string unchecked = plain;  // Its summary has no checksum.
  unchecked.replace(plain.size() - mcap::kMagic.size() - sizeof(uint32_t), sizeof(uint32_t),
                    sizeof(uint32_t), 0);
  std::vector<std::string> seeds;
  for (const std::string& file :
       {FileContent("tests/mcap/data/version-1.mcap"), FileContent("tests/fuzz/seeds/lz4.mcap"),
        unchecked, Unchunked(plain, true), Unchunked(plain, false)}) {
    for (const char flags : {0, 1, 2}) seeds.push_back(flags + file);
  }
  return seeds;
}

const Registration kMcapTarget("mcap", {FuzzMcap, McapSeeds});

}  // namespace
}  // namespace dquob::fuzz
