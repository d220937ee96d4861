#include "store/mcap/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/status.h"

namespace dquob::mcap {

Spool::~Spool() {
  if (file_ != nullptr) static_cast<void>(std::fclose(file_));
}

void Spool::Append(std::string_view bytes) {
  tail_.append(bytes);
  if (tail_.size() < memory_bytes_) return;
  if (file_ == nullptr) {
    file_ = std::tmpfile();
    if (file_ == nullptr) return;
    fcntl(fileno(file_), F_SETFD, FD_CLOEXEC);
  }
  const ssize_t count = pwrite(fileno(file_), tail_.data(), tail_.size(), filed_);
  if (count <= 0) return;
  filed_ += count;
  tail_.erase(0, count);
}

absl::Status Spool::CopyTo(OutputFile& out) const {
  std::string block(std::min<uint64_t>(filed_, memory_bytes_), 0);
  for (uint64_t done = 0; done < filed_;) {
    const ssize_t count = pread(fileno(file_), block.data(), block.size(), done);
    if (count <= 0) return absl::UnavailableError("cannot read back a recording's index");
    DQUOB_RETURN_IF_ERROR(out.Write({block.data(), static_cast<size_t>(count)}));
    done += count;
  }
  return out.Write(tail_);
}

}  // namespace dquob::mcap
