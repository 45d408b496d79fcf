#!/usr/bin/env bash
# The manual says what the program does.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

test_the_table_reference_is_what_make_reference_writes() {
    demo job
    run 0 "${OPSCOPE%/*}/opscope-reference" job
    expect_output <"$CHECKOUT/docs/tables.md"
}

test_the_rule_table_is_what_make_reference_writes() {
    local page=$CHECKOUT/docs/findings.md
    expect_equal "$(<"$page")" "$("${OPSCOPE%/*}/opscope-reference" --findings <"$page")"
    kernel_table k.csv a
    query k.csv checks rule
    expect_equal "$(tail -n +2 "$STDOUT")" "$(sed -n '/^## Rules/,$s/^| `\([a-z-]*\)`.*/\1/p' "$page")"
}

# A recipe is an `opscope` line of the page, with the indented lines below it.
test_every_recipe_runs_on_the_demo_and_prints_rows() {
    need_program jq
    demo run
    local recipe count=0
    while IFS= read -r -d '' recipe; do
        run 0 bash -o pipefail -c "$(printf %q "$OPSCOPE") ${recipe#opscope }"
        [[ $recipe == *' -o '* || $(wc -l <"$STDOUT") -ge 2 ]] || fail "no rows from: $recipe"
        ((++count))
    done < <(grep -Pzo '(?m)^opscope .*(\n    .*)*' "$CHECKOUT/docs/recipes.md")
    ((count >= 10)) || fail "only $count recipes were found"
}

test_the_man_page_has_every_command_and_option() {
    local page word
    page=$(sed 's/\\-/-/g' "$CHECKOUT/man/opscope.1.in")
    opscope --help
    for word in $(grep -oE -- ' --[a-z-]+' "$STDOUT"); do
        expect_contains "$page" "$word"
    done
    for word in $(sed -n 's/^ opscope \([a-z]\+\) .*/\1/p' "$STDOUT"); do
        expect_contains "$page" $'.TP\n.B '"$word"$'\n'
    done
}

run_tests "$@"
