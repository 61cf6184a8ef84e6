/* The part of a survey that is counters. */
#ifndef BUSCTL_COUNTERS_H
#define BUSCTL_COUNTERS_H

#include "survey.h"

int counters_take(struct shmbus *bus, struct survey *survey);

#endif
