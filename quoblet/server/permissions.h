#ifndef DQUOB_QUOBLET_SERVER_PERMISSIONS_H_
#define DQUOB_QUOBLET_SERVER_PERMISSIONS_H_

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "dquob/security.h"

namespace dquob {

// The names that some patterns match. Case is ignored, since a query's name may find a channel
// that differs from it in case.
class NamePatterns {
 public:
  void Add(std::span<const std::string> patterns);

  bool empty() const { return !has_all_ && exact_.empty() && wild_.empty(); }
  bool has_all() const { return has_all_; }
  // A `sys.` name is matched only by the pattern `*` itself.
  bool Match(std::string_view name) const;

  bool operator==(const NamePatterns&) const = default;

 private:
  bool has_all_ = false;
  // In lower case.
  std::set<std::string> exact_;
  std::set<std::string> wild_;
};

// What all the grants to one key add up to. No answer depends on which channels exist, so a refusal
// tells nothing of them.
class Permissions {
 public:
  void Add(Role role, std::span<const std::string> patterns);
  // Takes away the reading of one name, whatever the patterns say.
  void Withhold(std::string_view name);
  bool Withholds(std::string_view name) const;

  // For some name.
  bool Has(Role role) const { return !NamesFor(role).empty(); }
  bool May(Role role, std::string_view name) const;
  // Whether the channel is in the key's catalog.
  bool MayList(std::string_view name) const;

  // Whether no name is hidden from it.
  bool reads_all() const { return read_.has_all(); }
  // Whether nothing at all is, not even other keys' queries.
  bool administers_all() const { return administered_.has_all(); }

  bool operator==(const Permissions&) const = default;

 private:
  const NamePatterns& NamesFor(Role role) const;

  NamePatterns read_;
  NamePatterns pushed_;
  NamePatterns administered_;
  std::set<std::string> withheld_;  // In lower case.
};

// Whether `name` is one of the `sys.` channels that every subscriber may read, with only the rows
// that a StatsScreen lets through.
bool IsScreenedChannel(std::string_view name);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_PERMISSIONS_H_
