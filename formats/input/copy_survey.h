/*
 * Finds the records that several instances hold. The kernel writes an event to each instance in
 * turn, without leaving the CPU. So its copies have the same CPU, task and fields, and nearly the
 * same time. Records of one instance are never copies of each other.
 */
#ifndef FORMATS_INPUT_COPY_SURVEY_H
#define FORMATS_INPUT_COPY_SURVEY_H

#include "formats/events/recording.h"
#include "formats/events/request.h"

struct copy_survey;

struct copy_survey *copy_survey_create(void);
void copy_survey_destroy(struct copy_survey *survey);

/* What to read the recording with, once. */
struct request copy_survey_request(struct copy_survey *survey, unsigned int threads);
/* Call it after that pass. */
void copy_survey_finish(struct copy_survey *survey, struct recording *recording);
/* A request that hands REQUEST each record once, and no gap that another instance fills. */
const struct request *copy_survey_apply(struct copy_survey *survey, const struct request *request);

#endif
