/* The vector loops in AVX2. */
#include "backend/cpu/simd.h"

#ifdef __x86_64__
#include "backend/cpu/u64x4.h"

#include "backend/cpu/simd_loops.h"

SimdLoop *avx2_loop(Step step) { return SIMD_LOOPS[step]; }

size_t avx2_produce(Producer producer, const void *arguments, size_t begin, size_t end,
                    Sink *sink) {
  return produce_vectors(producer, arguments, begin, end, sink);
}
#endif
