/* Covariance, correlation, skewness and kurtosis, from the sums in a group's state. */
#pragma once

#include "aggregate/table.h"

/* The statistic as an EXACT_RATIO or an EXACT_RATIO_ROOT. */
typedef struct {
  ExactForm form;
  ExactColumn dividend, divisor;
} Ratio;

Ratio moments_ratio(Worker *worker, const Snapshot *snapshot, const Aggregate *aggregate);
