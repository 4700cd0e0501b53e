#!/usr/bin/env bash
# Times the SAT engine alone, for docs/solvers.md. Run it from the root, after a release build.
#
#   benchmarks/solvers.sh cbmc PATH/TO/cbmc   beside CBMC, on the tasks that take it over a second
#   benchmarks/solvers.sh backends            each back end and encoding, on every fourth of those
set -euo pipefail
corpus=$(realpath ../shared/corpus/floats)
binary=${FPVERIFY:-target/release/fpverify}
sample=$(mktemp -d)
trap 'rm -r "$sample"' EXIT

# Makes a set of every Nth task that CBMC is recorded to solve in over a second.
choose() {
  ln -s "$corpus"/*/ "$sample"
  awk -F'\t' -v step="$1" '
    NR == FNR { if ($1 == "cbmc" && $3 == $4 && $5 > 1) slow[$2]; next }
    FNR == 1 || ($1 in slow && seen++ % step == 0)
  ' "$corpus/peers.tsv" "$corpus/tasks.tsv" >"$sample/tasks.tsv"
}

score() { ../shared/tools/score "$sample" --jobs 1 "$@"; }

case "${1:-} $#" in
"cbmc 2")
  choose 1
  score --tool cbmc --bin "$2" --out target/cbmc-slow.tsv
  score --bin "$binary" --extra='--engine sat' --peers target/cbmc-slow.tsv
  ;;
"backends 1")
  choose 4
  for pair in {cadical,varisat,yices}:fp2bv {z3,bitwuzla,cvc5}:{fp2bv,native}; do
    echo "$pair"
    score --bin "$binary" --limit 5 --extra="--engine sat --solver ${pair%:*} --encoding ${pair#*:}"
  done
  ;;
*)
  echo "usage: $0 cbmc PATH/TO/cbmc | backends" >&2
  exit 2
  ;;
esac
