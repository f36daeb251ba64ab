#include "formats/input/text/usual_lines.h"

static bool has_usual_columns(const struct prefix_parser *prefixes, const char *line,
			      const struct line_prefix *head, const char *end)
{
	return head->layout == LAYOUT_FTRACE && !head->is_crowded && head->cpu < CPUS_MAX &&
	       prefixes->point >= USUAL_COLUMNS_MIN && prefixes->point <= USUAL_COLUMNS_MAX &&
	       prefixes->decimals >= 6 &&
	       end == line + prefixes->point + prefixes->decimals + strlen(".: ");
}

struct usual_label *usual_lines_remember(struct usual_lines *usual,
					 const struct prefix_parser *prefixes, const char *line,
					 const struct line_prefix *head, struct scan name,
					 const struct event_name *label)
{
	size_t point = prefixes->point;
	struct label_key key;
	uint32_t fraction;

	if (!has_usual_columns(prefixes, line, head, name.at) || !label->is_by_name_alone ||
	    !usual_fraction(line + point, prefixes->decimals, &fraction))
		return NULL;
	label_key_init(&key, name.at);
	if (key.length != scan_left(&name))
		return NULL;

	struct usual_columns *columns = usual_columns_slot(usual, line, point);
	struct usual_label *slot = usual_label_slot(usual, &key);

	usual->point = point;
	usual->decimals = prefixes->decimals;
	*columns = (struct usual_columns){ .point = point,
					   .pid = head->pid,
					   .seconds = head->time - head->time % NS_PER_S,
					   .comm = head->comm,
					   .cpu = head->cpu,
					   .context = head->context };
	memcpy(columns->head, line, sizeof(columns->head));
	memcpy(columns->tail, line + point - sizeof(columns->tail), sizeof(columns->tail));
	memcpy(slot->text, key.halves, sizeof(slot->text));
	slot->label = *label;
	return slot;
}
