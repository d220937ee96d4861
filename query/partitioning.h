// What a text's plan says about splitting its work, and about taking it up again.
#ifndef DQUOB_QUERY_PARTITIONING_H_
#define DQUOB_QUERY_PARTITIONING_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/reach.h"

namespace dquob {

struct Traits {
  bool is_stateful = false;
  // Whether its results' order is the same however its channels interleave.
  bool is_orderly = true;
  Reach reach;
  // The channels that it reads only as [LATEST].
  std::set<std::string> standing;
  // If its keys are split: a column of its results that holds the key, if there is one.
  std::string key;
};

struct Demands {
  bool splits_keys = false;  // It gets only a share of each channel.
  bool resumes = false;      // It is to go on from a stored place.
};

// `rules` are the script's, compiled with `options`. `keys` has the expression by which each
// channel is split. Refuses, with the place in the text and the reason, a text whose answer would
// not survive `demands`.
absl::StatusOr<Traits> Analyse(const Script& script, const CompileOptions& options,
                               const std::vector<CompiledRule>& rules,
                               const std::map<std::string, std::string>& keys, Demands demands);

// Refuses a text whose events cannot each be handled alone, by any member of a group.
absl::Status CheckStateless(const Script& script, const std::vector<CompiledRule>& rules);

}  // namespace dquob

#endif  // DQUOB_QUERY_PARTITIONING_H_
