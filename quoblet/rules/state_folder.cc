#include "quoblet/rules/state_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "base/thread.h"

namespace dquob {
namespace {

absl::Status CannotDo(std::string_view what, const std::string& path, int error = errno) {
  return absl::UnavailableError(
      Cat("cannot ", what, " ", path, ": ", std::generic_category().message(error)));
}

// A file's name is durable only once its folder is.
absl::Status SyncFolder(const std::string& path) {
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return CannotDo("open", path);
  const absl::Cleanup closer = [folder] { close(folder); };
  return fsync(folder) == 0 ? absl::OkStatus() : CannotDo("write", path);
}

absl::Status WriteDurably(const std::string& path, std::string_view contents) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (file < 0) return CannotDo("write", path);
  const absl::Cleanup closer = [file] { close(file); };
  while (!contents.empty()) {
    const ssize_t written = write(file, contents.data(), contents.size());
    if (written < 0) return CannotDo("write", path);
    contents.remove_prefix(written);
  }
  return fsync(file) == 0 ? absl::OkStatus() : CannotDo("write", path);
}

}  // namespace

absl::StatusOr<std::unique_ptr<StateFolder>> StateFolder::Open(const std::string& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error)) {
    DQUOB_RETURN_IF_ERROR(SyncFolder(folder + "/.."));
  }
  if (error) return CannotDo("make the folder", folder, error.value());

  auto state = std::make_unique<StateFolder>(folder);
  const std::string lock = folder + "/lock";
  state->lock_ = open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (state->lock_ < 0) return CannotDo("write", lock);
  // The kernel lets go of it when the process ends, however that happens.
  if (flock(state->lock_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return CannotDo("lock", lock);
    return absl::UnavailableError(
        Cat("another node keeps its state in ", folder, "; give each a folder of its own"));
  }
  DQUOB_ASSIGN_OR_RETURN(state->writer_, StartThread("dquob-state", [self = state.get()] {
                           self->WriteUntilClosed();
                         }));
  return state;
}

StateFolder::~StateFolder() {
  {
    MutexLock lock(mutex_);
    closed_ = true;
  }
  asked_.NotifyOne();
  if (writer_.joinable()) writer_.join();
  if (lock_ >= 0) close(lock_);
}

absl::StatusOr<std::optional<std::string>> StateFolder::Read() const {
  const std::string path = file();
  const int input = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (input < 0 && errno == ENOENT) return std::nullopt;
  if (input < 0) return CannotDo("read", path);
  const absl::Cleanup closer = [input] { close(input); };
  std::string contents;
  std::array<char, 1 << 14> block{};
  while (const ssize_t size = read(input, block.data(), block.size())) {
    if (size < 0) return CannotDo("read", path);
    contents.append(block.data(), size);
  }
  return contents;
}

void StateFolder::Write(std::string contents, Written written) {
  MutexLock lock(mutex_);
  wanted_ = std::move(contents);
  waiting_.push_back(std::move(written));
  asked_.NotifyOne();
}

void StateFolder::WriteUntilClosed() {
  std::optional<std::string> durable;
  while (true) {
    std::string contents;
    std::vector<Written> waiting;
    {
      MutexLock lock(mutex_);
      while (waiting_.empty() && !closed_) asked_.Wait(mutex_);
      if (waiting_.empty()) return;
      contents.swap(wanted_);
      waiting.swap(waiting_);
    }
    const absl::Status status = contents == durable ? absl::OkStatus() : Replace(contents);
    durable = status.ok() ? std::optional(std::move(contents)) : std::nullopt;
    for (const Written& written : waiting) written(status);
  }
}

absl::Status StateFolder::Replace(const std::string& contents) const {
  const std::string path = file();
  const std::string draft = path + ".new";
  DQUOB_RETURN_IF_ERROR(WriteDurably(draft, contents));
  if (std::rename(draft.c_str(), path.c_str()) != 0) return CannotDo("replace", path);
  return SyncFolder(folder_);
}

}  // namespace dquob
