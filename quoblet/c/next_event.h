// The event that a C producer is filling in.
#ifndef DQUOB_QUOBLET_C_NEXT_EVENT_H_
#define DQUOB_QUOBLET_C_NEXT_EVENT_H_

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/record.h"
#include "dquob/record_builder.h"
#include "dquob/schema.h"

namespace dquob::c {

class NextEvent {
 public:
  explicit NextEvent(const Schema& schema) : schema_(schema), builder_(schema) {}

  // The field at a path such as "pos.x". Naming one drops a record that was kept.
  ValueSlot Field(std::string_view path);
  // The arguments are those of dquob_set_array.
  absl::Status SetArray(std::string_view path, int type, const void* data, size_t rank,
                        const size_t* shape);
  // Makes Finish fail, unless `status` is OK.
  void Note(const absl::Status& status);

  // Whether anything has been set since Finish.
  bool started() const { return started_; }

  // The record, or the first mistake. Either way the next event is empty.
  absl::StatusOr<Record> Finish();
  // Has Finish give `record` again, unless a field is set first.
  void Keep(const Record& record) { kept_ = record; }

 private:
  bool Has(std::string_view path) const;

  Schema schema_;
  RecordBuilder builder_;
  absl::Status mistake_;
  Record kept_;
  bool started_ = false;
};

}  // namespace dquob::c

#endif  // DQUOB_QUOBLET_C_NEXT_EVENT_H_
