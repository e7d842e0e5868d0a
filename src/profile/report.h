// The parts of reports that the console prints too.
#ifndef WF_PROFILE_REPORT_H
#define WF_PROFILE_REPORT_H

#include "base/print.h"
#include "schedule/schedule.h"

/// "per batch", "once" or "exclusive".
const char *wf_way_name(wf_way way);

/// A table of the archetypes that have entities.
weft_status wf_print_archetypes(wf_printer *out, const weft_world *world);

#endif
