#include "quoblet/server/key_list.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"

namespace dquob {
namespace {

absl::Status ReadAll(std::vector<KeyFiles>& files) {
  constexpr size_t kMostFaultsNamed = 10;
  KeyFiles::Faults faults;
  for (KeyFiles& each : files) each.Read(faults);
  if (faults.empty()) return absl::OkStatus();
  const size_t more = faults.size() - std::min(faults.size(), kMostFaultsNamed);
  faults.resize(faults.size() - more);
  if (more > 0) faults.push_back(Cat("and ", more, " more"));
  return Invalid(absl::StrJoin(faults, "; "));
}

}  // namespace

absl::Status KeyList::Replace(std::vector<Grant> grants, const std::vector<GrantFile>& files) {
  for (const Grant& grant : grants) DQUOB_RETURN_IF_ERROR(CheckPatterns(grant.names));
  std::vector<KeyFiles> read;
  for (const GrantFile& file : files) {
    DQUOB_RETURN_IF_ERROR(CheckPatterns(file.names));
    if (file.path.empty()) return Invalid("a grant needs the path of a .pub file or a folder");
    read.emplace_back(file);
  }
  MutexLock changing(changing_);
  DQUOB_RETURN_IF_ERROR(ReadAll(read));
  grants_ = std::move(grants);
  files_ = std::move(read);
  TakeEffect();
  return absl::OkStatus();
}

absl::Status KeyList::Reload() {
  MutexLock changing(changing_);
  absl::Status faults = ReadAll(files_);
  TakeEffect();
  return faults;
}

void KeyList::TakeEffect() {
  std::map<KeyBytes, Permissions> sums;
  for (const Grant& grant : grants_) sums[grant.key.bytes].Add(grant.role, grant.names);
  for (const KeyFiles& each : files_) {
    for (const auto& [path, key] : each.keys())
      sums[key.bytes].Add(each.grant().role, each.grant().names);
  }
  MutexLock lock(mutex_);
  allowed_.clear();
  for (auto& [key, sum] : sums) {
    const auto [entry, is_new] = identities_.try_emplace(key, keys_.size() + 1);
    if (is_new) keys_.push_back({key});
    allowed_[entry->second] = std::make_shared<const Permissions>(std::move(sum));
  }
}

Identity KeyList::Identify(const PublicKey& key) const {
  MutexLock lock(mutex_);
  const auto known = identities_.find(key.bytes);
  return known != identities_.end() && allowed_.contains(known->second) ? known->second
                                                                        : kAnonymous;
}

PublicKey KeyList::KeyOf(Identity identity) const {
  MutexLock lock(mutex_);
  return keys_.at(identity - 1);
}

std::shared_ptr<const Permissions> KeyList::Find(Identity identity) const {
  MutexLock lock(mutex_);
  const auto found = allowed_.find(identity);
  return found != allowed_.end() ? found->second : nullptr;
}

}  // namespace dquob
