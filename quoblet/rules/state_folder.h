#ifndef DQUOB_QUOBLET_RULES_STATE_FOLDER_H_
#define DQUOB_QUOBLET_RULES_STATE_FOLDER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/sync.h"

namespace dquob {

// A folder that one node has to itself, and the one file that it keeps there. The file is replaced
// whole, on a thread of its own because a disk can stall. Thread-safe.
class StateFolder {
 public:
  using Written = std::function<void(const absl::Status&)>;

  // Makes the folder if need be. Unavailable if another node has it.
  static absl::StatusOr<std::unique_ptr<StateFolder>> Open(const std::string& folder);

  explicit StateFolder(std::string folder) : folder_(std::move(folder)) {}
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;
  // Finishes the writes that were asked for, and lets go of the folder.
  ~StateFolder();

  std::string file() const { return folder_ + "/rules"; }

  // Nothing if there is no file yet.
  absl::StatusOr<std::optional<std::string>> Read() const;

  // `written` is called, on the folder's thread, once these contents or later ones would survive a
  // power cut, or with the error.
  void Write(std::string contents, Written written);

 private:
  void WriteUntilClosed();
  absl::Status Replace(const std::string& contents) const;

  const std::string folder_;
  int lock_ = -1;
  std::thread writer_;

  Mutex mutex_;
  CondVar asked_;
  std::string wanted_ ABSL_GUARDED_BY(mutex_);
  std::vector<Written> waiting_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_RULES_STATE_FOLDER_H_
