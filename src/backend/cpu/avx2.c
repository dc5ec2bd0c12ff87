/* The vector loops in AVX2. */
#include "backend/cpu/simd.h"

#ifdef __x86_64__
#include "backend/cpu/u64x4.h"

#include "backend/cpu/simd_loops.h"

SimdLoop *avx2_loop(Step step) { return SIMD_LOOPS[step]; }
#endif
