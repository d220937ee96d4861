#ifndef DQUOB_TESTS_FAULTS_SIMULATOR_PIPELINE_H_
#define DQUOB_TESTS_FAULTS_SIMULATOR_PIPELINE_H_

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "channels/session/pump.h"
#include "query/compiler.h"
#include "scheduler/task.h"
#include "tests/faults/simulator/link.h"
#include "tests/faults/simulator/workload.h"

namespace dquob::simulator {

// One run of two producers, a relay that joins them, and a subscriber:
//
//   Channel A -> Link -> Pump -> Channel -+
//                                         +-> Task -> Channel -> Task -> Channel -> Link -> Decoder
//   Channel B -> Link -> Pump -> Channel -+
class Pipeline {
 public:
  // Something that a thread or the network could do next. False if there was nothing to do.
  using Move = std::function<bool()>;

  Pipeline(Weather& weather, Network& network, Scheduler& scheduler);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  std::vector<Move> Moves();
  // The link from A, from B, or to the subscriber.
  Link& link(size_t index) { return *hops_[index].link; }
  // Ends that link's session at both ends.
  void Expire(size_t index);

  bool failed() const { return end_ && !end_->ok(); }
  // Whether the subscriber has its End and, unless that is an error, every sender has heard so.
  bool over() const;
  // Once it is over: what is wrong with what the subscriber got. Empty if nothing is.
  std::string Verdict() const;

 private:
  struct Hop {
    std::shared_ptr<Channel> from;
    std::shared_ptr<Link> link;
    std::shared_ptr<Tap> tap;
    bool drops = false;
    bool expired = false;
  };

  QueueLimits RandomLimits(Overflow overflow);
  void Connect(Hop& hop, Overflow overflow);
  void Install(CompiledRule& rule);
  bool Publish(size_t channel);
  bool Read();

  Weather& weather_;
  Network& network_;
  Scheduler& scheduler_;
  const Workload workload_;

  std::array<Hop, 3> hops_;
  std::array<size_t, 2> published_{};
  std::map<std::string, std::shared_ptr<Channel>> on_relay_;
  std::vector<std::shared_ptr<Pump>> pumps_;
  std::vector<std::shared_ptr<Task>> tasks_;
  std::unique_ptr<Decoder> decoder_;

  std::vector<Pair> rows_;
  Progress progress_;
  uint64_t gaps_ = 0;
  uint64_t lost_ = 0;
  std::optional<absl::Status> end_;
  std::string fault_;
};

}  // namespace dquob::simulator

#endif  // DQUOB_TESTS_FAULTS_SIMULATOR_PIPELINE_H_
