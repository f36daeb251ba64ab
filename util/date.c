#include "util/date.h"

#include <stdio.h>
#include <time.h>

#include "util/text.h"

#define S_PER_DAY 86400
#define FIRST_YEAR 1970
/* TIME_MAX lies in the year after it. */
#define LAST_YEAR 2115

/*
 * A board's time_t may end in 2038. The calendar repeats every 28 years up to 2100, and from then
 * on is a day ahead of that, so the C library only has to know the first 28 years.
 */
#define CYCLE_YEARS 28
#define CYCLE_S ((CYCLE_YEARS * 365LL + CYCLE_YEARS / 4) * S_PER_DAY)
#define MARCH_2100_S 4107542400LL

struct short_text date_text(int64_t ns)
{
	int64_t seconds = floor_divide(ns, NS_PER_S), rest = (ns % NS_PER_S + NS_PER_S) % NS_PER_S;
	struct short_text text;
	struct tm date;

	seconds += seconds >= MARCH_2100_S ? S_PER_DAY : 0;

	int64_t cycles = floor_divide(seconds, CYCLE_S);

	gmtime_r(&(time_t){ (time_t)(seconds - cycles * CYCLE_S) }, &date);
	date.tm_year += (int)cycles * CYCLE_YEARS;

	size_t length = strftime(text.at, sizeof(text.at), "%Y-%m-%dT%H:%M:%S", &date);

	snprintf(text.at + length, sizeof(text.at) - length, ".%09dZ", (int)rest);
	return text;
}

/* Reads DIGITS digits after one of the characters in LEADS. */
static bool scan_field(const char **at, const char *leads, size_t digits, int *ret)
{
	const char *start = *at + (*leads != 0), *end = start;
	uint64_t number;

	if (!**at || (*leads && !strchr(leads, **at)) ||
	    !number_scan(&end, start + strnlen(start, digits), 10, &number) ||
	    end != start + digits)
		return false;
	*at = end;
	*ret = (int)number;
	return true;
}

/* "Z", "+02:00", "-0500", "+02" or nothing. */
static bool scan_zone(const char *at, int64_t *seconds)
{
	int sign = *at == '-' ? -1 : 1, hours = 0, minutes = 0;

	if (*at == 'Z' || *at == 'z')
		at++;
	else if (scan_field(&at, "+-", 2, &hours) && *at && !scan_field(&at, ":", 2, &minutes))
		scan_field(&at, "", 2, &minutes);
	*seconds = sign * (hours * 60LL + minutes) * 60;
	return !*at && hours < 24 && minutes < 60;
}

struct error *date_parse(const char *text, int64_t *ret)
{
	const char *at = text;
	struct tm date = { 0 };
	int64_t seconds = 0, zone = 0;
	int year = 0, month = 0;
	bool is_whole = scan_field(&at, "", 4, &year) && scan_field(&at, "-", 2, &month) &&
			scan_field(&at, "-", 2, &date.tm_mday) &&
			scan_field(&at, "Tt ", 2, &date.tm_hour) &&
			scan_field(&at, ":", 2, &date.tm_min);

	if (is_whole && *at == ':' && is_digit(*++at))
		is_whole = number_scan_scaled(&at, NS_PER_S, &seconds) && seconds < 60 * NS_PER_S;
	if (!is_whole || !scan_zone(at, &zone) || year < FIRST_YEAR || year > LAST_YEAR)
		return error_new("'%s' is not a date and time such as 2027-01-04T09:30:00Z", text);

	int cycles = (year - FIRST_YEAR) / CYCLE_YEARS;

	date.tm_year = year - cycles * CYCLE_YEARS - 1900;
	date.tm_mon = month - 1;

	struct tm typed = date;
	int64_t minute = (int64_t)timegm(&date) + cycles * CYCLE_S;

	if (date.tm_mon != typed.tm_mon || date.tm_mday != typed.tm_mday ||
	    date.tm_hour != typed.tm_hour || date.tm_min != typed.tm_min)
		return error_new("there is no such date and time as '%s'", text);
	minute -= minute >= MARCH_2100_S + S_PER_DAY ? S_PER_DAY : 0;
	*ret = (minute - zone) * NS_PER_S + seconds;
	return NULL;
}
