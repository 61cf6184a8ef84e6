#ifndef SERVICE_CHECK_H
#define SERVICE_CHECK_H

#include "client/checker.h"
#include "client/client.h"

void service_check(struct client *self, struct checker *checker);

#endif
