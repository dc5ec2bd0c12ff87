/* Quantiles, iqr and mad, from the sorted values of groups. */
#pragma once

#include "aggregate/collected.h"

/* Some groups, by their numbers in a collection of one column's values. */
typedef struct {
  Worker *worker;
  size_t count;
  const uint32_t *groups;
  const Collected *collected;
  const InputPlan *input;
  uint32_t column;
} SortedGroups;

/* The result of each group is its row of `multiples` over `denominator`. */
typedef struct {
  ExactColumn multiples;
  uint64_t denominator;
} Fractions;

Fractions quantiles_finish(const SortedGroups *job, const Aggregate *aggregate);

/* The same, leaving nothing else in the scratch: the working takes ten times as much. */
Fractions quantiles_finish_tidily(const SortedGroups *job, const Aggregate *aggregate);
