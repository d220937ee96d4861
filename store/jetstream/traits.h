// What a text's plan says about splitting its work, and about taking it up again.
#ifndef DQUOB_STORE_JETSTREAM_TRAITS_H_
#define DQUOB_STORE_JETSTREAM_TRAITS_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "store/jetstream/format.h"

namespace dquob::jetstream {

// How far behind the least of its inputs' progress an event can be, and still affect a result to
// come. Nothing if there is no bound by that clock.
struct Reach {
  std::optional<int64_t> time_ns = 0;
  std::optional<int64_t> steps = 0;
};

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

// `rules` are the script's, compiled with `options`. Refuses, with the place in the text and the
// reason, one whose answer would not survive `demands`.
absl::StatusOr<Traits> Analyse(const Script& script, const CompileOptions& options,
                               const std::vector<CompiledRule>& rules,
                               const std::vector<Description>& channels, Demands demands);

// Refuses a text whose events cannot each be handled alone, by any member of a group.
absl::Status CheckStateless(const Script& script, const std::vector<CompiledRule>& rules);

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_TRAITS_H_
