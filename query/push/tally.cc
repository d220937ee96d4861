#include "query/push/tally.h"

#include "dquob/limits.h"
#include "query/push/needs.h"

namespace dquob {
namespace {

// Whether it was the last.
template <typename Key>
bool CountDown(std::map<Key, size_t>& counts, const Key& key) {
  const auto entry = counts.find(key);
  if (--entry->second > 0) return false;
  counts.erase(entry);
  return true;
}

}  // namespace

void PortionTally::Add(const Portion& portion) {
  ++readers_;
  whole_ += portion.whole ? 1 : 0;
  for (const std::string& column : portion.columns) ++columns_[column];
  for (const Cut& cut : portion.cuts) ++cuts_[cut];
  for (const Portion::Alternative& terms : portion.rows) {
    if (++alternatives_[terms] > 1) continue;
    for (const Portion::Term& term : terms) {
      ++terms_[term.key];
      bytes_ += term.key.size();
    }
  }
}

void PortionTally::Remove(const Portion& portion) {
  --readers_;
  whole_ -= portion.whole ? 1 : 0;
  for (const std::string& column : portion.columns) CountDown(columns_, column);
  for (const Cut& cut : portion.cuts) CountDown(cuts_, cut);
  for (const Portion::Alternative& terms : portion.rows) {
    if (!CountDown(alternatives_, terms)) continue;
    for (const Portion::Term& term : terms) {
      CountDown(terms_, term.key);
      bytes_ -= term.key.size();
    }
  }
}

Portion PortionTally::Union() const {
  Portion all{.whole = whole_ > 0};
  if (!all.whole) {
    for (const auto& [column, count] : columns_) all.columns.insert(column);
    AddCuts(all);
  }
  if (alternatives_.contains({})) return all;
  all.rows.clear();
  if (alternatives_.size() > kMaxAlternatives || bytes_ > kMaxBytes) {
    all.rows.insert(SharedTerms());
  } else {
    for (const auto& [terms, count] : alternatives_) all.rows.insert(all.rows.end(), terms);
  }
  return all;
}

void PortionTally::AddCuts(Portion& all) const {
  for (const auto& [cut, count] : cuts_) {
    if (HasColumnsOf(all.columns, cut)) continue;
    if (all.cuts.size() < Cut::kMaxInAFetch) {
      all.cuts.insert(cut);
    } else {
      all.columns.insert(cut.columns.begin(), cut.columns.end());
    }
  }
  std::erase_if(all.cuts, [&](const Cut& cut) { return HasColumnsOf(all.columns, cut); });
}

Portion::Alternative PortionTally::SharedTerms() const {
  Portion::Alternative shared;
  size_t room = Limits().query_bytes / 4;
  for (const Portion::Term& term : alternatives_.begin()->first) {
    if (terms_.at(term.key) < alternatives_.size() || term.key.size() > room) continue;
    room -= term.key.size();
    shared.insert(term);
  }
  return shared;
}

}  // namespace dquob
