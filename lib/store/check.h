#ifndef STORE_CHECK_H
#define STORE_CHECK_H

#include "client/checker.h"
#include "client/client.h"

void store_check(struct client *self, struct checker *checker);

#endif
