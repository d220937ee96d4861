#ifndef DQUOB_QUERY_JOIN_ECHOES_H_
#define DQUOB_QUERY_JOIN_ECHOES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "dquob/item.h"
#include "query/join/plan.h"

namespace dquob::join {

// A channel that a join reads under several aliases brings each late event and each Gap several
// times. This tells the first from the rest. When in doubt it calls a loss a new one.
class Echoes {
 public:
  explicit Echoes(std::span<const InputPlan> inputs);

  // Whether another input has already brought it.
  bool Repeats(size_t input, const Envelope& late);
  bool Repeats(size_t input, const Gap& gap);

 private:
  using Heard = std::map<std::string, std::vector<uint64_t>>;  // How often, for each input.

  bool Hear(size_t input, const std::string& what);

  std::vector<std::string> channels_;  // By input; empty for the only one on its channel.
  Heard heard_;
  std::vector<Heard::iterator> ring_;  // The same, in the order in which to forget them.
  size_t oldest_ = 0;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_ECHOES_H_
