#ifndef DQUOB_QUERY_JOIN_SKEWS_H_
#define DQUOB_QUERY_JOIN_SKEWS_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <unordered_map>

#include "query/join/key.h"
#include "query/join/plan.h"
#include "query/join/workspace.h"

namespace dquob::join {

// Tells the gauges of a stage's two sides how far back their matches lie, whether or not the
// windows still hold them. A bound in time says where that is. Without one, it remembers when it
// last saw some of the keys and steps.
class SkewSampler {
 public:
  // Both outlive it.
  SkewSampler(const StagePlan& plan, Workspace& work);

  // These take the workspace's tuple, which has `key`.
  void OfLeft(const Key& key) {
    if (wanted_) Sample(left_, right_, key);
  }
  void OfRight(const Key& key) {
    if (wanted_) Sample(right_, left_, key);
  }

 private:
  // The latest timestamps of the last so many identities.
  class Trace {
   public:
    void Note(uint64_t identity, int64_t time_ns);
    std::optional<int64_t> Find(uint64_t identity) const;

   private:
    std::unordered_map<uint64_t, int64_t> times_;
    std::deque<uint64_t> oldest_first_;
  };
  struct Side {
    Clock clock;
    uint32_t phase = 0;
    std::unique_ptr<Trace> trace;
  };

  void Sample(Side& own, Side& other, const Key& key);
  void SampleByTrace(Side& own, Side& other, const Key& key);
  // How far after a left tuple, in time, the next sample takes its match to be.
  Wide NextOffset(uint32_t& phase) const;
  uint64_t IdentityOf(const Side& side, const Key& key) const;
  Window& WindowOf(const Side& side) const { return *work_.windows[side.clock.input]; }

  const StagePlan& plan_;
  Workspace& work_;
  Side left_;
  Side right_;
  const bool wanted_;  // Only an enforced size misses matches.
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_SKEWS_H_
