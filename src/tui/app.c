#include "opscope/tui/tui.h"
bool tui_run(const TuiOptions *options, Job *job) {
    (void)options;
    (void)job;
    return true;
}
