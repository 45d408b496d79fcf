/* Selectors, one a line: each row is kept either by including them or by excluding them. */
#include <stdlib.h>

#include "fuzz.h"

void fuzz_selector(Slice input) {
    char *text = mem_text_part(input.bytes, input.length);
    Strings lines = {0};
    strings_split(&lines, text, '\n');
    /* The first line is a name for the others to match. */
    if (lines.count > 1) {
        Table *table = kernels_named(lines.items[0]);
        strings_remove(&lines, 0);
        int64_t included = rows_kept(table, &(Query){.selection.include = strings_copy(&lines)});
        int64_t left = rows_kept(table, &(Query){.selection.exclude = strings_copy(&lines)});
        REQUIRE(included == REFUSED ? left == REFUSED : (included ^ left) == EVERY_ROW,
                "--select and --exclude do not share the rows between them");
        table_release(table);
    }
    strings_free(&lines);
    free(text);
}
