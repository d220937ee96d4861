#ifndef DQUOB_QUERY_REACH_H_
#define DQUOB_QUERY_REACH_H_

#include <cstdint>
#include <optional>

namespace dquob {

// How far behind the least of its inputs' progress an event can be, and still affect a result to
// come. Nothing if there is no bound by that clock.
struct Reach {
  static Reach Unbounded() { return {std::nullopt, std::nullopt}; }
  // A stage that looks back by one clock has no bound by the other.
  static Reach By(bool steps, int64_t extent) {
    if (extent >= kFar) return Unbounded();
    return steps ? Reach{std::nullopt, extent} : Reach{extent, std::nullopt};
  }

  // Adds a stage.
  Reach& operator+=(const Reach& other) {
    time_ns = Sum(time_ns, other.time_ns);
    steps = Sum(steps, other.steps);
    return *this;
  }

  std::optional<int64_t> time_ns = 0;
  std::optional<int64_t> steps = 0;

 private:
  static constexpr int64_t kFar = INT64_MAX / 4;

  static std::optional<int64_t> Sum(std::optional<int64_t> a, std::optional<int64_t> b) {
    return a && b && *a + *b < kFar ? std::optional(*a + *b) : std::nullopt;
  }
};

}  // namespace dquob

#endif  // DQUOB_QUERY_REACH_H_
