/*
 * Spans that nest on a task: which one an end belongs to, the time that each has to itself, and
 * the time that recursion would count twice. Each kind of span is a lane with a stack of its own,
 * but a span nests in whichever span began last on its task, of any lane.
 */
#ifndef ANALYZER_SPANS_NESTING_H
#define ANALYZER_SPANS_NESTING_H

#include "analyzer/spans/pairs.h"
#include "analyzer/tally/pending_segments.h"

/* Markers, functions, probes, and each pair. */
#define LANES_MAX (3 + PAIRS_MAX)

struct frame {
	/* The caller's. */
	const char *name, *comm;
	key_value tgid, cgroup;
	key_value *field_keys; /* may be NULL; it is freed with the frame */
	int64_t start;
	int32_t pid, depth;
	uint16_t cpu;
	bool lacks_self; /* the recording cannot tell the time that it had to itself */
	bool has_unseen_caller; /* a call around it began with no record */
	bool has_lost_end; /* as its name began again inside it, after a gap */
	bool is_hidden; /* see innermost_spans.h */
	uint64_t number; /* counts all frames */
	VECTOR(const char *) passed_over; /* see marker_ends.h; it is freed with the frame */

	uint8_t lane;
	uint64_t task, variant;
	struct frame *parent, *child, *below_in_lane;
	struct frame *same_outside; /* the nearest open span of the same name, around it */
	int64_t first_child, resumed; /* when its first nested span began, and the latest ended */
	bool has_children;
	struct segments between_children;
	struct segments
		repeats; /* of itself inside it: their time counts only if this one does not */
};

struct nesting {
	struct feed *feed;
	struct map tasks, names;
	struct map last_ends; /* of the spans with an unseen caller, by task and name */
	int64_t forgotten_until;
	size_t open;
	uint64_t begun;
};

void nesting_init(struct nesting *nesting, struct feed *feed);
void nesting_deinit(struct nesting *nesting);

/*
 * Opens a frame with the task, time and CPU of EVENT. Frames of one name are a recursion only if
 * their VARIANT is equal too.
 */
struct frame *nesting_push(struct nesting *nesting, const struct event *event, unsigned int lane,
			   const char *name, uint64_t variant);
/* The latest open frame of EVENT's task in LANE that has NAME and the variant 0, or NULL. */
struct frame *nesting_find(const struct nesting *nesting, const struct event *event,
			   unsigned int lane, const char *name);
/* The latest open frame of EVENT's task in LANE, or NULL. */
struct frame *nesting_top(const struct nesting *nesting, const struct event *event,
			  unsigned int lane);
/* The latest open frame of the thread PID in any lane, or NULL. */
struct frame *nesting_innermost(const struct nesting *nesting, int32_t pid);
/* FRAME, the top of its lane, lasted until END: its time is not its parent's own. */
void nesting_claim(struct nesting *nesting, struct frame *frame, int64_t end);
/* Whether FRAME, whose begin was not recorded, may enclose a span of its name that has counted. */
bool nesting_hides_repeat(const struct nesting *nesting, const struct frame *frame);
/* Frees FRAME, the top of its lane. */
void nesting_pop(struct nesting *nesting, struct frame *frame);
/* Pops every frame, innermost first, after handing it to VISIT, which may be NULL. */
void nesting_drain(struct nesting *nesting, void (*visit)(void *owner, struct frame *frame),
		   void *owner);

#endif
