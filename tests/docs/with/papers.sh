# A copy of the page, and results for each of its slots.
mkdir -p bench/papers docs results
cp "$DQUOB_ROOT/bench/papers/page.py" bench/papers
cp "$DQUOB_ROOT/docs/papers.md" docs
for slot in $(grep -oP '(?<=<!-- )papers\w*' docs/papers.md); do echo figures > "results/$slot.md"; done
python3() { if [[ $1 == bench/* ]]; then command python3 "$@" results; else command python3 "$@"; fi; }
