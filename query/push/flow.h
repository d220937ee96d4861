#ifndef DQUOB_QUERY_PUSH_FLOW_H_
#define DQUOB_QUERY_PUSH_FLOW_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "query/compiler.h"
#include "query/push/passage.h"

namespace dquob {

// The way from a statement's inputs, through its subqueries, to its results.
struct NeedFlow {
  struct Source {
    bool is_stream = false;
    size_t index = 0;  // Into `streams`, or else the rule's inputs.
    Need need;
    std::optional<Passage> passage;
  };

  // What each subquery reads, after those that it reads. The last is the statement's own query.
  std::vector<std::vector<Source>> streams;
  // Whether only other statements of the script read its results.
  bool is_private = false;
};

// Narrows what the inputs of `rules` need, by what is read of their subqueries and private views.
// Each rule has a flow, and comes after the rules that it reads.
void PassNeedsDown(std::span<const NeedFlow> flows, std::span<CompiledRule> rules);

}  // namespace dquob

#endif  // DQUOB_QUERY_PUSH_FLOW_H_
