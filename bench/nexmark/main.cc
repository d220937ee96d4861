// Publishes generated files through one of Nexmark's queries, and prints its figures as JSON.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "bench/nexmark/tally.h"
#include "dquob/node.h"
#include "flatbuffers/flatbuffers.h"

namespace dquob::nexmark {
namespace {

// Each read of the results ends with a call that finds nothing, which should not count for much.
constexpr uint64_t kEventsPerRead = 1024;

// One of the generator's files, and the channel that it feeds.
class Input {
 public:
  static constexpr int64_t kEnded = std::numeric_limits<int64_t>::max();

  Input(const std::filesystem::path& path, Publisher channel)
      : file_(path, std::ios::binary), channel_(std::move(channel)) {}

  // Moves to the next event, or else closes the channel.
  absl::Status Advance() {
    if (!file_.is_open()) return absl::NotFoundError("an input cannot be opened");
    while (end_ - next_ < kPrefix || end_ - next_ - kPrefix < NextSize()) {
      // The file's records fill multiples of 8 bytes, so each buffer stays aligned.
      std::memmove(chunk_.data() + kPrefix, chunk_.data() + next_, end_ - next_);
      end_ -= next_ - kPrefix;
      next_ = kPrefix;
      file_.read(reinterpret_cast<char*>(chunk_.data() + end_),
                 static_cast<std::streamsize>(chunk_.size() - end_));
      end_ += file_.gcount();
      if (file_.gcount() > 0) continue;
      time_ns_ = kEnded;
      return end_ == next_ ? channel_.Close() : absl::DataLossError("a record is cut short");
    }
    event_ = {chunk_.data() + next_ + kPrefix, NextSize()};
    next_ += kPrefix + event_.size();
    time_ns_ = flatbuffers::GetRoot<flatbuffers::Table>(event_.data())->GetField<int64_t>(kTime, 0);
    return absl::OkStatus();
  }

  absl::Status Publish() { return channel_.Publish(event_); }
  int64_t time_ns() const { return time_ns_; }

 private:
  static constexpr size_t kPrefix = sizeof(uint32_t);
  static constexpr size_t kChunkBytes = size_t{256} << 10;
  static constexpr flatbuffers::voffset_t kTime = 4;  // The first field of every table.

  size_t NextSize() const { return flatbuffers::ReadScalar<uint32_t>(chunk_.data() + next_); }

  std::ifstream file_;
  Publisher channel_;
  std::vector<uint8_t> chunk_ = std::vector<uint8_t>(kChunkBytes);
  size_t next_ = kPrefix;
  size_t end_ = kPrefix;
  Bytes event_;
  int64_t time_ns_ = 0;
};

// A file `bid.bin` feeds the channel `bid`, whose table is `Bid`.
absl::StatusOr<Input> Open(Node& node, const std::string& schema_file,
                           const std::filesystem::path& path, Check check) {
  const std::string name = path.stem();
  std::string table = name;
  table[0] = absl::ascii_toupper(table[0]);
  DQUOB_ASSIGN_OR_RETURN(const Schema schema, Schema::FromFile(schema_file, {.root_type = table}));
  const ChannelOptions options{.allow_blocking = true,
                               .time = check == Check::kCounts ? "" : "time"};
  DQUOB_ASSIGN_OR_RETURN(Publisher channel, node.Advertise(name, schema, options));
  return Input(path, std::move(channel));
}

// Takes results until none comes within `timeout`, or they end. A Gap is an error.
absl::Status Read(Subscription& results, absl::Duration timeout, Tally& tally) {
  while (true) {
    const absl::StatusOr<Item> item = results.Next(timeout);
    if (!item.ok())
      return absl::IsDeadlineExceeded(item.status()) ? absl::OkStatus() : item.status();
    if (const Gap* gap = item->gap()) return absl::DataLossError(gap->ToString());
    if (const End* end = item->end()) return end->status;
    tally.Add(item->event()->record);
  }
}

// Publishes the inputs in order of time, and gives the number of their events.
absl::StatusOr<uint64_t> Stream(std::span<Input> inputs, Subscription& results, Tally& tally) {
  for (Input& input : inputs) DQUOB_RETURN_IF_ERROR(input.Advance());
  uint64_t events = 0;
  while (true) {
    Input& earliest = *std::ranges::min_element(inputs, {}, &Input::time_ns);
    if (earliest.time_ns() == Input::kEnded) break;
    DQUOB_RETURN_IF_ERROR(earliest.Publish());
    DQUOB_RETURN_IF_ERROR(earliest.Advance());
    if (++events % kEventsPerRead == 0) {
      DQUOB_RETURN_IF_ERROR(Read(results, absl::ZeroDuration(), tally));
    }
  }
  DQUOB_RETURN_IF_ERROR(Read(results, absl::InfiniteDuration(), tally));
  return events;
}

// Unlike getrusage's figure, it has nothing of the process that started this one.
uint64_t PeakBytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  uint64_t kibibytes = 0;
  while (status >> word && word != "VmHWM:") continue;
  status >> kibibytes;
  return kibibytes << 10;
}

absl::Status Run(std::span<const std::string> words) {
  if (words.size() < 5) {
    return Invalid("usage: dquob_nexmark SCHEMA QUERY rows|latest|counts default|WORKERS FILE...");
  }
  std::ifstream query_file(words[1]);
  const std::string query(std::istreambuf_iterator<char>(query_file), {});
  Check check = Check::kRows;
  if (words[2] == "latest") check = Check::kLatest;
  if (words[2] == "counts") check = Check::kCounts;
  NodeOptions options;
  if (size_t workers = 0; absl::SimpleAtoi(words[3], &workers)) options.workers = workers;

  DQUOB_ASSIGN_OR_RETURN(Node node, Node::Create(options));
  std::vector<Input> inputs;
  for (const std::string& path : words.subspan(4)) {
    DQUOB_ASSIGN_OR_RETURN(Input input, Open(node, words[0], path, check));
    inputs.push_back(std::move(input));
  }
  DQUOB_ASSIGN_OR_RETURN(Subscription results, node.Subscribe(query, {.text_name = words[1]}));
  Tally tally(results.schema(), check);

  const std::clock_t start = std::clock();  // It counts every thread, and the kernel's part too.
  DQUOB_ASSIGN_OR_RETURN(const uint64_t events, Stream(inputs, results, tally));
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::cout << Cat(R"({"events": )", events, R"(, "processor_s": )", seconds, R"(, "results": )",
                   tally.results(), R"(, "checksum": )", tally.checksum(), R"(, "peak_bytes": )",
                   PeakBytes(), "}\n");
  return absl::OkStatus();
}

}  // namespace
}  // namespace dquob::nexmark

int main(int argc, char** argv) {
  const absl::Status status = dquob::nexmark::Run(std::vector<std::string>(argv + 1, argv + argc));
  if (!status.ok()) std::cerr << "dquob_nexmark: " << status << '\n';
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
