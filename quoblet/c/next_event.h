// The event that a C producer is filling in.
#ifndef DQUOB_QUOBLET_C_NEXT_EVENT_H_
#define DQUOB_QUOBLET_C_NEXT_EVENT_H_

#include <cstddef>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/publisher.h"
#include "dquob/record.h"
#include "dquob/record_builder.h"
#include "dquob/schema.h"

namespace dquob::c {

class NextEvent {
 public:
  explicit NextEvent(const Publisher& publisher)
      : schema_(publisher.schema()), builder_(publisher.NewBuilder()) {}

  // The field at a path such as "pos.x". Naming one drops a record that was kept.
  ValueSlot Field(std::string_view path);
  // The arguments are those of dquob_set_array.
  absl::Status SetArray(std::string_view path, int type, const void* data, size_t rank,
                        const size_t* shape);
  // Checks and sets the position that dquob_set_block is given.
  absl::Status PlaceBlock(std::string_view path, size_t rank, const size_t* shape,
                          const size_t* start, const size_t* whole);
  // The arguments are those of dquob_borrow_array.
  absl::StatusOr<void*> BorrowArray(std::string_view path, int type, size_t rank,
                                    const size_t* shape);
  // Makes Finish fail, unless `status` is OK.
  void Note(const absl::Status& status);

  // The first mistake so far.
  const absl::Status& status() const { return mistake_.ok() ? builder_.status() : mistake_; }
  // Whether anything has been set since Finish.
  bool started() const { return started_; }

  // As Publisher's. Unless the answer is yes, the next event is empty.
  absl::StatusOr<bool> IsWanted(Publisher& publisher, const PublishOptions& options);
  // The record, or the first mistake. Either way the next event is empty.
  absl::StatusOr<Record> Finish();
  // Has Finish give `record` again, unless a field is set first.
  void Keep(const Record& record) { kept_ = record; }

 private:
  bool Has(std::string_view path) const;
  void SetShape(std::string_view path, std::span<const size_t> lengths);

  Schema schema_;
  RecordBuilder builder_;
  absl::Status mistake_;
  Record kept_;
  bool started_ = false;
};

}  // namespace dquob::c

#endif  // DQUOB_QUOBLET_C_NEXT_EVENT_H_
