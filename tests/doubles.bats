#!/usr/bin/env bats
# Spelling many doubles at a time.

load common

@test "doubles are spelt as Python spells them, with every instruction set" { oracle doubles shortest 12; }

@test "means with a decimal comma are quoted alike in large batches and small" {
    awk 'BEGIN { print "k,v"; for (i = 1; i <= 100; i++) print "a," i }' >t.csv
    awk 'BEGIN { print "mean"; for (i = 1; i <= 100; i++) print "\"" int((i + 1) / 2) (i % 2 ? "" : ",5") "\"" }' >expected
    for batch in 8 65536; do
        for order in '' -kv; do
            GFILTERS_BATCH=$batch gscan --csv --decimal , $order -a mean:v=mean --only t.csv | cmp - expected
        done
    done
}
