#ifndef DQUOB_QUERY_PUSH_PORTION_H_
#define DQUOB_QUERY_PUSH_PORTION_H_

#include <set>
#include <string>

#include "query/need.h"

namespace dquob {

// The rows and columns of a channel that one or more readers need, in a form that can be compared
// and combined. By default it is everything.
struct Portion {
  struct Term {
    bool operator<(const Term& other) const { return key < other.key; }

    std::string text;
    Parameters parameters;  // Just those of `text`, as it spells them.
    std::string key;        // Equal only if both of those are.
  };
  // The events that meet all of these.
  using Alternative = std::set<Term>;

  static Portion Of(const Need& need);

  bool all_rows() const { return rows.contains({}); }
  // Whether all of `other` is within it. That is judged by the terms' text, so false is no proof.
  bool Covers(const Portion& other) const;
  // Parameters that share a name and not a value are told apart by a number.
  Need ToNeed() const;

  std::set<Alternative> rows = {Alternative()};
  bool whole = true;
  std::set<std::string> columns;
  std::set<Cut> cuts;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_PUSH_PORTION_H_
