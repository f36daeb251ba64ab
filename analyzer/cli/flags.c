#include "analyzer/cli/flags.h"

#include "util/text.h"

void flag_groups_add(struct flag_groups *groups, const struct flag *flags, void *target)
{
	VECTOR_RESERVE(groups, 2);
	groups->at[groups->count++] = (struct flag_group){ flags, target };
	groups->at[groups->count] = (struct flag_group){ NULL };
}

void flag_groups_add_sets(struct flag_groups *groups, const struct option_set *const *sets,
			  struct settings *settings)
{
	for (; sets && *sets; sets++)
		flag_groups_add(groups, (*sets)->flags, settings_options_to_fill(settings, *sets));
}

struct found_flag {
	const struct flag *flag;
	void *target;
};

/* By LETTER if that is not 0, else by the LENGTH bytes of NAME. */
static struct found_flag find_flag(const struct flag_group *groups, char letter, const char *name,
				   size_t length)
{
	for (const struct flag_group *group = groups; group->flags; group++) {
		for (const struct flag *flag = group->flags; flag->name; flag++) {
			if (letter ? flag->letter == letter
				   : strlen(flag->name) == length && text_after(name, flag->name))
				return (struct found_flag){ flag, group->target };
		}
	}
	return (struct found_flag){ 0 };
}

bool flag_groups_have(const struct flag_groups *groups, const struct flag *flag)
{
	return find_flag(groups->at, 0, flag->name, strlen(flag->name)).flag == flag;
}

static struct error *unknown_flag(const struct command_line *line, const char *typed, size_t length)
{
	SCOPED(free) struct text valid = { 0 };

	for (const struct flag_group *group = line->groups; group->flags; group++) {
		for (const struct flag *flag = group->flags; flag->name; flag++)
			text_list(&valid, "--%s", flag->name);
	}
	return error_new("%s has no option '%.*s'; its options are %s, --help", line->command,
			 (int)length, typed, valid.at);
}

static struct error *set_flag(struct found_flag found, const char *value)
{
	const struct flag *flag = found.flag;
	void *place = (char *)found.target + flag->offset;

	if (flag->set)
		return error_wrap(flag->set(place, value), "--%s", flag->name);
	if (flag->argument)
		*(const char **)place = value;
	else
		*(bool *)place = true;
	return NULL;
}

/*
 * ARGV[*AT] is "--name", "--name=VALUE", "-x" or "-xVALUE". The value may also be the next
 * argument, as in "-x VALUE".
 */
static struct error *take_flag(const struct command_line *line, int argc, char **argv, int *at,
			       struct given_flags *given)
{
	const char *typed = argv[*at];
	bool is_long = typed[1] == '-';
	size_t length = is_long ? strcspn(typed, "=") : 2;
	const char *value = typed[length] ? typed + length + (typed[length] == '=') : NULL;
	struct found_flag found =
		find_flag(line->groups, is_long ? 0 : typed[1], typed + 2, length - 2);

	if (!found.flag)
		return unknown_flag(line, typed, is_long ? length : strlen(typed));
	if (value && !found.flag->argument)
		return error_new("--%s takes no value", found.flag->name);
	if (!value && found.flag->argument) {
		if (++*at == argc)
			return error_new("--%s needs %s", found.flag->name, found.flag->argument);
		value = argv[*at];
	}
	*VECTOR_PUSH(given) = (struct given_flag){ found.flag, value };
	return set_flag(found, value);
}

static struct error *inherit(const struct command_line *line, const struct given_flags *own)
{
	VECTOR_EACH(inherited, line->inherited) {
		const char *name = inherited->flag->name;
		struct found_flag found = find_flag(line->groups, 0, name, strlen(name));
		bool applies = found.flag == inherited->flag;

		VECTOR_EACH(given, own)
			applies &= given->flag != inherited->flag;
		if (applies)
			TRY(set_flag(found, inherited->value));
	}
	return NULL;
}

struct error *flags_parse(struct command_line *line, int argc, char **argv)
{
	SCOPED(free) struct given_flags own = { 0 };
	struct given_flags *given = line->given ?: &own;
	bool only_positional = false;

	for (int at = 0; at < argc && !line->wants_help; at++) {
		const char *argument = argv[at];

		if (only_positional || argument[0] != '-' || !argument[1])
			TRY(line->positional(line->target, argument));
		else if (text_equal(argument, "--"))
			only_positional = true;
		else if (text_equal(argument, "-h") || text_equal(argument, "--help"))
			line->wants_help = true;
		else
			TRY(take_flag(line, argc, argv, &at, given));
	}
	return line->inherited ? inherit(line, given) : NULL;
}
