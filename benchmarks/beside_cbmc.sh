#!/usr/bin/env bash
# Runs CBMC and fpverify one after the other on the tasks of the floats corpus that CBMC is recorded
# to finish, for docs/performance.md. Run it from the root, after a release build.
#
#   benchmarks/beside_cbmc.sh PATH/TO/cbmc
set -euo pipefail
cbmc=${1:?usage: $0 PATH/TO/cbmc}
corpus=$(realpath ../shared/corpus/floats)
sample=$(mktemp -d)
trap 'rm -r "$sample"' EXIT

ln -s "$corpus"/*/ "$sample"
awk -F'\t' '
  NR == FNR { if ($1 == "cbmc" && $4 != "timeout") finished[$2]; next }
  FNR == 1 || $1 in finished
' "$corpus/peers.tsv" "$corpus/tasks.tsv" >"$sample/tasks.tsv"

# `score` fails on a wrong verdict, and CBMC gives one.
../shared/tools/score "$sample" --jobs 1 --tool cbmc --bin "$cbmc" --out target/cbmc.tsv || true
../shared/tools/score "$sample" --jobs 1 --bin "${FPVERIFY:-target/release/fpverify}" --peers target/cbmc.tsv
