/*
 * Text states no types, and one line does not show whether "flags=10" is ten or sixteen. So a pass
 * that reads fields which the user names is preceded by a look at all their values.
 */
#ifndef FORMATS_INPUT_TEXT_FIELD_SURVEY_H
#define FORMATS_INPUT_TEXT_FIELD_SURVEY_H

#include "formats/input/text/parsed_block.h"

/* Sets PASS's `hex_fields`, and refuses to give the names of a field that is printed with none. */
struct error *field_survey_run(struct text_pass *pass, struct notes *warnings) MUST_CHECK;

#endif
