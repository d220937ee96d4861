#include "schemas/formats/text/byte_source.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/status.h"

namespace dquob::reading {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{100};

std::string LastError() { return std::generic_category().message(errno); }

}  // namespace

class InputFile::Source final : public ByteSource {
 public:
  Source(const InputFile& file, Progress on_read) : file_(file), on_read_(std::move(on_read)) {}

  absl::StatusOr<size_t> Read(std::span<char> into) override {
    for (;;) {
      while (!Ready(kProgressInterval)) {
      }
      DQUOB_RETURN_IF_ERROR(cancelled_);
      const ssize_t count = file_.regular() ? pread(file_.descriptor_, into.data(), into.size(),
                                                    static_cast<off_t>(file_.start_ + done_))
                                            : read(file_.descriptor_, into.data(), into.size());
      if (count >= 0) {
        done_ += static_cast<uint64_t>(count);
        DQUOB_RETURN_IF_ERROR(Report());
        return static_cast<size_t>(count);
      }
      if (errno != EINTR && errno != EAGAIN) {
        return absl::UnavailableError(Cat("cannot read: ", LastError()));
      }
    }
  }

  bool Ready(std::chrono::milliseconds patience) override {
    if (file_.regular()) return true;
    for (; cancelled_.ok(); patience -= kProgressInterval) {
      pollfd watched = {.fd = file_.descriptor_, .events = POLLIN};
      const auto slice = std::min(patience, kProgressInterval);
      if (poll(&watched, 1, static_cast<int>(slice.count())) > 0) return true;
      if (slice < kProgressInterval) return false;
      cancelled_ = Report();
    }
    return true;
  }

 private:
  absl::Status Report() const {
    std::optional<uint64_t> total = file_.size_;
    if (total) total = std::max(*total, done_);  // The file may be growing.
    if (on_read_ && !on_read_(done_, total)) {
      return absl::CancelledError("reading was cancelled");
    }
    return absl::OkStatus();
  }

  const InputFile& file_;
  Progress on_read_;
  uint64_t done_ = 0;
  absl::Status cancelled_;
};

absl::StatusOr<std::unique_ptr<InputFile>> InputFile::Open(const std::string& path) {
  const bool named = path != "-";
  const int descriptor =
      named ? open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : STDIN_FILENO;
  if (descriptor < 0) return Invalid("cannot open: ", LastError());
  auto file = std::make_unique<InputFile>(descriptor, named);
  struct stat facts = {};
  if (fstat(descriptor, &facts) != 0) return Invalid("cannot open: ", LastError());
  if (S_ISDIR(facts.st_mode)) return Invalid("this is a folder; name a file in it");
  if (S_ISREG(facts.st_mode)) {
    const off_t start = std::max<off_t>(lseek(descriptor, 0, SEEK_CUR), 0);
    file->start_ = static_cast<uint64_t>(start);
    file->size_ = static_cast<uint64_t>(std::max<off_t>(facts.st_size - start, 0));
  }
  return file;
}

InputFile::~InputFile() {
  if (owned_) close(descriptor_);
}

std::unique_ptr<ByteSource> InputFile::Read(Progress on_read) const {
  return std::make_unique<Source>(*this, std::move(on_read));
}

}  // namespace dquob::reading
