// Stepping through the failing run.

const MAX_FRAMES = 8;
const NEAR_ROWS = 40;
const MAX_INDENT = 6;
const MAX_VARIABLES = 200;

const byId = id => document.getElementById(id);
const grouped = number => number.toLocaleString("en");

let currentStep = steps.length - 1;
/** The row of each step that has one yet. */
const stepRows = [];
/** For each folded loop, the steps that it hides and a function that opens it. */
const folds = [];
/** The names of the variables whose every form is shown. */
const expanded = new Set();

/** The calls in progress, the innermost first, each with the span that it has come to. */
function callStack(step) {
  const stack = [[step.frame, step.span]];
  for (let caller; (caller = run.frames[stack.at(-1)[0]].caller);) stack.push([caller[0], run.spans[caller[1]]]);
  return stack;
}

/** The values that a step computes itself, without those that only bring the state up to date. */
function ownValues(step) {
  return step.values.filter(value => contains(step.span, value.span));
}

function effect(at) {
  const [step, next] = [steps[at], steps[at + 1]];
  const callee = next.number === step.number + 1 && run.frames[next.frame];
  if (callee && callee.caller?.[0] === step.frame) return `calls ${callee.function}`;
  const values = ownValues(step);
  const writes = values.filter(value => value.variable !== null);
  const parts = writes.slice(-3).map(value => `${run.variables[value.variable].name} = ${value.decimal}`);
  if (step.taken !== null) parts.push(step.taken);
  else if (!parts.length && values.length) parts.push(values.at(-1).decimal);
  return parts.join(", ");
}

function fillRow(row) {
  if (row.firstChild) return;
  const at = +row.dataset.at;
  const step = steps[at];
  const outcome = at === steps.length - 1 ? element("span", "chip bad", "fails") : element("code", "effect", effect(at));
  row.append(element("span", "dim", step.span[1]), snippet(step.span), outcome);
  row.style.setProperty("--depth", Math.min(callStack(step).length - 1, MAX_INDENT));
  row.addEventListener("click", () => goToStep(at));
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
  const [rows, plots] = [byId("rows"), document.querySelectorAll("#abstract .plots")];
  let at = 0;
  run.folds.forEach((fold, index) => {
    appendRows(rows, at, fold[0]);
    appendFold(rows, fold, plots[index]);
    at = fold[1];
  });
  appendRows(rows, at, steps.length);
}

function showStack(stack, shownFrame) {
  const call = ([frame, span]) => {
    const place = fileName(span) ? ` ${fileName(span)}:${span[1]}` : ` line ${span[1]}`;
    const button = element("button", "quiet", element("code", "", run.frames[frame].function), element("span", "dim", place));
    button.setAttribute("aria-pressed", frame === shownFrame);
    button.addEventListener("click", () => { select([span]); showState(frame); });
    return button;
  };
  const hidden = stack.length > MAX_FRAMES ? [element("span", "", `(${grouped(stack.length - MAX_FRAMES)} more)`)] : [];
  const calls = [...hidden, ...stack.slice(0, MAX_FRAMES).reverse().map(call)];
  byId("stack").replaceChildren(element("span", "dim", "Call stack"), ...calls.flatMap((it, at) => at ? ["›", it] : [it]));
}

function variableRows([variable, value], frame) {
  const { name } = run.variables[variable];
  const toggle = element("button", "disclose", element("code", "", name));
  toggle.setAttribute("aria-expanded", expanded.has(name));
  const cells = [toggle, element("code", "", value.decimal), element("code", "dim", value.exact ?? ""),
    value.lost ? lossMeter(value) : ""];
  const isNew = ownValues(steps[currentStep]).includes(value);
  const row = element("tr", isNew ? "changed" : "", ...cells.map(cell => element("td", "", cell)));
  row.addEventListener("click", () => {
    if (!expanded.delete(name)) expanded.add(name);
    const position = [...byId("variables").children].indexOf(row);
    showState(frame);
    const redrawn = byId("variables").children[position];
    redrawn.querySelector("button").focus();
    if (expanded.has(name)) redrawn.nextSibling.scrollIntoView({ block: "nearest" });
  });
  if (!expanded.has(name)) return [row];
  const card = element("td", "", valueCard(value));
  card.colSpan = cells.length;
  return [row, element("tr", "card-row", card)];
}

/** Shows the call stack, and the variables that one of its frames can see. */
function showState(frame) {
  const latest = new Map();
  for (const step of steps.slice(0, currentStep + 1)) {
    for (const value of step.values) {
      const owner = run.variables[value.variable]?.frame;
      if (owner === frame || owner === null) latest.set(value.variable, value);
    }
  }
  // A write through a pointer changes a caller's variable.
  for (const value of ownValues(steps[currentStep])) {
    if (value.variable !== null && frame === steps[currentStep].frame) latest.set(value.variable, value);
  }
  // Locals come first and elements last, so that neither many globals nor a large array hides them.
  const order = ([variable]) => 2 * run.variables[variable].name.includes("[") + (run.variables[variable].frame === null);
  const sorted = [...latest].sort((a, b) => order(a) - order(b));
  const shown = sorted.filter(([, value], at) => at < MAX_VARIABLES || ownValues(steps[currentStep]).includes(value));
  byId("state").classList.toggle("all-exact", !shown.some(([, value]) => value.exact));
  const rows = shown.flatMap(entry => variableRows(entry, frame));
  const rest = latest.size - shown.length;
  if (rest) rows.push(element("tr", "", element("td", "dim", `and ${grouped(rest)} more`)));
  byId("variables").replaceChildren(...rows);
  showStack(callStack(steps[currentStep]), frame);
}

function goToStep(at) {
  if (!byId("rows").firstChild) buildRows();
  stepRows[currentStep]?.classList.remove("current");
  currentStep = at;
  folds.find(fold => fold.from <= at && at < fold.to)?.open();
  stepRows.slice(Math.max(at - NEAR_ROWS, 0), at + NEAR_ROWS).forEach(fillRow);
  stepRows[at].classList.add("current");
  Object.assign(byId("slider"), { max: steps.length - 1, value: at });
  byId("position").textContent = `${grouped(steps[at].number + 1)} / ${grouped(steps.at(-1).number + 1)}`;
  select([steps[at].span]);
  showState(steps[at].frame);
  scrollWithin(byId("rows"), stepRows[at]);
  byId("variables").querySelector(".changed")?.scrollIntoView({ block: "nearest" });
}

/** Goes to the nearest step that is not skipped, from one position on in one direction. */
function seekStep(from, direction) {
  const isSkipped = at => byId("relevant").checked && !steps[at].relevant && at < steps.length - 1;
  let at = from;
  while (steps[at] && isSkipped(at)) at += direction;
  if (steps[at]) goToStep(at);
}

/** The step at which an expression has lost the most bits; the last of them. */
function stepOf(span) {
  let best = { at: currentStep, lost: -1 };
  steps.forEach((step, at) => {
    if (!contains(step.span, span) && !contains(span, step.span)) return;
    const losses = step.values.filter(value => contains(span, value.span)).map(value => value.lost ?? 0);
    const lost = Math.max(0, ...losses) + (step.relevant ? 1000 : 0);
    if (lost >= best.lost) best = { at, lost };
  });
  return best.at;
}

const stepMoves = {
  first: () => seekStep(0, 1),
  back: () => seekStep(currentStep - 1, -1),
  forward: () => seekStep(currentStep + 1, 1),
  last: () => goToStep(steps.length - 1),
};

if (steps.length) {
  for (const [id, move] of Object.entries(stepMoves)) byId(id).addEventListener("click", move);
  byId("slider").addEventListener("input", event => goToStep(+event.target.value));
  byId("relevant").addEventListener("change", event => {
    byId("rows").classList.toggle("relevant-only", event.target.checked);
    seekStep(currentStep, 1);
  });
}
