#ifndef CACHE_CHECK_H
#define CACHE_CHECK_H

#include "client/checker.h"
#include "client/client.h"

void cache_check(struct client *self, struct checker *checker);

#endif
