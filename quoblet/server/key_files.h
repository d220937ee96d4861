#ifndef DQUOB_QUOBLET_SERVER_KEY_FILES_H_
#define DQUOB_QUOBLET_SERVER_KEY_FILES_H_

#include <map>
#include <string>
#include <vector>

#include "dquob/security.h"

namespace dquob {

// The keys of one GrantFile, as they were when it was last read. For one thread at a time.
class KeyFiles {
 public:
  using Keys = std::map<std::string, PublicKey>;  // By path.
  using Faults = std::vector<std::string>;

  // A relative path keeps its meaning if the process later changes its working folder.
  explicit KeyFiles(GrantFile grant);

  // Reads the file, or the folder's `.pub` files, and adds what is wrong to `faults`. A file that
  // has gone loses its key. One that cannot be read keeps the key that it had, so that a passing
  // fault cuts nobody off, and lets nobody new in.
  void Read(Faults& faults);

  const GrantFile& grant() const { return grant_; }
  const Keys& keys() const { return keys_; }

 private:
  Keys ReadFolder(Faults& faults) const;
  void ReadFile(const std::string& path, Keys& into, Faults& faults) const;

  GrantFile grant_;
  bool is_pipe_ = false;  // It can be read only once.
  Keys keys_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_KEY_FILES_H_
