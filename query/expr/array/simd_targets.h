// Which instruction sets the SIMD kernels are compiled for. Include it before any header of
// Highway.
//
// On x86 they are the baseline and AVX2; on Arm, NEON. The kernels mostly wait for memory, so more
// would only lengthen the build. Highway gives better x86 targets lower bits.
#ifndef DQUOB_QUERY_EXPR_ARRAY_SIMD_TARGETS_H_
#define DQUOB_QUERY_EXPR_ARRAY_SIMD_TARGETS_H_

#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  ((HWY_AVX2 - 1) | HWY_SSE4 | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#endif

#endif  // DQUOB_QUERY_EXPR_ARRAY_SIMD_TARGETS_H_
