// How an expression tells its reader why it gave NULL, where no event is lost.
#ifndef DQUOB_QUERY_EXPR_WARNINGS_H_
#define DQUOB_QUERY_EXPR_WARNINGS_H_

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "query/syntax/source.h"

namespace dquob::expr {

// The warnings of one query: at most one for each place in its text.
class Warnings {
 public:
  // While it lives, what runs on this thread warns into `warnings`, which may be null.
  class Listener {
   public:
    explicit Listener(Warnings* warnings) : outer_(std::exchange(current_, warnings)) {}
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener() { current_ = outer_; }

   private:
    Warnings* const outer_;
  };

  // Does nothing if nobody listens, or if `place` has warned before.
  static void Add(Span place, absl::FunctionRef<std::string()> message) {
    ++attempts_;
    if (current_ != nullptr && current_->places_.emplace(place.begin, place.end).second) {
      current_->pending_.push_back(message());
    }
  }

  // The calls of Add on this thread. Whoever computes a result for other queries watches it, since
  // only a query that computes the result itself can be warned.
  static uint64_t attempts() { return attempts_; }

  bool has_news() const { return !pending_.empty(); }
  std::vector<std::string> TakeNews() { return std::exchange(pending_, {}); }

 private:
  static inline thread_local Warnings* current_ = nullptr;
  static inline thread_local uint64_t attempts_ = 0;

  std::set<std::pair<uint32_t, uint32_t>> places_;
  std::vector<std::string> pending_;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_WARNINGS_H_
