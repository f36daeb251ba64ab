/* Decodes one lane's bundles, a piece at a time, with each loss turned into a gap at its start. */
#ifndef FORMATS_INPUT_PERFETTO_LANE_H
#define FORMATS_INPUT_PERFETTO_LANE_H

#include "formats/input/perfetto/descriptors.h"
#include "formats/input/perfetto/translate.h"

#define UNWANTED_PLACES 2048

/* Starts zeroed, and can be filled again and again. */
struct lane_piece {
	struct batch batch; /* its gaps concern nothing yet */
	uint64_t records, bytes;
	int64_t first, last;
	uint64_t held_still, stale, parse_errors;
	bool has_gaps, follows_overrun;
	const char *damage; /* the first, or NULL */
	uint64_t damage_origin;
	struct error *error;
};

struct lane {
	const struct perfetto_file *file;
	struct all_descriptors *all_descriptors;
	struct index_cursor cursor;
	struct entry entry;
	struct entry_bytes bytes;
	struct bundle bundle;
	struct map descriptions; /* as descriptors_read() keeps them */
	uint64_t described_bundle; /* the latest whose descriptions were read */
	struct cached_description {
		uint32_t number;
		const char *line;
	} recent[32];
	/* What the translator has said of the events that this lane has had, by unwanted_place().
	 */
	uint8_t unwanted_types[UNWANTED_PLACES], unwanted_waking_type;
	int64_t passed_over_until; /* the latest record that was taken out of a bundle ahead */
	struct running_task task;
	/* No event names the task that runs first until its switch, so that is looked up ahead. */
	int32_t first_pid;
	const char *first_comm;
	int64_t last; /* the time of its latest record */
	/* Of the bundle before the one at hand: its first record, and its `previous_last`. */
	int64_t earlier_first, earlier_previous_last;
	int64_t longest_round; /* the most time that has passed between the ends of two bundles */
	bool has_records, has_ended;
	bool has_lost; /* since its latest record */
	int64_t known_from; /* after a loss at its start: when that ended, or NEVER if not known */
	int64_t doubt_start, doubt_end; /* between these, records of the bundle are missing */
};

void lane_init(struct lane *lane, const struct perfetto_file *file, const struct lane_index *index,
	       struct all_descriptors *all_descriptors);
void lane_deinit(struct lane *lane);
/* Fills PIECE with about EVENTS events, or with what is left. */
void lane_decode(struct lane *lane, struct translator *translator, size_t events,
		 struct lane_piece *piece);
void lane_piece_deinit(struct lane_piece *piece);

#endif
