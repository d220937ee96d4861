#ifndef DQUOB_STORE_JETSTREAM_STORED_EXECUTION_H_
#define DQUOB_STORE_JETSTREAM_STORED_EXECUTION_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "query/run/pipeline.h"
#include "store/jetstream/reader.h"
#include "store/jetstream/stored_query.h"

namespace dquob::jetstream {

// Runs a query over stored channels from a place, one message at a step, until its End.
//
// The results that a set of messages gives do not depend on how the channels interleave. So it
// takes up a place by replaying the messages up to it, and passing over their results. For one
// thread at a time.
class StoredExecution {
 public:
  // `query` must outlive it.
  static absl::StatusOr<std::unique_ptr<StoredExecution>> Start(const StoredQuery& query,
                                                                Place place, Reader::Ends ends);

  // False if no message came in time. Otherwise there are new results, if only none. `on_message`
  // is called once one has come, before the query sees it.
  absl::StatusOr<bool> Step(Nanos timeout, const std::function<void()>& on_message = nullptr);
  // Those of the last step, which the caller may move from.
  std::vector<Item>& results() { return results_; }
  // Where a later run would give just what follows the first `count` of them.
  Place PlaceAfter(size_t count) const;

  Pipeline& pipeline() { return pipeline_; }

 private:
  StoredExecution(const StoredQuery& query, Place place, std::vector<CompiledRule> rules);

  bool IsStanding(size_t input) const;
  // The inputs that may go next, the most urgent first.
  std::vector<size_t> Candidates() const;
  absl::StatusOr<std::optional<size_t>> Choose(Nanos timeout);
  void Feed(size_t input, std::vector<Item> items);
  void Conclude(size_t input, const Reader::Delivery& delivery);
  void Forget();

  const StoredQuery& query_;
  Reach reach_;
  Pipeline pipeline_;
  std::vector<std::unique_ptr<Reader>> readers_;
  std::vector<Item> results_;
  Place before_;  // The last step.
  Place after_;
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_STORED_EXECUTION_H_
