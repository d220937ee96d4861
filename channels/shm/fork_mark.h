#ifndef DQUOB_CHANNELS_SHM_FORK_MARK_H_
#define DQUOB_CHANNELS_SHM_FORK_MARK_H_

#include <cstdint>
#include <functional>
#include <list>

namespace dquob {

// Tells whether the process has forked since this was made. A child sees shared pages change under
// it, so memory that was held across a fork must never be reused.
class ForkMark {
 public:
  ForkMark();

  bool has_forked() const;
  // A child must leave its parent's locks and rings alone.
  bool is_in_child() const;

 private:
  uint32_t forks_;
  uint32_t generation_;
};

// While it lives, `in_child` is called in each child of a fork, where no other thread runs.
class ForkHook {
 public:
  explicit ForkHook(std::function<void()> in_child);
  ForkHook(const ForkHook&) = delete;
  ForkHook& operator=(const ForkHook&) = delete;
  ~ForkHook();

 private:
  std::list<std::function<void()>>::iterator place_;
  const ForkMark mark_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_FORK_MARK_H_
