// Finds the cuts in bound expressions; see Cut, in query/need.h.
#ifndef DQUOB_QUERY_EXPR_CUTS_H_
#define DQUOB_QUERY_EXPR_CUTS_H_

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "query/expr/annex.h"
#include "query/expr/scope.h"
#include "query/need.h"

namespace dquob::expr {

// Whether `syntax`, bound as `node`, takes a part or a summary of a vector, and reads one input.
bool MayBeCut(const ast::Expr& syntax, const Node& node);

// What the expressions of one select read. They are noted before they are optimised, so the columns
// serve any values of the parameters.
class CutLog {
 public:
  explicit CutLog(size_t inputs) : needs_(inputs, Need{.whole = false}) {}

  // `value`, a whole expression, with the largest of its `cuttable` parts made to read annexes.
  // What is only the path of a field is left for the caller to note.
  NodePtr Place(const NodePtr& value, const Scope& scope,
                std::span<const std::pair<NodePtr, const ast::Expr*>> cuttable);

  // By input: the cuts, and the columns that are read outside them.
  const std::vector<Need>& needs() const { return needs_; }
  // Whether an expression that is spelt so has been cut.
  bool Has(const ast::Expr& syntax) const;

 private:
  class Placer;

  std::vector<Need> needs_;
  std::set<std::string> spellings_;
};

// Adds to `needs`, by input, the columns that `value` reads outside its cuts.
void NoteColumns(const Node& value, std::span<Need> needs);

// Nothing unless `cut` has the same form and columns in `schema` as where it was found.
std::optional<BoundCut> BindCut(const Cut& cut, const Schema& schema);

// The same of other fields, one for each of its columns. Nothing if the text would be too long.
std::optional<Cut> OfColumns(const Cut& cut, std::vector<std::string> columns);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_CUTS_H_
