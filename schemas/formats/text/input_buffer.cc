#include "schemas/formats/text/input_buffer.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/status.h"

namespace dquob::reading {
namespace {

constexpr size_t kBlockBytes = size_t{64} << 10;
// A writer that is merely slower than we are has its next block ready within this.
constexpr std::chrono::milliseconds kPause{50};
constexpr std::chrono::milliseconds kLongestGather{250};

}  // namespace

InputBuffer::InputBuffer(std::unique_ptr<ByteSource> source, uint64_t limit)
    : source_(std::move(source)), limit_(limit), storage_(kPadding, '\n') {}

absl::Status InputBuffer::Fill() {
  const size_t held = data().size();
  if (held > limit_) {
    return absl::ResourceExhaustedError(Cat("a record is longer than the limit of ", limit_,
                                            " bytes; is a quote or bracket left open?"));
  }
  // A pipe holds little, so its writer needs a moment to deliver the rest of a long record.
  const std::chrono::milliseconds patience{held > kBlockBytes ? 2 : 0};
  const size_t goal = std::min<uint64_t>(2 * held, limit_);
  do {
    ReadOnce();
  } while (data().size() < goal && !ended_ && fault_.ok() && source_->Ready(patience));
  return data().size() > held ? absl::OkStatus() : fault_;
}

absl::Status InputBuffer::FillTo(size_t count) {
  while (data().size() < count && !ended_) DQUOB_RETURN_IF_ERROR(Fill());
  return absl::OkStatus();
}

void InputBuffer::Gather(size_t count) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestGather;
  while (data().size() < count && !ended_ && fault_.ok()) {
    const bool late = std::chrono::steady_clock::now() > deadline;
    if (!source_->Ready(late ? std::chrono::milliseconds(0) : kPause)) return;
    ReadOnce();
  }
}

void InputBuffer::ReadOnce() {
  if (ended_ || !fault_.ok()) return;
  if (begin_ > 0 && !mark_) {
    std::memmove(storage_.data(), storage_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  storage_.resize(std::max(storage_.size(), end_ + kBlockBytes + kPadding));
  const absl::StatusOr<size_t> count = source_->Read({storage_.data() + end_, kBlockBytes});
  if (count.ok()) {
    end_ += *count;
    ended_ = *count == 0;
  } else {
    fault_ = count.status();
  }
  storage_[end_] = '\n';
}

}  // namespace dquob::reading
