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

const columns = [
  { key: "task", show: (run) => link(run.report, run.task) },
  { key: "property" },
  { key: "expected" },
  { key: "verdict", show: (run) => link(run.witness, run.verdict) },
  { key: "grade", order: (run) => GRADES.indexOf(run.grade), show: (run) => element("span", `chip ${TONES[run.grade]}`, run.grade) },
  { key: "engine" },
  { key: "cpu_seconds", title: "CPU s", style: "number", show: (run) => run.cpu_seconds.toFixed(3) },
  { key: "memory_mb", title: "MB", style: "number" },
  { key: "detail", style: "dim" },
];
let [sorted, direction, limit] = [columns[4], 1, PAGE];

function draw() {
  const words = search.value.toLowerCase().split(/\s+/);
  const text = (run) => columns.map((column) => run[column.key]).join(" ").toLowerCase();
  const hasGrade = (run) => (grade.value ? run.grade === grade.value : run.grade !== "unsupported");
  const chosen = runs.filter((run) => hasGrade(run) && words.every((word) => text(run).includes(word)));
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

for (const column of columns) {
  const button = element("button", "", column.title ?? column.key);
  button.addEventListener("click", () => {
    direction = column === sorted ? -direction : column.style === "number" ? -1 : 1;
    sorted = column;
    draw();
  });
  column.head = element("th", column.style, button);
  table.tHead.rows[0].append(column.head);
}
grade.append(...GRADES.filter((name) => runs.some((run) => run.grade === name)).map((name) => new Option(name)));
search.addEventListener("input", draw);
grade.addEventListener("change", draw);
more.addEventListener("click", () => {
  limit += PAGE;
  draw();
});
draw();
