#ifndef DQUOB_CHANNELS_OFFER_H_
#define DQUOB_CHANNELS_OFFER_H_

#include <utility>

#include "base/block_source.h"
#include "base/clock.h"
#include "dquob/item.h"
#include "schemas/trusted_record.h"

namespace dquob {

// A verified event on its way through a channel. It becomes a Record, which may cost a copy, only
// when a reader asks, and then once for all of them. What it is made from must outlive it.
class Offer {
 public:
  Offer(const Schema& schema, Bytes borrowed) : schema_(&schema), bytes_(borrowed) {}
  Offer(const Schema& schema, const Buffer& shared)
      : schema_(&schema), bytes_(shared.bytes()), shared_(&shared) {}
  explicit Offer(Record record) : bytes_(record.bytes()), record_(std::move(record)) {}

  Bytes bytes() const { return bytes_; }

  // Whether record() has yet to copy the bytes.
  bool is_borrowed() const { return !record_ && shared_ == nullptr; }

  const Record& record() {
    if (!record_) {
      record_ = shared_ != nullptr ? TrustedRecord::Share(*schema_, *shared_)
                                   : TrustedRecord::Copy(*schema_, bytes_);
    }
    return record_;
  }

  // As record(), for a reader that keeps it. The only such reader gets the only reference.
  Record KeptRecord() {
    if (record_ || !has_one_keeper) return record();
    return shared_ != nullptr ? TrustedRecord::Share(*schema_, *shared_)
                              : TrustedRecord::Copy(*schema_, bytes_);
  }

  // Has record() be in memory that other processes can read, which may cost the one copy.
  void PlaceIn(BlockSource& blocks);

  // When the event, or the one that a rule made it from, reached this node.
  Instant arrival(const TimeSource& clock = TimeSource::System()) {
    if (arrival_ == Instant()) arrival_ = clock.Now();
    return arrival_;
  }
  Instant arrival(Instant now) { return arrival_ = arrival_ == Instant() ? now : arrival_; }
  void set_arrival(Instant arrival) { arrival_ = arrival; }

  Envelope envelope;
  bool has_several_readers = false;
  bool has_one_keeper = false;  // Whether the record will be asked for at most once.

 private:
  bool is_placed_ = false;
  const Schema* schema_ = nullptr;
  Bytes bytes_;
  const Buffer* shared_ = nullptr;
  Record record_;
  Instant arrival_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_OFFER_H_
