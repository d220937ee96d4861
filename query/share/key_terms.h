// Says which keys of an expression meet a simple condition on it.
#ifndef DQUOB_QUERY_SHARE_KEY_TERMS_H_
#define DQUOB_QUERY_SHARE_KEY_TERMS_H_

#include <optional>
#include <span>
#include <string_view>

#include "channels/index/outline.h"
#include "query/expr/tree.h"

namespace dquob {

// `subject` is inline-safe and reads one input. Each term holds for every event that makes the
// condition TRUE. There is none if the condition is not one that keys can narrow down.

// `subject <comparison> constant`, for any of `constants`.
std::optional<KeyTerm> ComparedTerm(const expr::NodePtr& subject, expr::Comparison comparison,
                                    std::span<const expr::NodePtr> constants);
// `subject IS NULL`
std::optional<KeyTerm> NullTerm(const expr::NodePtr& subject);
// `subject LIKE pattern`, with no escape character.
std::optional<KeyTerm> LikeTerm(const expr::NodePtr& subject, std::string_view pattern);

// Puts the ranges in order, and merges those that overlap.
void Normalise(KeyTerm& term);

}  // namespace dquob

#endif  // DQUOB_QUERY_SHARE_KEY_TERMS_H_
