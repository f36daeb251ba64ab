#include "formats/power/kernel_listing.h"

#include "formats/sheet/saved_text.h"
#include "util/number.h"

/* Bits of a domain's `flags`. */
#define HAS_REAL_UNIT 1
#define IS_ARTIFICIAL 4
/* No CPU's highest power is this many milliwatts, or this few microwatts. */
#define MILLIWATTS_BELOW 10000
#define DOMAINS_MAX 8192

struct performance_state {
	int64_t khz, power;
};

/* The CPUs that share a frequency, or else some other device. */
struct domain {
	const char *path, *cpus, *flags, *units;
	VECTOR(struct performance_state) states;
};

struct domains {
	struct domain *at;
	size_t count, capacity;
};

static void domains_scope_end(struct domains *domains)
{
	VECTOR_EACH(domain, domains)
		free(domain->states.at);
	free(domains->at);
}

bool kernel_listing_recognize(const char *text)
{
	return strstr(text, "/power:");
}

/* grep lists one folder after another, so the search starts at the latest. */
static struct domain *find_domain(struct domains *domains, const char *path)
{
	for (size_t i = domains->count; i--;) {
		if (text_equal(domains->at[i].path, path))
			return &domains->at[i];
	}
	*VECTOR_PUSH(domains) = (struct domain){ path };
	return &domains->at[domains->count - 1];
}

/* Cuts the last part off PATH, and returns it. */
static char *cut_last(char **path)
{
	char *slash = strrchr(*path, '/'), *last = slash ? slash + 1 : *path;

	if (slash)
		*slash = '\0';
	else
		*path += strlen(*path);
	return last;
}

/* PATH is that of a state's folder: "ps:KHZ", "cs:KHZ" before Linux 5.9, or with the colon lost. */
static struct error *read_state(struct domains *domains, char *path, const char *power)
{
	const char *folder = cut_last(&path);
	struct performance_state state;

	if (!text_after(folder, "ps") && !text_after(folder, "cs"))
		return NULL;
	TRY(number_parse(folder + strcspn(folder, "0123456789"), 1, UINT32_MAX, &state.khz));
	TRY(number_parse(power, 0, MICROWATTS_MAX, &state.power));

	struct domain *domain = find_domain(domains, path);

	*VECTOR_PUSH(&domain->states) = state;
	return NULL;
}

/* Lines of other kinds, such as a shell's prompt, are passed over. */
static struct error *read_line(struct domains *domains, char *path)
{
	char *colon = strrchr(path, ':');

	if (!colon)
		return NULL;
	*colon = '\0';

	const char *value = saved_text_trim(colon + 1), *file = cut_last(&path);

	if (domains->count > DOMAINS_MAX)
		return error_new("it passes the limit of %d domains", DOMAINS_MAX);
	if (text_equal(file, "power"))
		return read_state(domains, path, value);
	if (text_equal(file, "cpus"))
		find_domain(domains, path)->cpus = value;
	else if (text_equal(file, "flags"))
		find_domain(domains, path)->flags = value;
	else if (text_equal(file, "units"))
		find_domain(domains, path)->units = value;
	return NULL;
}

/*
 * The microwatts in one of the domain's units, or 0 if they are no watts at all. The unit was the
 * milliwatt up to Linux 5.19, and no flag marks the change, so the size of the numbers has to.
 */
static int64_t unit_of(const struct domain *domain)
{
	unsigned long flags = domain->flags ? strtoul(domain->flags, NULL, 0) : HAS_REAL_UNIT;
	int64_t highest = 0;

	if (domain->units)
		return text_equal(domain->units, "milliWatts")
			       ? 1000
			       : text_equal(domain->units, "microWatts");
	if (!(flags & HAS_REAL_UNIT) || flags & IS_ARTIFICIAL)
		return 0;
	VECTOR_EACH(state, &domain->states)
		highest = MAX(highest, state->power);
	return highest < MILLIWATTS_BELOW ? 1000 : 1;
}

static struct error *add_domain(struct power_model *model, const struct domain *domain)
{
	const char *slash = strrchr(domain->path, '/'), *name = slash ? slash + 1 : domain->path;
	int64_t unit = unit_of(domain);

	/* A GPU's domain names no CPUs. */
	if (!domain->cpus)
		return text_after(name, "cpu") ? error_new("the file %s/cpus is missing", name)
					       : NULL;
	if (!unit)
		return error_new(
			"the kernel gives the powers of CPUs %s on an abstract scale, and not "
			"in watts; write measured ones as a CSV file of cpus,freq_khz,power_mw",
			domain->cpus);
	VECTOR_EACH(state, &domain->states) {
		if (state->power * unit > MICROWATTS_MAX)
			return error_new("a power of CPUs %s is over 1000 W", domain->cpus);
		TRY(power_model_add(
			model, domain->cpus,
			(struct power_entry){ 0, NOT_IDLE, state->khz, state->power * unit }));
	}
	return NULL;
}

struct error *kernel_listing_parse(const char *text, struct power_model *model)
{
	SCOPED(free) char *copy = xstrdup(text);
	SCOPED(domains) struct domains domains = { 0 };
	size_t number = 1;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n")); number++)
		TRY(error_wrap(read_line(&domains, saved_text_trim(line)), "line %zu", number));
	VECTOR_EACH(domain, &domains)
		TRY(add_domain(model, domain));
	return NULL;
}
