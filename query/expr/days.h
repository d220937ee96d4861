// Arithmetic that counts days; see ValueType::Date and ValueType::Days.
#ifndef DQUOB_QUERY_EXPR_DAYS_H_
#define DQUOB_QUERY_EXPR_DAYS_H_

#include "query/expr/arithmetic.h"
#include "query/expr/tree.h"

namespace dquob::expr {

// A date plus or minus an integer, or a date minus a date. Null for any other operands.
NodePtr MakeDateArithmetic(Arithmetic op, const NodePtr& left, const NodePtr& right, Span span);

// Whether `node` is one of those: (date, days) for the first two, and (date, date) for the last.
bool AddsDays(const Node& node);
bool SubtractsDays(const Node& node);
bool IsDateDifference(const Node& node);

// An integer count of days, as a duration.
NodePtr DaysAsDuration(const NodePtr& days);

// If one operand is a number of days and the other a timestamp or duration, makes the former a
// duration. A stored duration beside a date or a number of days becomes a duration again first.
void ReadDaysAsDuration(NodePtr& left, NodePtr& right);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_DAYS_H_
