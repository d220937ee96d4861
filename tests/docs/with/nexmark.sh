# Nexmark's generator, schema and queries.
mkdir -p bench
cp -r "$DQUOB_ROOT/bench/nexmark" bench
