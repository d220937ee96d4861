#include "store/mcap/source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "base/status.h"
#include "store/mcap/records.h"

namespace dquob::mcap {
namespace {

constexpr int kPatienceMs = 100;
constexpr size_t kReadBlockBytes = size_t{64} << 10;

}  // namespace

absl::StatusOr<std::unique_ptr<Source>> Source::Open(const std::string& path, OnProgress on_read) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return Invalid("cannot open: ", std::generic_category().message(errno));
  auto source = std::make_unique<Source>(descriptor, std::move(on_read));
  struct stat facts = {};
  if (fstat(descriptor, &facts) != 0) return source;
  if (S_ISDIR(facts.st_mode)) return Invalid("this is a folder; name a file in it");
  if (S_ISREG(facts.st_mode)) {
    source->start_ = std::clamp<off_t>(lseek(descriptor, 0, SEEK_CUR), 0, facts.st_size);
    source->size_ = facts.st_size - source->start_;
  }
  return source;
}

Source::Source(int descriptor, OnProgress on_read)
    : descriptor_(descriptor), on_read_(std::move(on_read)) {}

Source::~Source() { close(descriptor_); }

absl::StatusOr<size_t> Source::Read(uint64_t offset, std::span<char> into) const {
  while (true) {
    if (on_read_ && !on_read_(offset, size_)) {
      return absl::CancelledError("reading was cancelled");
    }
    pollfd watched = {.fd = descriptor_, .events = POLLIN};
    if (!size_ && poll(&watched, 1, kPatienceMs) <= 0) continue;
    const ssize_t count = size_ ? pread(descriptor_, into.data(), into.size(), start_ + offset)
                                : read(descriptor_, into.data(), into.size());
    if (count >= 0) return count;
    if (errno != EINTR && errno != EAGAIN) {
      return absl::UnavailableError(Cat("cannot read: ", std::generic_category().message(errno)));
    }
  }
}

bool StartsAsMcap(const std::string& path) {
  // Merely opening a named pipe would let its writer start.
  struct stat facts = {};
  if (path != "-" && (stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode))) return false;
  const absl::StatusOr<std::unique_ptr<Source>> source = Source::Open(path, nullptr);
  if (!source.ok() || !(*source)->size()) return false;
  const std::string_view signature = kMagic.substr(0, 5);
  SourceCursor cursor(**source);
  return cursor.Take(signature.size()).value_or("") == signature;
}

absl::Status SourceCursor::CheckRemains(uint64_t size) const {
  const std::optional<uint64_t>& total = source_.size();
  if (!total || (position_ <= *total && size <= *total - position_)) return absl::OkStatus();
  return absl::OutOfRangeError("the file ends");
}

absl::StatusOr<std::string_view> SourceCursor::Take(uint64_t size) {
  DQUOB_RETURN_IF_ERROR(CheckRemains(size));
  if (end_ - begin_ < size) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  while (end_ - begin_ < size) {
    const uint64_t goal = std::max(std::min<uint64_t>(size, 2 * end_), end_ + kReadBlockBytes);
    if (buffer_.size() < goal) buffer_.resize(goal);
    DQUOB_ASSIGN_OR_RETURN(const size_t count,
                           source_.Read(position_ + end_, {buffer_.data() + end_, goal - end_}));
    if (count == 0) return absl::OutOfRangeError("the file ends");
    end_ += count;
  }
  const std::string_view bytes(buffer_.data() + begin_, size);
  begin_ += size;
  position_ += size;
  if (crc_) crc_ = Crc(bytes, *crc_);
  return bytes;
}

absl::Status SourceCursor::Skip(uint64_t size) {
  DQUOB_RETURN_IF_ERROR(CheckRemains(size));
  while (size > 0) {
    DQUOB_ASSIGN_OR_RETURN(const std::string_view bytes, Take(std::min(size, kReadBlockBytes)));
    size -= bytes.size();
  }
  return absl::OkStatus();
}

void SourceCursor::JumpTo(uint64_t position) {
  const bool is_buffered = position >= position_ && position - position_ < end_ - begin_;
  begin_ = is_buffered ? begin_ + (position - position_) : end_;
  position_ = position;
  crc_.reset();
}

}  // namespace dquob::mcap
