/* The message for a bad record or result. */
#pragma once

#include "plan/plan.h"
#include "record/step.h"

typedef struct {
  FaultKind kind;
  /* What the kind is about, as record/fault.h groups them: a column, or one of the output's. */
  uint32_t subject;
  Source source; /* has no name for a result that belongs to no one record, such as a group's sum */
  const Projection *projection; /* that the column is in; NULL for the input's own */
  uint64_t line;                /* where the record starts; in binary input, its index from 0 */
  /* The record, in host memory. For FAULT_RECORD_TOO_LONG and FAULT_UNCLOSED_QUOTE, as much of it
   * as was read; for FAULT_PARTIAL_RECORD, the bytes left over. */
  Span record;
  Span value; /* of that column; for one of the output's, the group's key if there is no source */
} Diagnostic;

static inline Diagnostic diagnostic_of_fault(uint64_t code) {
  return (Diagnostic){.kind = fault_kind(code), .subject = fault_subject(code)};
}

/* Ends the process with one line that names the place, the cause and the cure. */
_Noreturn void diagnose(const Plan *plan, const Diagnostic *diagnostic);

/* Keeps a fault of the output stage, and gives the subject by which FAULT_IN_OUTPUT_STAGE names it.
 */
uint32_t diagnostic_remember(const Diagnostic *diagnostic);

/* Keeps the diagnostic of least `order` that workers offer, and of equals the last. */
typedef struct {
  Diagnostic diagnostic;
  uint64_t order;
} FirstDiagnostic;

void diagnostic_offer(FirstDiagnostic *first, uint64_t order, const Diagnostic *diagnostic);

/* Ends the process with it, if there is one. */
void diagnose_first(const Plan *plan, const FirstDiagnostic *first);
