#include "quoblet/server/key_quota.h"

namespace dquob {

std::optional<KeyQuota::Reservation> KeyQuota::Reserve(Identity owner,
                                                       std::vector<std::string> names,
                                                       uint64_t most) {
  std::erase_if(names, exists_);
  size_t& count = counts_[owner];
  if (count + names.size() > most) return std::nullopt;
  count += names.size();
  return Reservation{owner, std::move(names)};
}

void KeyQuota::Settle(const Reservation& reservation) {
  for (const std::string& name : reservation.names) {
    const bool is_owned = exists_(name) && owners_.try_emplace(name, reservation.owner).second;
    if (!is_owned) --counts_[reservation.owner];
  }
}

void KeyQuota::Release(const std::string& name) {
  if (const auto owned = owners_.extract(name)) --counts_[owned.mapped()];
}

}  // namespace dquob
