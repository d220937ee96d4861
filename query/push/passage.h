#ifndef DQUOB_QUERY_PUSH_PASSAGE_H_
#define DQUOB_QUERY_PUSH_PASSAGE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "query/compiler.h"
#include "query/expr/annex.h"
#include "query/logical/plan.h"
#include "query/push/portion.h"

namespace dquob {

// How a select hands one of its inputs on to its results.
struct Passage {
  // What it needs of the input, if its readers need only `wanted` of the results. `need` is what it
  // would need for all of them.
  Need Narrowed(const Need& need, const Portion& wanted) const;

  ChannelType input;
  Need own;               // The columns and cuts that it reads for itself.
  bool forwards = false;  // Whether the input's records are the results.
  // If not: the columns of the results that are fields of the input, with those fields' names.
  std::map<std::string, std::string> fields;
  // Whether a result can come from an event that arrived under other values of the parameters.
  bool holds_rows = false;
  // Whether leaving out an event only leaves out its result: no other result, and no Gap.
  bool takes_terms = false;
};

// For a Project or Union: one for each stream that it reads, in the order of LowerOne. Nothing
// where it needs the same whatever its readers do.
std::vector<std::optional<Passage>> PassagesOf(const logical::Node& plan);

// The fields behind Passage::fields, for a Project that makes a new record.
std::vector<expr::CarriedField> CarriedFields(const logical::Node& select);

}  // namespace dquob

#endif  // DQUOB_QUERY_PUSH_PASSAGE_H_
