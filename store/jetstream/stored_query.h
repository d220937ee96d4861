#ifndef DQUOB_STORE_JETSTREAM_STORED_QUERY_H_
#define DQUOB_STORE_JETSTREAM_STORED_QUERY_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/partitioning.h"
#include "store/jetstream/store.h"
#include "store/jetstream/work_meter.h"

namespace dquob::jetstream {

// A text, and the stored channels that it has been checked against.
struct StoredQuery {
  // Waits for the servers and channels until the deadline. `options` needs no `find_channel`.
  static absl::StatusOr<StoredQuery> Open(const Host& host, const std::vector<std::string>& from,
                                          const Script& script, CompileOptions options,
                                          Instant deadline);
  // Fills in `traits`, or says why the query cannot take that share, or be resumed.
  absl::Status Prepare(Partition wanted, bool is_resumable);

  absl::StatusOr<std::vector<CompiledRule>> Compile() const;
  std::vector<std::string> ChannelNames() const;
  // Of the text, the parameters and which channels they are. `of` is the share of the keys, so the
  // default is what all the workers of one rule have in common.
  uint64_t Hash(Partition of = {}) const;
  absl::StatusOr<Place> FirstPlace(StartAt start) const;
  // Refuses a place that another query stored. `whose` is for the error.
  absl::StatusOr<Place> ReadPlace(Bytes stored, std::string_view whose) const;

  Script script;
  CompileOptions options;
  std::vector<Store> stores;  // In order of name.
  ChannelType results;
  Partition share;
  bool resumes = false;
  Traits traits;
  Limits limits;
  std::shared_ptr<WorkMeter> meter = std::make_shared<WorkMeter>();
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_STORED_QUERY_H_
