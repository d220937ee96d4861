#include "quoblet/server/key_files.h"

#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "base/status.h"

namespace dquob {
namespace {

namespace fs = std::filesystem;

// Follows links. Its type is `none` if the path cannot be examined.
fs::file_status StatusOfPath(const std::string& path) {
  std::error_code ignored;
  return fs::status(path, ignored);
}

absl::StatusOr<std::set<std::string>> ListKeyFiles(const std::string& folder) {
  if ((StatusOfPath(folder).permissions() & fs::perms::others_write) != fs::perms::none) {
    return Invalid(folder, ": any user could put a key in this folder; run chmod o-w on it");
  }
  std::set<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    // Editors and copying tools keep their unfinished files under hidden names.
    if (name.ends_with(".pub") && !name.starts_with('.')) paths.insert(entry->path());
  }
  if (error) return Invalid(folder, ": cannot list the keys: ", error.message());
  return paths;
}

}  // namespace

KeyFiles::KeyFiles(GrantFile grant) : grant_(std::move(grant)) {
  std::error_code error;
  if (const fs::path whole = fs::absolute(grant_.path, error); !error) grant_.path = whole;
  is_pipe_ = fs::is_other(StatusOfPath(grant_.path));
}

void KeyFiles::Read(Faults& faults) {
  if (is_pipe_ && !keys_.empty()) return;
  const fs::file_status status = StatusOfPath(grant_.path);
  if (fs::is_directory(status)) {
    keys_ = ReadFolder(faults);
    return;
  }
  Keys keys;
  ReadFile(grant_.path, keys, faults);
  // Otherwise it may still be a folder, with all its keys.
  if (fs::status_known(status)) keys_ = std::move(keys);
}

KeyFiles::Keys KeyFiles::ReadFolder(Faults& faults) const {
  const absl::StatusOr<std::set<std::string>> paths = ListKeyFiles(grant_.path);
  if (!paths.ok()) {
    faults.push_back(Cat(paths.status().message(),
                         keys_.empty() ? "" : " (its earlier keys are still allowed)"));
    return keys_;
  }
  Keys keys;
  for (const std::string& path : *paths) ReadFile(path, keys, faults);
  return keys;
}

void KeyFiles::ReadFile(const std::string& path, Keys& into, Faults& faults) const {
  const fs::file_status status = StatusOfPath(path);
  // Opening a pipe could wait for ever.
  const absl::StatusOr<PublicKey> key = fs::is_other(status) && !is_pipe_
                                            ? Invalid(path, ": this is not a regular file")
                                            : PublicKey::FromFile(path);
  if (key.ok()) {
    into[path] = *key;
    return;
  }
  std::string& fault = faults.emplace_back(key.status().message());
  const auto earlier = keys_.find(path);
  if (earlier == keys_.end()) return;
  const bool has_gone = status.type() == fs::file_type::not_found;
  fault += has_gone ? " (its key is withdrawn)" : " (its earlier key is still allowed)";
  if (!has_gone) into.insert(*earlier);
}

}  // namespace dquob
