/* Reading a term's mailbox, which one worker does at a time. */
#ifndef SERVICE_INTAKE_H
#define SERVICE_INTAKE_H

#include "service/term.h"

/* Wait for one request and admit it. Called and left with the term locked. */
void intake_read(struct term *term, bool spins);

#endif
