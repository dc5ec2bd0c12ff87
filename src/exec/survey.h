/* Keeping the censuses of a job's columns (plan/census.h) up to date. */
#pragma once

#include "exec/batch.h"
#include "io/state.h"

/* Whether the batch may have news for a census. Workers ask this side by side. */
bool survey_finds_news(Batch *batch);

/* Adds the news, and cuts the batch at a value that clashes. Batches take turns at this. */
void survey_add_news(Batch *batch);

/* The censuses as a state's head has them. */
Span survey_for_state(const Plan *plan);

/* Adds those of a state's head. Gives false if they are damaged, and ends the process on a clash.
 */
bool survey_add_state(const Plan *plan, const StateHead *head);
