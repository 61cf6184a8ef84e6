#include "service/intake.h"

/* A request that finds no memory is tried for this long. Then its call times out, and says why. */
#define SHORTAGE_PATIENCE SECOND
#define SHORTAGE_POLL MILLISECOND

static int receive(struct shmbus_channel *mailbox, bool spins, struct shmbus_message *message)
{
	int64_t spin_span = mailbox->spin_span;
	int rc;

	if (!spins)
		mailbox->spin_span = 1;
	rc = shmbus_receive(mailbox, message, SHMBUS_FOREVER);
	if (!spins)
		mailbox->spin_span = spin_span;
	return rc;
}

/* It leaves the term locked. */
static void admit(struct term *term, const struct shmbus_message *message)
{
	struct deadline deadline = { .timeout = SHORTAGE_PATIENCE };

	for (bool has_failed = false;; has_failed = true) {
		struct job *job = NULL;
		int rc = job_read(term, message, &job);
		bool is_short;

		term_lock(term);
		if (rc == 0)
			rc = job_admit(job);
		is_short = rc == -ENOMEM || rc == -ENOSPC || rc == -ENFILE;
		if (unlikely(is_short || has_failed))
			failure_write(term->member.entry, is_short ? shmbus_last_error() : "");
		if (likely(!is_short) || term->workers.stopping || deadline_passed(&deadline))
			return;
		term_unlock(term);
		nap(SHORTAGE_POLL);
	}
}

void intake_read(struct term *term, bool spins)
{
	struct shmbus_message message;
	int rc;

	term->workers.reading = true;
	term_unlock(term);
	rc = receive(term->mailbox, spins, &message);
	if (rc == 0)
		admit(term, &message);
	else
		term_lock(term);
	term->workers.reading = false;
	if (rc < 0 && rc != -ECANCELED) {
		/* If the bus is being closed, the steward sees that first. */
		term->workers.mailbox_is_damaged = term->workers.stopping = true;
		term_wake_steward(term);
	}
}
