/*
 * Chooses the events of an export. It takes all that lie in a window. Of the others it takes the
 * few that tell what was going on at the window's edges: the last switch of each CPU, the begin and
 * the end of a span that is open there, each CPU's frequency, and so on.
 */
#ifndef FORMATS_EXPORT_EDGES_H
#define FORMATS_EXPORT_EDGES_H

#include "formats/events/recording.h"

/* Call edges_init(), and declare it SCOPED(edges). */
struct edges {
	struct cutting cutting;
	int64_t lead_out; /* as in `struct export` */
	int64_t whole_until; /* No event is left out up to here. */
	/* Also what each thread was waiting for, and not only what the CPUs and spans were doing.
	 */
	bool keeps_threads;
	bool needs_only_edges; /* The owner does not need the events between them. */
	/* Gets the events in their order. Its CPU's records from the time SINCE on belong with it.
	 */
	void (*keep)(void *owner, const struct event *event, int64_t since);
	void *owner;

	struct bound_rule {
		const struct edge_rule *rule;
		const struct field_declaration *keys[2];
		bool tells_wait; /* for a tree lock, which a try does not */
	} rules[TYPES_MAX];
	unsigned int switch_type, waking_type, boost_type;
	struct map held, depths, exits;
	VECTOR(struct held_event) for_good;
	VECTOR(struct edge_cpu) cpus;
	uint64_t sequence;
	bool has_begun, has_kept;
	struct event last; /* until then */
};

/* Set `cutting`, `keeps_threads`, `keep` and `owner` first. */
void edges_init(struct edges *edges, const struct recording *recording);
void edges_scope_end(struct edges *edges);
/* The types that it needs to see. */
struct type_set edges_wanted(const struct edges *edges);
void edges_take(struct edges *edges, const struct event *event);
/* After the last event. */
void edges_finish(struct edges *edges);

#endif
