"use strict";

const search = document.getElementById("search");
const checks = [...document.querySelectorAll(".check")];
const STANDINGS = ["proved", "known", "new", "unknown", "error"];

/** A standing finds the checks that have it, so that "known" does not find "unknown". */
function matches(check, word) {
  return STANDINGS.includes(word) ? check.dataset.standing === word : check.textContent.toLowerCase().includes(word);
}

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const check of checks) check.hidden = !words.every(word => matches(check, word));
  const shown = checks.filter(check => !check.hidden).length;
  document.getElementById("shown").textContent = shown < checks.length ? `${shown} of ${checks.length} match ${search.value}` : "";
}

search.addEventListener("input", () => {
  writeAddress({ filter: search.value });
  filter();
});
watchAddress(address => {
  search.value = address.filter ?? "";
  filter();
});
