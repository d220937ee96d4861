#ifndef DQUOB_QUERY_PUSH_TALLY_H_
#define DQUOB_QUERY_PUSH_TALLY_H_

#include <cstddef>
#include <map>
#include <string>

#include "query/push/portion.h"

namespace dquob {

// What the readers of one channel need between them. No call takes longer for there being
// thousands, but for a logarithm.
class PortionTally {
 public:
  // Beyond these, the union has only the terms that all the alternatives share.
  static constexpr size_t kMaxAlternatives = 256;
  static constexpr size_t kMaxBytes = size_t{64} << 10;

  void Add(const Portion& portion);
  // Only what was added.
  void Remove(const Portion& portion);

  bool empty() const { return readers_ == 0; }
  // Covers each of them. It has no cut whose columns it has, and at most Cut::kMaxInAFetch.
  Portion Union() const;

 private:
  Portion::Alternative SharedTerms() const;
  void AddCuts(Portion& all) const;

  size_t readers_ = 0;
  // These count readers.
  size_t whole_ = 0;
  std::map<std::string, size_t> columns_;
  std::map<Cut, size_t> cuts_;
  std::map<Portion::Alternative, size_t> alternatives_;
  // These are of the distinct alternatives.
  std::map<std::string, size_t> terms_;
  size_t bytes_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_PUSH_TALLY_H_
