#!/usr/bin/env bats
# Jobs under NVIDIA's compute-sanitizer. Together they run each step that a GPU is given, but for the
# carries after 2^32 terms. Memory comes from large slabs, so memcheck sees an access that leaves its
# slab; ASan sees smaller overruns of the shared steps on the CPU.
# shellcheck disable=SC2016 # $ starts a column's number

load common

JOBS=(
    'gscan -G key -a sum,mean,min,last,delta:amount -a xor:day -a max:note:s -a sum:(amount*day-1) table'
    'gscan -r -G day --runs --reset flag -a sum:(sqrt(day)/3) -a first:note table'
    'gscan -a sum:amount table'
    'greduce-by-key -G key,flag -a sd,median,argmax:amount -a nunique,mode,list:note --order key table'
    'greduce-by-key -G day --runs -a sum:amount -a first:note --top 9 table'
    'greduce-by-key -G key,day table'
    'greduce-by-key -G key -a psd,skew,kurt,iqr,mad:amount -a cov,corr:amount,(day/3) -a distinct:note table'
    'gscan -G key --window 9 -a mean,max:amount -a lag:note table'
    'gscan -G key -k day --range 3 -a sum,min:amount table'
    'greduce-by-key -W --pad -G 2 -a last:3,1 spelt'
    'gsort -c -k day table'
    'gsort -k note:f -k amount:r -u --count table'
    'gsort -G key -k amount --limit 2 table'
    'gsort -t, -k4V table'
    'grank -G flag -k amount -a dense,average,cume table'
    'grank -k amount table'
    'greduce-by-key -G key -a sum,max:amount -a last,nunique:note --partial table'
    'env GFILTERS_GPU_MEMORY=3000000 GFILTERS_BATCH= grank -k amount table'
    'gsort -k when -k price -k place:f --time-zone Europe/Paris spelt'
    'gscan -G place:f -a sum:price -a max,delta:when -a last:gap --time-zone Europe/Paris spelt'
    'greduce-by-key -G day:t,size:h --time-format %d/%m/%Y -a max:when --top 5 spelt'
    "gscan --where day%3!=1&&(flag||key>'k3') -a sum:amount=s --having s>amount||day&4 --select key,round(s/7,2),ln(day+1),if(flag,exp(flag),day/2),least(s,day),(s%1234567890123456789012),coalesce(amount,(day>1)+1) table"
    "greduce-by-key --where (note)like('%1_') -G upper(key),split(note,':',-1),substr(note,flag+2,4) -a max:length(concat(key,note))=n -a if(n>34,\$1,'no') --having (n>0)&&\$1!=\$2 --top 50 table"
    "gsort --where when>'2024-10-27T02:10' -k bin(when+1mo,5m) --select weekday(when),epoch(when),(when-when),(when-time(day,'%d/%m/%Y')),if(gap>9,when,when+1d),((place)ilike('É%')) --time-zone Europe/Paris spelt"
    'grank -B u8,u8,f16,i32 --where $1>$2 -k ($4%1000) --having rank>9 --select 3,rank,coalesce($3,0) records'
    'gsort -B f64 records'
    'gscan -B u32 records'
    'greduce-by-key -B u8,u8,f16,i32 -G1 -a sum,max:4 -a count:3 records'
)

# The rows are enough for a radix sort of ties, and one number is far wider than the rest.
setup() {
    common_setup
    need_gpu
    command -v compute-sanitizer >/dev/null || skip "needs compute-sanitizer"
    awk 'BEGIN {
        print "key,day,amount,note,flag\n"
        for (i = 1; i <= 20000; i++)
            printf "k%d,%d,%s,\"a \"\"note\"\", of some length: %d\",%d\n", i * i % 1009, i / 70,
                (i == 15000 ? "1e-30" : i * 7919 % 2003 - 900 "." i % 100), i % 313, i % 97 == 0
        print ",,,,"
    }' >table
    awk 'BEGIN {
        print "when,day,price,place,size,gap"
        for (i = 1; i <= 5000; i++)
            printf (i % 2 ? "2024-10-27T02:%02d:00.%06d" : "27 Oct 2024 1:%02d:00.%d PM") \
                ",%d/2/2024,($%d),%s,%d KB,%s\n", i % 60, i % 7, i % 28 + 1, i,
                (i % 3 ? "Évry" : "évry"), i % 5, (i % 4 ? i : "NA")
    }' >spelt
    head -c 400000 table >records
    export GFILTERS_BATCH=400000
}

is_clean() {
    local n job running=()
    for n in "${!JOBS[@]}"; do
        read -ra job <<<"${JOBS[n]}"
        "${job[@]}" --device cpu >"$n.expected"
        compute-sanitizer --tool "$1" --target-processes all --error-exitcode 9 --log-file "$n.log" \
            "${job[@]}" --device gpu >"$n.actual" 3>&- &
        running+=($!)
    done
    for n in "${!JOBS[@]}"; do
        wait "${running[n]}" || fail "${JOBS[n]}" "$(head -n 30 "$n.log")"
        assert_contains "$(<"$n.log")" ' SUMMARY: 0 '
        cmp "$n.expected" "$n.actual"
    done
}

@test "GPU: memcheck finds nothing" {
    is_clean memcheck
}

# It looks only within a block, and can hang while several threads launch kernels.
@test "GPU: racecheck finds nothing" {
    GFILTERS_GPU_WORKERS=1 is_clean racecheck
}
