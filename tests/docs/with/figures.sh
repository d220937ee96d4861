# Copies of the pages, and results for each of their slots.
mkdir -p bench docs results
cp "$DQUOB_ROOT/bench/page.py" bench
cp "$DQUOB_ROOT"/docs/*.md docs
for slot in $(grep -ohP '(?<=^<!-- )\w+(?= -->)' docs/*.md); do echo figures > "results/$slot.md"; done
python3() { if [[ $1 == bench/* ]]; then command python3 "$@" results; else command python3 "$@"; fi; }
