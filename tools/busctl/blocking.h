/* Who blocks whom. */
#ifndef BUSCTL_BLOCKING_H
#define BUSCTL_BLOCKING_H

#include "survey.h"

/*
 * Give each pending row of survey->locks "blocked_by", the clients of the nearest requests ahead
 * that conflict with it. Fill survey->cycles, and give the rows that are in one "cycle": true.
 */
void blocking_explain(struct survey *survey);

#endif
