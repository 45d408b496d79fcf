/* What surrounds every view: the title, the tabs, and the status line with its messages and progress. */
#ifndef OPSCOPE_TUI_CHROME_H
#define OPSCOPE_TUI_CHROME_H

#include "opscope/tui/app.h"

void chrome_draw(App *app);

#endif
