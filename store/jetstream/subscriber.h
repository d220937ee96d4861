#ifndef DQUOB_STORE_JETSTREAM_SUBSCRIBER_H_
#define DQUOB_STORE_JETSTREAM_SUBSCRIBER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/sync.h"
#include "store/jetstream/stored_execution.h"

namespace dquob::jetstream {

// Gives a query's results item by item, working only inside Next, and keeps a durable place.
class StoredSubscriber {
 public:
  struct Options {
    StartAt start;
    std::string durable;
    Partition share;
    bool wants_progress = false;
    Reader::Ends ends = Reader::Ends::kLast;
  };

  static absl::StatusOr<std::unique_ptr<StoredSubscriber>> Open(StoredQuery query, Options options);

  const Schema& schema() const { return query_.results.schema; }

  // For one thread at a time. Nothing, if no item came by the deadline; a failure is an End.
  std::optional<Item> Next(Instant deadline);
  absl::Status Commit();

  // For any thread. `parameters` has them all.
  absl::Status SetParameters(Parameters parameters);

 private:
  StoredSubscriber(StoredQuery query, Options options);

  absl::StatusOr<Place> FindPlace();
  // Whether every channel has begun another run since the query finished, or one has gone back.
  absl::StatusOr<bool> HasMoreFor(const Place& place) const;

  const StoredQuery query_;
  const Options options_;
  std::shared_ptr<void> role_;
  std::string note_key_;
  Encoded committed_;
  std::unique_ptr<StoredExecution>
      execution_;  // Null if an earlier subscriber of its name had everything.
  size_t given_ = 0;

  Mutex mutex_;
  std::vector<CompiledRule> replacement_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_SUBSCRIBER_H_
