/* --join: the outputs of shards, copied one after another. */
#include "base/fatal.h"
#include "exec/output.h"
#include "exec/stats.h"
#include "plan/operators.h"

void run_join(const Plan *plan) {
  output_open(plan);
  Writer *writer = output_streaming_writer();
  uint8_t *piece = allocate(LARGE_PIECE, 1);
  stats_phase("write", inputs_size(plan->input.inputs));
  for (size_t input = 0; input < inputs_count(plan->input.inputs); input++) {
    Source *source = inputs_open(plan->input.inputs, input);
    uint64_t copied = 0;
    for (size_t size; (size = source_read(source, piece, LARGE_PIECE)); copied += size) {
      writer_put(writer, writer_next(writer), piece, size, true);
      stats_advance(size);
    }
    inputs_close(source, copied);
  }
  output_finish();
}
