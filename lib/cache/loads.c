#include "cache/loads.h"

#include "os/clock.h"
#include "os/error.h"

struct same_subject {
	uint64_t subject;
	struct cds_list_head loads;
};

int loads_add(struct loads *loads, struct shmbus_load *load)
{
	uint64_t subject = load->draft.key.subject;
	struct same_subject *same = tree_find(&loads->by_subject, subject);

	if (!same && (same = tree_add(&loads->by_subject, subject, sizeof(*same))))
		CDS_INIT_LIST_HEAD(&same->loads);
	if (!same)
		return fail_no_memory();
	load->thread = pthread_self();
	load->began = clock_now();
	load->began_at = loads->now;
	CDS_INIT_LIST_HEAD(&load->waiters);
	cds_list_add(&load->link, &same->loads);
	return 0;
}

void loads_remove(struct loads *loads, struct shmbus_load *load)
{
	struct same_subject *same = tree_find(&loads->by_subject, load->draft.key.subject);

	cds_list_del(&load->link);
	if (cds_list_empty(&same->loads))
		tree_delete(&loads->by_subject, same);
}

struct shmbus_load *loads_find(struct loads *loads, const struct item_key *key)
{
	struct same_subject *same = tree_find(&loads->by_subject, key->subject);
	struct shmbus_load *load, *found = NULL;

	if (!same)
		return NULL;
	cds_list_for_each_entry(load, &same->loads, link) {
		const struct item_key *other = &load->draft.key;

		if (other->size != key->size ||
		    (key->size && memcmp(other->bytes, key->bytes, key->size) != 0))
			continue;
		if (pthread_equal(load->thread, pthread_self()))
			return load;
		if (!load->is_overtaken && load->began_at >= loads->flushed_at)
			found = load;
	}
	return found;
}

void loads_overtake(struct loads *loads, uint64_t subject)
{
	struct same_subject *same = tree_find(&loads->by_subject, subject);
	struct shmbus_load *load;

	loads->now++;
	if (subject_kind(subject) == SUBJECT_TAG)
		loads->any_tag_at = loads->tags_at[subject_hash(subject) % TAG_STAMPS] = loads->now;
	else if (subject_kind(subject) != SUBJECT_KEY)
		loads->flushed_at = loads->now;
	else if (same)
		cds_list_for_each_entry(load, &same->loads, link)
			load->is_overtaken = true;
}

bool load_was_overtaken(const struct loads *loads, const struct shmbus_load *load, bool failed)
{
	for (uint32_t i = 0; i < load->draft.tag_count; i++)
		if (loads->tags_at[subject_hash(load->draft.tags[i]) % TAG_STAMPS] > load->began_at)
			return true;
	return load->is_overtaken || loads->flushed_at > load->began_at ||
	       (failed && loads->any_tag_at > load->began_at);
}
