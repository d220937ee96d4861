#include "store/mcap/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/status.h"
#include "store/mcap/records.h"

namespace dquob::mcap {
namespace {

absl::Status CannotCreate(const std::string& path, int error) {
  if (error == EEXIST) return absl::AlreadyExistsError(Cat(path, " already exists"));
  return absl::UnavailableError(
      Cat("cannot create ", path, ": ", std::generic_category().message(error)));
}

// Whether writing to it destroys nothing.
bool IsConduit(const std::string& path) {
  struct stat facts = {};
  return stat(path.c_str(), &facts) == 0 && (S_ISFIFO(facts.st_mode) || S_ISCHR(facts.st_mode));
}

std::string FolderOf(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

// Makes a new file's name outlast a power cut, where the file system can.
void SyncFolderOf(const std::string& path) {
  const int folder = open(FolderOf(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

absl::Status OutputFile::Check(const std::string& path, bool overwrite) {
  if (path == "-" || IsConduit(path)) return absl::OkStatus();
  struct stat facts = {};
  const bool exists = lstat(path.c_str(), &facts) == 0;
  if (exists && S_ISDIR(facts.st_mode)) return CannotCreate(path, EISDIR);
  if (exists && !overwrite) return CannotCreate(path, EEXIST);
  if (access((exists ? path : FolderOf(path)).c_str(), W_OK) != 0) return CannotCreate(path, errno);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path,
                                                               bool overwrite) {
  const int how = IsConduit(path) ? 0 : O_CREAT | (overwrite ? O_TRUNC : O_EXCL);
  const int descriptor = path == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_WRONLY | O_CLOEXEC | how, 0666);
  if (descriptor < 0) return CannotCreate(path, errno);
  if (path == "-") return std::make_unique<OutputFile>(descriptor, "standard output");
  SyncFolderOf(path);
  return std::make_unique<OutputFile>(descriptor, path);
}

OutputFile::~OutputFile() { close(descriptor_); }

absl::Status OutputFile::Write(std::string_view bytes) {
  crc_ = Crc(bytes, crc_);
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
      size_ += count;
    } else if (errno == EAGAIN) {
      pollfd watched = {.fd = descriptor_, .events = POLLOUT};
      poll(&watched, 1, -1);
    } else if (errno != EINTR) {
      return Failure();
    }
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Sync() const {
  while (fdatasync(descriptor_) != 0) {
    if (errno == EINVAL) break;  // It is a pipe.
    if (errno != EINTR) return Failure();
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Failure() const {
  return absl::UnavailableError(Cat("cannot write ", name_, ": ",
                                    std::generic_category().message(errno),
                                    "; the recording opens up to its last whole chunk"));
}

}  // namespace dquob::mcap
