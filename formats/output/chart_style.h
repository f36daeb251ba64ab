/* What a chart measures, and how it is drawn. */
#ifndef FORMATS_OUTPUT_CHART_STYLE_H
#define FORMATS_OUTPUT_CHART_STYLE_H

enum quantity {
	QUANTITY_NS,
	QUANTITY_COUNT,
	QUANTITY_BYTES,
	QUANTITY_KHZ,
	QUANTITY_MICROJOULES,
	QUANTITY_NUMBER, /* in a unit that we do not know; only this may be negative */
};

enum chart_style {
	CHART_STACK, /* amounts that add up */
	CHART_SHARES, /* amounts at ordered levels, drawn as parts of their sum */
	CHART_PEAKS, /* the largest of each step */
	CHART_MEANS,
};

#endif
