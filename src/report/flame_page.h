/* The page on either side of its data. flame_page/embed.sh defines these during the build. */
#ifndef CPUPROF_REPORT_FLAME_PAGE_H
#define CPUPROF_REPORT_FLAME_PAGE_H

extern const char flame_page_before_data[];
extern const char flame_page_after_data[];

#endif
