// Stepping through the failing run.

const NEAR_ROWS = 40;
const MAX_INDENT = 6;
const SHOWN_WRITES = 3;

let currentStep = 0;
/** The row of each step that has one yet. */
let stepRows = [];
/** For each folded loop, the steps that it hides and a function that opens it. */
let folds = [];

/** Forgets the rows of the run that was selected before. */
function resetTrace() {
  [currentStep, stepRows, folds] = [steps.length - 1, [], []];
  rowFiller.disconnect();
  byId("rows")?.replaceChildren();
}

function effect(at) {
  const [step, next] = [steps[at], steps[at + 1]];
  const callee = next.number === step.number + 1 && run.frames[next.frame];
  if (callee && callee[1]?.[0] === step.frame) return `calls ${callee[0]}`;
  const writes = step.changes.filter(change => change.isOwn);
  const parts = writes.slice(0, SHOWN_WRITES).map(({ part, value }) => `${run.parts[part][1]} = ${value.decimal}`);
  if (writes.length > SHOWN_WRITES) parts.push("…");
  // Only the value of the whole statement, or of what it returns, speaks for it.
  const whole = step.expressions.slice(0, 1).find(({ span }) => span[3] === step.span[3] && span[4] === step.span[4]
    && /^(return\s*)?$/.test(snippet([...step.span.slice(0, 3), span[1], span[2]]).textContent));
  if (step.taken !== null) parts.push(step.taken);
  else if (!parts.length && whole) parts.push(whole.value.decimal);
  return parts.join(", ");
}

function fillRow(row) {
  if (row.firstChild) return;
  const at = +row.dataset.at;
  const step = steps[at];
  const outcome = at === steps.length - 1 ? element("span", "chip bad", "fails") : element("code", "effect", effect(at));
  row.append(element("span", "dim", step.span[1]), snippet(step.span), outcome);
  row.style.setProperty("--depth", Math.min(callStack(step).length - 1, MAX_INDENT));
}

/** Rows get their content when they come near the view, as a long trace has thousands. */
const rowFiller = new IntersectionObserver(
  entries => entries.filter(entry => entry.isIntersecting).forEach(entry => fillRow(entry.target)),
  { root: byId("rows"), rootMargin: "600px" });

function appendRows(parent, from, to) {
  for (let at = from; at < to; at++) {
    const step = steps[at];
    const gap = step.number - (steps[at - 1]?.number ?? -1) - 1;
    if (gap) parent.append(element("p", "gap", `${grouped(gap)} ${gap === 1 ? "step" : "steps"} not recorded`));
    const file = fileName(step.span);
    if (file && step.span[0] !== steps[at - 1]?.span[0]) parent.append(element("p", "file", file));
    const row = element("p", `step${step.relevant || at === steps.length - 1 ? "" : " irrelevant"}`);
    row.dataset.at = at;
    rowFiller.observe(row);
    parent.append(stepRows[at] = row);
  }
}

function appendFold(parent, [from, to], plots) {
  const label = `${grouped(steps[to].number - steps[from].number)} more steps in this loop`;
  const fold = element("details", "fold", element("summary", "", label, plots.cloneNode(true)));
  const fill = () => stepRows[from] || appendRows(fold, from, to);
  fold.addEventListener("toggle", fill);
  folds.push({ from, to, open: () => { fill(); fold.open = true; } });
  parent.append(fold);
}

function buildRows() {
  const [rows, plots] = [byId("rows"), document.querySelectorAll(`#abstract [data-failure="${runs.indexOf(run) + 1}"] .of-loop`)];
  if (run.skipped) rows.append(element("p", "gap", `The first ${grouped(run.skipped)} instructions of this run are not shown. Steps and iterations count from here.`));
  let at = 0;
  run.folds.forEach((fold, index) => {
    appendRows(rows, at, fold[0]);
    appendFold(rows, fold, plots[index]);
    at = fold[1];
  });
  appendRows(rows, at, steps.length);
}

function goToStep(at) {
  if (!steps[at]) return;
  if (!byId("rows").firstChild) buildRows();
  stepRows[currentStep]?.classList.remove("current");
  currentStep = at;
  folds.find(fold => fold.from <= at && at < fold.to)?.open();
  stepRows.slice(Math.max(at - NEAR_ROWS, 0), at + NEAR_ROWS).forEach(fillRow);
  stepRows[at].classList.add("current");
  Object.assign(byId("slider"), { max: steps.length - 1, value: at });
  byId("position").textContent = `${grouped(steps[at].number + 1)} / ${grouped(steps.at(-1).number + 1)}`;
  select([steps[at].span]);
  showState(at, 0);
  scrollWithin(byId("rows"), stepRows[at]);
  const changed = byId("variables").querySelector(".changed");
  if (changed) scrollWithin(byId("state"), changed);
}

/** Goes to the nearest step that is not skipped, from one position on in one direction. */
function seekStep(from, direction) {
  const isSkipped = at => byId("relevant").checked && !steps[at].relevant && at < steps.length - 1;
  let at = from;
  while (steps[at] && isSkipped(at)) at += direction;
  if (steps[at]) goToStep(at);
}

/** The step that a click in a plot means. */
function stepInPlot(plot, x) {
  const box = plot.getBoundingClientRect();
  const distance = ([percent]) => Math.abs(percent - 100 * (x - box.left) / box.width);
  return JSON.parse(plot.dataset.steps).reduce((best, link) => distance(link) < distance(best) ? link : best)[1];
}

const stepMoves = {
  first: () => seekStep(0, 1),
  back: () => seekStep(currentStep - 1, -1),
  forward: () => seekStep(currentStep + 1, 1),
  last: () => goToStep(steps.length - 1),
};

if (byId("trace")) {
  for (const [id, move] of Object.entries(stepMoves)) byId(id).addEventListener("click", move);
  byId("slider").addEventListener("input", event => goToStep(+event.target.value));
  byId("relevant").addEventListener("change", event => {
    byId("rows").classList.toggle("relevant-only", event.target.checked);
    seekStep(currentStep, 1);
  });
  addEventListener("beforeprint", () => {
    if (byId("trace").hidden) goToStep(currentStep);
    stepRows.forEach(fillRow);
  });
}
