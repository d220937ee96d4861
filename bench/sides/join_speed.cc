// A keyed band join of two streams of small events, in one process.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/pairs.h"
#include "bench/harness/product.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"
#include "channels/filter.h"
#include "dquob/node.h"
#include "schemas/trusted_record.h"

namespace dquob::bench {
namespace {

constexpr int64_t kTickNs = 1000;  // Each input has one event a tick.
constexpr int64_t kCycle = 500;    // Ticks before the events repeat.

class Workload {
 public:
  explicit Workload(const Settings& settings) : band_(static_cast<int64_t>(settings["band"])) {
    if (band_ > 2 * kCycle) Fail(Cat("band is at most ", 2 * kCycle));
  }

  int64_t band_ns() const { return band_ * kTickNs; }

  // Times one `Join`, which is given the events by Push and gives its results' tally at Finish.
  template <typename Join>
  Numbers Time(const Settings& settings) const {
    Numbers figures;
    for (const double seconds : Phases(settings)) {
      Join join(band_ns());
      const double start = NowSeconds();
      int64_t ticks = 0;
      do {
        for (int64_t i = 0; i < kCycle; ++i, ++ticks) {
          join.Push(0, EventAt(0, i), ticks * kTickNs);
          join.Push(1, EventAt(1, i), ticks * kTickNs);
        }
      } while (ticks < kSettled || NowSeconds() < start + seconds);
      const Tally results = join.Finish();
      figures = Rates(2 * ticks, pool_.event_bytes(), NowSeconds() - start);
      figures["results"] = static_cast<double>(results.count);
      results.MustEqual(Due(ticks));
    }
    return figures;
  }

 private:
  // From here on, every cycle adds the same results.
  static constexpr int64_t kSettled = 2 * kCycle;

  const Buffer& EventAt(size_t input, int64_t tick) const { return pool_.events[2 * tick + input]; }

  Tally NestedLoops(int64_t ticks) const {
    flatbuffers::FlatBufferBuilder builder;
    Tally tally;
    for (int64_t i = 0; i < ticks; ++i) {
      const Block& a = BlockOf(EventAt(0, i % kCycle));
      for (int64_t j = std::max<int64_t>(0, i - band_); j < ticks && j <= i + band_; ++j) {
        const Block& b = BlockOf(EventAt(1, j % kCycle));
        if (a.ticket() == b.ticket()) AddPair(BuildPair(builder, a, b), tally);
      }
    }
    return tally;
  }

  Tally Due(int64_t ticks) const {
    const Tally settled = NestedLoops(kSettled);
    const Tally next = NestedLoops(kSettled + kCycle);
    const uint64_t cycles = (ticks - kSettled) / kCycle;
    return {settled.count + cycles * (next.count - settled.count),
            settled.checksum + cycles * (next.checksum - settled.checksum)};
  }

  const Pool pool_{kSmallBytes, 2 * kCycle};
  const int64_t band_;  // In ticks.
};

// Each input must be in order of time.
class NativeJoin {
 public:
  explicit NativeJoin(int64_t band_ns) : band_ns_(band_ns) {}

  void Push(size_t input, const Buffer& event, int64_t time_ns) {
    flatbuffers::Verifier verifier(event.bytes().data(), event.bytes().size());
    if (!VerifyBlockBuffer(verifier)) Fail("an event is malformed");
    const Block& block = BlockOf(event);
    const size_t other = 1 - input;
    Evict(other, time_ns - band_ns_);

    std::unique_ptr<Bucket>& bucket = buckets_[block.ticket()];
    if (bucket == nullptr) bucket = std::make_unique<Bucket>();
    for (const Row& row : (*bucket)[other]) {
      if (row.time_ns > time_ns + band_ns_) break;
      const Block& partner = BlockOf(row.event);
      AddPair(BuildPair(builder_, input == 0 ? block : partner, input == 0 ? partner : block),
              tally_);
    }
    (*bucket)[input].push_back({time_ns, event});
    oldest_first_[input].emplace_back(time_ns, &(*bucket)[input]);
  }

  Tally Finish() const { return tally_; }

 private:
  struct Row {
    int64_t time_ns;
    Buffer event;
  };
  using Rows = std::deque<Row>;
  using Bucket = std::array<Rows, 2>;  // By input.

  void Evict(size_t input, int64_t before_ns) {
    auto& order = oldest_first_[input];
    for (; !order.empty() && order.front().first < before_ns; order.pop_front()) {
      order.front().second->pop_front();
    }
  }

  const int64_t band_ns_;
  absl::flat_hash_map<int32_t, std::unique_ptr<Bucket>> buckets_;
  std::array<std::deque<std::pair<int64_t, Rows*>>, 2> oldest_first_;
  flatbuffers::FlatBufferBuilder builder_;
  Tally tally_;
};

std::string Sql(int64_t band_ns) {
  return Cat(kSelectPair, " FROM a, b WHERE a.ticket = b.ticket AND b._time BETWEEN a._time - ",
             band_ns, "ns AND a._time + ", band_ns, "ns");
}

// The compiled filter, with no channel, queue or scheduler around it.
class OperatorAlone final : private Emitter {
 public:
  explicit OperatorAlone(int64_t band_ns) : join_(CompileOverBlocks(Sql(band_ns))) {}

  void Push(size_t input, const Buffer& event, int64_t time_ns) {
    Must(schema_.Verify(event.bytes()));
    join_->Consume(input, Event{{.time_ns = time_ns}, TrustedRecord::Share(schema_, event)}, *this);
    if (time_ns % kProgressEveryNs == 0) join_->Consume(input, Progress{.time_ns = time_ns}, *this);
  }

  Tally Finish() const { return tally_; }

 private:
  // As often as a channel reports it.
  static constexpr int64_t kProgressEveryNs = 64 * kTickNs;

  void Emit(Item item) override {
    if (const Gap* gap = item.gap()) Fail(gap->ToString());
    if (const Event* event = item.event()) AddPair(*event->As<Pair>(), tally_);
  }
  void Switch(std::string_view /*rule*/, bool /*enabled*/) override {}

  const Schema schema_ = BlockSchema();
  std::unique_ptr<Filter> join_;
  Tally tally_;
};

// What the two sides that use the public API share.
class Query {
 public:
  Query(const NodeOptions& options, int64_t band_ns)
      : node_(Must(Node::Create(options))),
        inputs_{AdvertiseTimed(node_, "a"), AdvertiseTimed(node_, "b")},
        results_(Must(node_.Subscribe(Sql(band_ns)))) {}

  void Push(size_t input, const Buffer& event, int64_t time_ns) {
    Must(inputs_[input].Publish(event, {.time_ns = time_ns}));
  }
  void Close() {
    for (Publisher& input : inputs_) Must(input.Close());
  }
  void Read(absl::Duration timeout) { ReadPairs(results_, timeout, tally_); }
  const Tally& tally() const { return tally_; }

 private:
  Node node_;
  std::array<Publisher, 2> inputs_;
  Subscription results_;
  alignas(64) Tally tally_;  // Apart from what the publishing thread reads.
};

class WithWorkers : public Query {
 public:
  explicit WithWorkers(int64_t band_ns) : Query({}, band_ns) {}

  Tally Finish() {
    Close();
    reader_.join();
    return tally();
  }

 private:
  std::thread reader_{[this] { Read(absl::InfiniteDuration()); }};
};

class OnOneThread : public Query {
 public:
  explicit OnOneThread(int64_t band_ns) : Query({.workers = 0}, band_ns) {}

  void Push(size_t input, const Buffer& event, int64_t time_ns) {
    Query::Push(input, event, time_ns);
    if (++pushed_ % kEventsPerRead == 0) Read(absl::ZeroDuration());
  }

  Tally Finish() {
    Close();
    Read(absl::InfiniteDuration());
    return tally();
  }

 private:
  // Each read ends with a call that finds nothing, which should not count for much.
  static constexpr uint64_t kEventsPerRead = 64;

  uint64_t pushed_ = 0;
};

template <typename Join>
Numbers Run(const Settings& settings) {
  return Workload(settings).Time<Join>(settings);
}

const Registration kWithWorkers({"dquob_join",
                                 "Two channels joined on a key, within `band` microseconds",
                                 {{"band", 100}},
                                 Run<WithWorkers>});
const Registration kOnOneThread({"dquob_join_inline",
                                 "That join, on a node with no workers",
                                 {{"band", 100}},
                                 Run<OnOneThread>});
const Registration kOperatorAlone({"dquob_join_operator",
                                   "That join's compiled filter, called directly",
                                   {{"band", 100}},
                                   Run<OperatorAlone>});
const Registration kNative({"native_join",
                            "That join, by hand with a hash table of deques",
                            {{"band", 100}},
                            Run<NativeJoin>});

}  // namespace
}  // namespace dquob::bench
