#ifndef DQUOB_QUOBLET_CATALOG_LEAST_PROGRESS_H_
#define DQUOB_QUOBLET_CATALOG_LEAST_PROGRESS_H_

#include <cstdint>
#include <map>
#include <set>

#include "dquob/item.h"

namespace dquob {

// The least progress among the members of one channel. A change takes a logarithm of their number.
class LeastProgress {
 public:
  // Adds the member if it is new.
  void Set(uint64_t member, Progress progress) {
    Erase(member);
    members_[member] = progress;
    times_.insert(progress.time_ns);
    steps_.insert(progress.step);
  }

  // False if there was no such member.
  bool Erase(uint64_t member) {
    const auto known = members_.extract(member);
    if (!known) return false;
    times_.erase(times_.find(known.mapped().time_ns));
    steps_.erase(steps_.find(known.mapped().step));
    return true;
  }

  bool empty() const { return members_.empty(); }
  bool Has(uint64_t member) const { return members_.contains(member); }
  Progress Of(uint64_t member) const { return members_.at(member); }
  // No progress if there is no member.
  Progress least() const {
    return empty() ? Progress() : Progress{*times_.begin(), *steps_.begin()};
  }

 private:
  std::map<uint64_t, Progress> members_;
  std::multiset<int64_t> times_;
  std::multiset<int64_t> steps_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_LEAST_PROGRESS_H_
