#ifndef DQUOB_QUERY_EXPR_ARRAY_HUGE_PAGES_H_
#define DQUOB_QUERY_EXPR_ARRAY_HUGE_PAGES_H_

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace dquob::expr {

// For memory that is about to be filled. If it is fresh from the system, a fault for each small
// page would take longer than the filling. It is only advice, so it cannot fail.
inline void PreferHugePages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = size_t{2} << 20;
  if (bytes < 2 * kHugePage) return;
  const size_t skipped = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  madvise(static_cast<char*>(memory) + skipped, (bytes - skipped) / kHugePage * kHugePage,
          MADV_HUGEPAGE);
#endif
}

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_HUGE_PAGES_H_
