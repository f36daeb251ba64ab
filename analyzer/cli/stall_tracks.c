#include "analyzer/cli/stall_tracks.h"

#include "analyzer/explain/piece_words.h"
#include "analyzer/explain/selection.h"
#include "analyzer/explain/wording.h"
#include "analyzer/tally/tally.h"

struct stall_track {
	struct tracks *tracks;
	const struct stall *stall;
	uint64_t track;
};

static bool add_piece(void *owner, const struct piece *piece)
{
	const struct stall_track *track = owner;
	const char *codes[] = { piece->code.span, piece->code.activity, piece->code.symbol };
	SCOPED(free) struct text name = { 0 }, detail = { 0 };

	text_printf(&name, "%s%s", cause_names[piece->cause], piece->culprit.comm ? ": " : "");
	if (piece->culprit.comm)
		word_thread(&name, &piece->culprit, false);
	word_thread(&detail, &track->stall->links.at[piece->link].who, false);
	text_printf(&detail, " on the path ");
	stall_put_chain(track->stall, piece->link, &detail);
	for (size_t i = 0; i < COUNT_OF(codes); i++) {
		if (codes[i])
			text_printf(&detail, ", in %s", codes[i]);
	}
	tracks_begin_slice(track->tracks, track->track, piece->start, name.at, detail.at);
	tracks_end_slice(track->tracks, track->track, piece->end);
	return true;
}

struct error *tracks_add_stalls(struct tracks *tracks, const struct stalls *stalls)
{
	VECTOR_EACH(stall, stalls) {
		SCOPED(free) struct text name = { 0 }, headline = { 0 }, cause = { 0 };

		text_printf(&name, "Stall %td: ", stall - stalls->at + 1);
		word_thread(&name, &(struct sched_task){ stall->comm, stall->pid }, false);
		word_headline(stall, &headline);
		word_main_cause(stall, &cause);

		struct stall_track track = { tracks, stall, tracks_add(tracks, 0, name.at) };

		tracks_begin_slice(tracks, track.track, stall->start, headline.at, cause.at);
		TRY(stall_read_pieces(stalls, stall, add_piece, &track));
		tracks_end_slice(tracks, track.track, stall->end);
	}
	return NULL;
}

struct waiter {
	uint64_t track;
	int64_t last_end;
};

struct error *tracks_add_lock_waits(struct tracks *tracks, const struct tally *tally,
				    const struct cutting *cutting)
{
	const struct analysis *table = tally->query->analysis;
	SCOPED(stretch_reader) struct stretch_reader list = { 0 };
	uint64_t parent = 0;
	struct map waiters;

	if (!table->stall->lock_track)
		return NULL;
	map_init(&waiters, 1, sizeof(struct waiter));
	for (stretch_reader_init(&list, &tally->list, tally->query); list.has_entry;
	     stretch_reader_next(&list)) {
		struct stall wait;
		const char *subject = listed_stall(table, &list.entry, &wait);

		if (wait.start == wait.end || wait.end < cutting->start ||
		    (cutting->end && wait.start > cutting->end))
			continue;

		struct waiter *waiter = map_insert(&waiters, MAP_KEY(wait.pid));

		if (!waiter->track) {
			SCOPED(free) struct text name = { 0 };

			word_thread(&name, &(struct sched_task){ wait.comm, wait.pid }, false);
			parent = parent ?: tracks_add(tracks, 0, table->stall->lock_track);
			waiter->track = tracks_add(tracks, parent, name.at);
		}
		/* The idle tasks share a pid, and slices that cross would end each other. */
		if (wait.start < waiter->last_end && !wait.pid)
			continue;
		waiter->last_end = wait.end;
		tracks_begin_slice(tracks, waiter->track, MAX(wait.start, 0), subject ?: "unknown",
				   NULL);
		tracks_end_slice(tracks, waiter->track, wait.end);
	}
	map_deinit(&waiters);
	return spill_reader_error(list.bytes);
}
