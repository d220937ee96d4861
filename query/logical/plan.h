// The logical plan of a statement: a tree of operators, with every name resolved and nothing
// compiled. It points into its script and its CompileOptions, which must outlive it.
#ifndef DQUOB_QUERY_LOGICAL_PLAN_H_
#define DQUOB_QUERY_LOGICAL_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "query/aggregate/bind.h"
#include "query/compiler.h"
#include "query/expr/bind.h"
#include "query/expr/columns.h"
#include "query/expr/replacement.h"
#include "query/join/bind.h"
#include "query/operators/sort.h"
#include "query/operators/unnest.h"
#include "query/over/bind.h"
#include "query/reach.h"
#include "query/state/clocks.h"

namespace dquob::logical {

struct Node;
// A subquery that is read twice is one node.
using NodePtr = std::shared_ptr<const Node>;

// Scan, Project and Union give streams of records. The others give rows: an event of each input of
// the select, and the values that operators have supplied.

// A channel, or a view of the same text.
struct Scan {};

// The events of one stream that meet `where`, or else the rows of `join`.
struct Rows {
  size_t lead() const { return envelopes[0]; }

  expr::Scope scope;
  std::vector<expr::Term> where;
  std::optional<join::BoundJoin> join;
  std::optional<size_t> forwarded;  // The input whose records become the results, if any does.
  // A row has the envelope of the first of these inputs that it has.
  std::vector<size_t> envelopes = {0};
  const ast::Select* syntax = nullptr;
};

using Aggregate = aggregate::BoundAggregate;
using Over = over::BoundOver;

struct Keep {
  expr::NodePtr condition;
  std::string text;  // For `explain`; may be empty.
};

struct Unnest {
  UnnestPlan plan;
  std::string text;
};

struct Limit {
  RowRange range;
};

// Makes records of rows.
struct Project {
  // It forwards that input's record, with any `replacements`; or else makes one of `columns`.
  std::optional<size_t> forwarded;
  std::vector<expr::Replacement> replacements;
  std::vector<expr::Column> columns;
  // If there are keys, it gives the records in `range` of that order.
  std::vector<SortKey> order;
  RowRange range;
  std::string order_text;
  // What its select needs of each input, but for the terms that are on that input alone.
  std::vector<Need> needs;
  // The same, without what it only hands on: a forwarded record, and the fields that are whole
  // columns. Empty if the select looks at those, as an aggregate or a sort does.
  std::vector<Need> own_needs;
};

struct Union {};

// What follows from an operator and all that it reads, up to the scans.
struct Properties {
  bool pure = true;         // It may be run twice, or once for several readers.
  bool stateful = false;    // It holds something between events.
  bool multiplies = false;  // One event can give several results.
  // Whether its order is the same however its channels interleave.
  bool orderly = true;
  // Whether that order is one of its own making, which the envelopes do not show.
  bool has_own_order = false;
  uint64_t paths = 1;  // The ways by which an event can come from a scan.
  Clocks clocks;
  // Of this operator alone, unless it is a join.
  Reach reach;
};

struct Node {
  template <typename Operator>
  const Operator* As() const {
    return std::get_if<Operator>(&op);
  }
  // Of a node that gives rows, or a Project: where those begin.
  const Node& Source() const { return As<Rows>() != nullptr ? *this : inputs[0]->Source(); }

  std::variant<Scan, Rows, Aggregate, Over, Keep, Unnest, Limit, Project, Union> op;
  std::vector<NodePtr> inputs;
  Span span;
  ChannelType type;  // Of a stream. Only a Scan's has a name.
  Properties properties;
};

// Derives the properties of `node`, and for a Project or Union the rest of a type that has its
// schema. A Scan's clocks are kept.
NodePtr Make(Node node);

// The expressions that the operator itself computes, but for a join's.
expr::Nodes ExpressionsOf(const Node& node);

}  // namespace dquob::logical

#endif  // DQUOB_QUERY_LOGICAL_PLAN_H_
