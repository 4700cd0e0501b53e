"use strict";

const PAGE = 500;
// From the most to the least in need of attention.
const TONES = { wrong: "bad", error: "bad", unknown: "warn", unlabelled: "accent", correct: "good", unsupported: "muted" };
const GRADES = Object.keys(TONES);
const runs = readData("rows");
for (const run of runs) {
  run.detail = [run.detail, ...(run.warnings ?? []).map((text) => `warning: ${text}`)].filter(Boolean).join("; ");
}
const [search, grade, shown, more, table] = ["search", "grade", "shown", "more", "runs"].map((id) => document.getElementById(id));

function link(path, text) {
  if (!path) return text;
  const anchor = element("a", "", text);
  anchor.href = path.split("/").map(encodeURIComponent).join("/");
  return anchor;
}

/** What is between backticks is code. */
function prose(text) {
  return element("span", "", ...text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part)));
}

function witnesses({ witness }) {
  if (!witness) return "";
  return element("span", "", link(witness, "YAML"), " ", link(witness.replace(/yml$/, "graphml"), "GraphML"));
}

const columns = [
  { key: "task", show: (run) => link(run.report, run.task) },
  { key: "property" },
  { key: "expected" },
  { key: "verdict" },
  { key: "grade", order: (run) => GRADES.indexOf(run.grade), show: (run) => element("span", `chip ${TONES[run.grade]}`, run.grade) },
  { key: "engine" },
  { key: "cpu_seconds", title: "CPU s", style: "number", show: (run) => run.cpu_seconds.toFixed(3) },
  { key: "memory_mb", title: "MB", style: "number" },
  ...(runs.some((run) => run.witness) ? [{ key: "witness", show: witnesses }] : []),
  { key: "detail", style: "dim", show: (run) => prose(run.detail) },
];
let [sorted, direction, limit] = [null, 1, PAGE];

/** A verdict or a grade finds the runs that have it, so that "safe" does not find "unsafe". */
function matches(run, word) {
  if (["safe", "unsafe", ...GRADES].includes(word)) return run.verdict === word || run.grade === word;
  return columns.some((column) => `${run[column.key] ?? ""}`.toLowerCase().includes(word));
}

function draw() {
  const words = search.value.toLowerCase().split(/\s+/);
  const hasGrade = (run) => (grade.value ? run.grade === grade.value : run.grade !== "unsupported");
  const chosen = runs.filter((run) => hasGrade(run) && words.every((word) => matches(run, word)));
  const order = sorted.order ?? ((run) => run[sorted.key] ?? "");
  chosen.sort((a, b) => direction * ((order(a) > order(b)) - (order(a) < order(b))));
  const cell = (run, column) => element("td", column.style, column.show?.(run) ?? run[column.key] ?? "");
  const row = (run) => element("tr", "", ...columns.map((column) => cell(run, column)));
  table.tBodies[0].replaceChildren(...chosen.slice(0, limit).map(row));
  for (const column of columns) {
    column.head.ariaSort = column !== sorted ? null : direction > 0 ? "ascending" : "descending";
  }
  shown.textContent = `${chosen.length} of ${runs.length}`;
  more.hidden = chosen.length <= limit;
}

function change() {
  writeAddress({ filter: search.value, grade: grade.value, sort: sorted.key, order: direction < 0 ? "down" : "" });
  draw();
}

function followAddress(address) {
  search.value = address.filter ?? "";
  grade.value = runs.some((run) => run.grade === address.grade) ? address.grade : "";
  sorted = columns.find((column) => column.key === address.sort) ?? columns.find((column) => column.key === "grade");
  direction = address.order === "down" ? -1 : 1;
  draw();
}

for (const column of columns) {
  const button = element("button", "", column.title ?? column.key);
  button.addEventListener("click", () => {
    direction = column === sorted ? -direction : column.style === "number" ? -1 : 1;
    sorted = column;
    change();
  });
  column.head = element("th", column.style, button);
  table.tHead.rows[0].append(column.head);
}
grade.append(...GRADES.filter((name) => runs.some((run) => run.grade === name)).map((name) => new Option(name)));
search.addEventListener("input", change);
grade.addEventListener("change", change);
more.addEventListener("click", () => {
  const first = limit;
  limit += PAGE;
  draw();
  focusOn(table.tBodies[0].rows[first]);
});
addEventListener("beforeprint", () => {
  limit = Infinity;
  draw();
});
watchAddress(followAddress);
