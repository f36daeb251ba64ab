/* What is said of each subject: one sentence, and then the parts that changed. */
#ifndef ANALYZER_DIFF_SENTENCES_H
#define ANALYZER_DIFF_SENTENCES_H

#include "analyzer/diff/subjects.h"
#include "analyzer/gate/why.h"

struct telling {
	key_mask by; /* 0 for the defaults */
	size_t subjects_max;
	const char *how_to_see_all;
	/* For --vs-rest: the new side is the chosen stalls of one run, and the base its others. */
	bool is_against_rest;
};

/* Adds the sentences to WHY, and advice on what else to record to NOTES. */
struct error *tell_subjects(const struct chosen_subjects *subjects, const struct telling *telling,
			    struct why *why, struct notes *notes) MUST_CHECK;

#endif
