/* Files that the build turns into strings; see page.mk. */
#ifndef FORMATS_OUTPUT_PAGE_ASSETS_H
#define FORMATS_OUTPUT_PAGE_ASSETS_H

extern const char page_style[], page_script[];
/* Only in a build with HAVE_DYGRAPHS. */
extern const char dygraphs_script[], dygraphs_licence[];

#endif
