// The call stack and the variables after a step.

const MAX_VARIABLES = 400;

/** The names of the scalars whose every form is shown. */
const expanded = new Set();

function showStack(at, shownDepth) {
  const stack = callStack(steps[at]);
  const call = ([frame, span], depth) => {
    const place = fileName(span) ? ` ${fileName(span)}:${span[1]}` : ` line ${span[1]}`;
    const button = element("button", "quiet", element("code", "", run.frames[frame][0]), element("span", "dim", place));
    button.setAttribute("aria-pressed", depth === shownDepth);
    button.dataset.key = `call ${frame}`;
    button.addEventListener("click", () => { select([span]); showState(at, depth); });
    return button;
  };
  const shown = stack.slice(0, steps[at].scopes.length).map(call).reverse();
  const hidden = stack.length > shown.length ? [element("span", "", `(${grouped(stack.length - shown.length)} more)`)] : [];
  byId("stack").replaceChildren(element("span", "dim", "Call stack"), ...[...hidden, ...shown].flatMap((it, index) => index ? ["›", it] : [it]));
}

function scalarRows({ name, value, isNew }, redraw) {
  const toggle = element("button", "disclose", element("code", "", name));
  toggle.setAttribute("aria-expanded", expanded.has(name));
  toggle.dataset.key = name;
  const cells = [toggle, element("code", value.hex ? "" : "dim", value.decimal), element("code", "dim", value.exact ?? ""),
    value.lost ? lossMeter(value) : ""];
  const row = element("tr", isNew ? "changed" : "", ...cells.map(cell => element("td", "", cell)));
  row.addEventListener("click", () => {
    if (!expanded.delete(name)) expanded.add(name);
    toggle.focus();
    redraw();
    if (expanded.has(name)) document.activeElement.closest("tr")?.nextSibling.scrollIntoView({ block: "nearest" });
  });
  if (!expanded.has(name)) return [row];
  const card = element("td", "", valueCard(value));
  card.colSpan = cells.length;
  return [row, element("tr", "card-row", card)];
}

/** Shows the call stack after a step, and what the call at this depth from the innermost can see. */
function showState(at, depth) {
  const focused = byId("state").contains(document.activeElement) && document.activeElement.dataset.key;
  // Single scalars come first, so that no large array hides them.
  const scalars = scalarsAfter(at, run.scopes[steps[at].scopes[depth]]).sort((a, b) => (a.length > 1) - (b.length > 1)).flat();
  const shown = scalars.filter((scalar, index) => index < MAX_VARIABLES || scalar.isNew);
  byId("state").classList.toggle("all-exact", !shown.some(({ value }) => value.exact));
  const rows = shown.flatMap(scalar => scalarRows(scalar, () => showState(at, depth)));
  const rest = scalars.length - shown.length;
  if (rest) rows.push(element("tr", "", element("td", "dim", `and ${grouped(rest)} more`)));
  byId("variables").replaceChildren(...rows);
  showStack(at, depth);
  if (focused) focusOn([...byId("state").querySelectorAll("[data-key]")].find(it => it.dataset.key === focused) ?? byId("state"));
}
