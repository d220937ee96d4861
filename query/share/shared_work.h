#ifndef DQUOB_QUERY_SHARE_SHARED_WORK_H_
#define DQUOB_QUERY_SHARE_SHARED_WORK_H_

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "base/sync.h"
#include "channels/filter.h"
#include "dquob/extension.h"

namespace dquob {

class Memo;

// Lets the rules of one node do identical work on an event only once. Work is identical if it has
// the same signature. Thread-safe, and always owned by a shared_ptr.
class SharedWork : public std::enable_shared_from_this<SharedWork> {
 public:
  // `memo_bytes` bounds the results that are kept for each piece of work.
  explicit SharedWork(size_t memo_bytes) : memo_bytes_(memo_bytes) {}

  // `filter` is pure, keeps no state, reads one input and gives each result its event's envelope.
  std::unique_ptr<Filter> Share(const std::string& signature, std::unique_ptr<Filter> filter);
  // `action` is pure.
  Action::Bound Share(const std::string& signature, Action::Bound action);

 private:
  struct Known {
    std::shared_ptr<Memo> memo;
    size_t users = 0;
  };

  // It counts as one user for as long as the result lives.
  std::shared_ptr<Memo> Use(const std::string& signature);

  const size_t memo_bytes_;
  Mutex mutex_;
  std::map<std::string, Known> known_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_QUERY_SHARE_SHARED_WORK_H_
