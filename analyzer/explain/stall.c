#include "analyzer/explain/stall.h"

const char *const cause_names[] = { "running", "preempted", "irq",     "idle", "timer",
				    "io",      "throttled", "unknown", NULL };

struct time_range stall_window(const struct stall *stall, const struct recording *recording)
{
	return (struct time_range){
		MAX(stall->start, MAX(recording->found.first, recording->cutting.whole_from)),
		MIN(stall->end, recording_end(recording)),
	};
}

bool stall_has_on_path(const struct stall *stall, int32_t pid)
{
	VECTOR_EACH(link, &stall->links) {
		if (link->who.pid == pid)
			return true;
	}
	return false;
}

void stall_clear(struct stall *stall)
{
	/* Millions of stalls have handed their memory on, and even a call to free nothing tells. */
	if (stall->links.at || stall->shares.at || stall->batches.at) {
		free(TAKE(stall->links.at));
		free(TAKE(stall->shares.at));
		free(TAKE(stall->batches.at));
	}
	stall->links.count = stall->shares.count = stall->batches.count = 0;
	stall->links.capacity = stall->shares.capacity = stall->batches.capacity = 0;
	stall->slept = 0;
}

void stalls_scope_end(struct stalls *stalls)
{
	VECTOR_EACH(stall, stalls)
		stall_clear(stall);
	free(stalls->at);
	if (stalls->pieces)
		spill_deinit(stalls->pieces);
	free(stalls->pieces);
}

static const size_t kept_names[] = {
	offsetof(struct piece, culprit.comm), offsetof(struct piece, code.span),
	offsetof(struct piece, code.cgroup),  offsetof(struct piece, code.activity),
	offsetof(struct piece, code.symbol),  offsetof(struct piece, code.callchain),
};

void stall_keep_piece(struct stalls *stalls, struct stall *stall, const struct piece *piece)
{
	struct spill *spill = stalls->pieces;
	size_t count = stall->batches.count;

	if (stall->keeps_no_pieces)
		return;
	if (!count || stall->batches.at[count - 1].end != spill_size(spill))
		*VECTOR_PUSH(&stall->batches) = (struct piece_batch){ spill_size(spill) };
	spill_put(spill, piece->end - piece->start);
	spill_put(spill, (uint64_t)piece->link << 4 | piece->is_continued << 3 | piece->cause);
	spill_put(spill, zigzag(piece->culprit.pid));
	for (size_t i = 0; i < COUNT_OF(kept_names); i++)
		spill_put(spill,
			  (uintptr_t) * (const char *const *)(const void *)((const char *)piece +
									    kept_names[i]));
	stall->batches.at[stall->batches.count - 1].end = spill_size(spill);
	stall->batches.at[stall->batches.count - 1].count++;
}

struct error *stall_read_pieces(const struct stalls *stalls, const struct stall *stall,
				bool (*take)(void *owner, const struct piece *piece), void *owner)
{
	struct piece piece = { .end = stall->start };

	VECTOR_EACH(batch, &stall->batches) {
		SCOPED(free)
		struct spill_reader *reader = spill_reader_create(stalls->pieces, batch->offset);

		for (size_t i = 0; i < batch->count; i++) {
			piece.start = piece.end;
			piece.end += (int64_t)spill_get(reader);

			uint64_t place = spill_get(reader);

			piece.link = place >> 4;
			piece.is_continued = place & 8;
			piece.cause = place & 7;
			piece.culprit.pid = (int32_t)unzigzag(spill_get(reader));
			for (size_t name = 0; name < COUNT_OF(kept_names); name++)
				*(const char **)(void *)((char *)&piece + kept_names[name]) =
					(const char *)(uintptr_t)spill_get(reader);
			if (reader->failure || !take(owner, &piece))
				return spill_reader_error(reader);
		}
	}
	return NULL;
}

void stall_put_chain(const struct stall *stall, uint32_t link, struct text *text)
{
	const struct link *last = &stall->links.at[link];

	/* Not a comma, which a spreadsheet could read as part of one number. */
	if (last->depth) {
		stall_put_chain(stall, last->above, text);
		text_add(text, ">", 1);
	}
	if (last->who.pid != PID_UNKNOWN)
		text_printf(text, "%d", last->who.pid);
	else
		text_add(text, "", 0);
}
