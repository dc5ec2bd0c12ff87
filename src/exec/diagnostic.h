/* The message for a bad record. */
#pragma once

#include "plan/plan.h"
#include "record/fault.h"

typedef struct {
  FaultKind kind;
  /* NULL for a result that belongs to no one record, such as a group's sum. */
  const Source *source;
  uint64_t line; /* where the record starts; in binary input, its index from 0 */
  /* The record, in host memory. For FAULT_RECORD_TOO_LONG and FAULT_UNCLOSED_QUOTE, as much of it
   * as was read; for FAULT_PARTIAL_RECORD, the bytes left over. */
  Span record;
  /* What the kind is about, as record/fault.h groups them: a field, a node or an output column. */
  uint32_t subject;
  Span value; /* of that field; for an output column, the group's key if there is no source */
} Diagnostic;

/* Ends the process with one line that names the place, the cause and the cure. */
_Noreturn void diagnose(const Plan *plan, const Diagnostic *diagnostic);
