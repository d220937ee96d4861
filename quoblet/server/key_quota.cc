#include "quoblet/server/key_quota.h"

namespace dquob {

std::optional<KeyQuota::Reservation> KeyQuota::Reserve(Identity owner,
                                                       std::vector<std::string> names,
                                                       uint64_t most) {
  std::erase_if(names, exists_);
  Account& account = accounts_[owner];
  const auto fits = [&] { return account.names.size() + account.reserved + names.size() <= most; };
  if (!fits()) std::erase_if(account.names, std::not_fn(exists_));
  if (!fits()) return std::nullopt;
  account.reserved += names.size();
  return Reservation{owner, std::move(names)};
}

void KeyQuota::Settle(const Reservation& reservation) {
  accounts_[reservation.owner].reserved -= reservation.names.size();
  for (const std::string& name : reservation.names) {
    if (!exists_(name)) continue;
    for (auto& [owner, account] : accounts_) account.names.erase(name);
    accounts_[reservation.owner].names.insert(name);
  }
}

}  // namespace dquob
