// The values of the failing run, and how they are shown.

const run = readData("steps");
const steps = run.steps.map(([number, statement, frame, relevant, taken, values]) => ({
  number, frame, relevant, taken,
  span: run.spans[statement],
  values: values.map(([expression, variable, decimal, hex, float]) => {
    const [bits, width, exponentBits, exact, lost] = float ?? [];
    return { span: run.spans[expression], variable, decimal, hex, bits, width, exponentBits, exact, lost };
  }),
}));

function bitFields({ bits, width, exponentBits }) {
  const digits = BigInt(`0x${bits}`).toString(2).padStart(width, "0");
  const field = (name, tone, from, to) =>
    element("span", tone, element("code", "", digits.slice(from, to)), element("small", "", name));
  return element("div", "bits", field("sign", "bad", 0, 1), field("exponent", "good", 1, 1 + exponentBits),
    field("significand", "accent", 1 + exponentBits));
}

function lossMeter({ lost, width, exponentBits }) {
  const share = lost / (width - exponentBits);
  const meter = element("span", `meter ${share > 0.5 ? "bad" : "warn"}`);
  meter.style.setProperty("--share", share);
  return element("span", "loss", meter, ` ${lost.toFixed(1)}`);
}

/** A `float` or a `double` to more digits than its shortest decimal has. */
function storedDigits({ decimal, width }) {
  const digits = { 32: Math.fround(+decimal).toPrecision(11), 64: (+decimal).toPrecision(20) }[width];
  return Number.isFinite(+decimal) && digits?.replace(/(?:(\.\d*[1-9])|\.)0*(?=e|$)/, "$1").replace("e+", "e");
}

/** Every way to see a value. */
function valueCard(value) {
  const list = element("dl", "value");
  const add = (name, content) => list.append(element("dt", "", name), element("dd", "", content));
  if (value.decimal !== value.hex || value.bits) add("decimal", element("code", "", value.decimal));
  const stored = value.exact && storedDigits(value);
  if (stored && stored !== value.decimal) add("stored", element("code", "", stored));
  if (value.exact) add("exact", element("code", "", value.exact));
  if (value.lost) add("bits lost", lossMeter(value));
  add("hex", element("code", "", value.hex));
  if (value.bits) add("bits", bitFields(value));
  return list;
}

/** The last value of the smallest expression at a point of the window, up to a step. */
function expressionAt(line, x, y, last) {
  const [file, number] = positionOf(line);
  const under = run.spans.filter(span => span[0] === file && span[1] <= number && number <= span[3] && covers(span, x, y));
  let found = null;
  for (let at = last; at >= 0 && under.length; at--) {
    for (const value of steps[at].values.toReversed()) {
      const isSmaller = !found || (value.span !== found.span && contains(found.span, value.span));
      if (isSmaller && under.includes(value.span)) found = { span: value.span, value, step: steps[at] };
    }
  }
  return found;
}

/** The value that a variable had when the statement that names it last ran, up to a step. */
function variableAt(span, last) {
  const name = snippet(span).textContent;
  const user = steps.findLastIndex((step, at) => at <= last && contains(step.span, span));
  // A local variable hides a global one.
  for (const frame of user < 0 ? [] : [steps[user].frame, null]) {
    const isNamed = ({ variable }) => run.variables[variable]?.name === name && run.variables[variable].frame === frame;
    // What the statement itself assigns is the value only of the name that it assigns to.
    const isVisible = (value, at) => at < user || !contains(steps[user].span, value.span)
      || (value.span[1] === span[1] && value.span[2] === span[2]);
    for (let at = user; at >= 0; at--) {
      const value = steps[at].values.findLast(value => isNamed(value) && isVisible(value, at));
      if (value) return { span, value, step: steps[user] };
    }
  }
  return null;
}

function valueAt(line, x, y, last) {
  const name = nameAt(line, x, y);
  return (name && variableAt(name, last)) ?? expressionAt(line, x, y, last);
}

/** Shows the value under the mouse, as it was at a step. */
function showTip(event, last) {
  const tip = document.getElementById("tip");
  const line = event.target.closest?.("#source p");
  const found = line && valueAt(line, event.clientX, event.clientY, last);
  tip.hidden = !found;
  if (tip.dataset.shown !== `${found?.span}`) {
    tip.dataset.shown = found?.span;
    mark("hovered", found ? [found.span] : []);
  }
  if (!found) return;
  const when = element("span", "dim", `step ${(found.step.number + 1).toLocaleString("en")}`);
  tip.replaceChildren(element("p", "", snippet(found.span), when), valueCard(found.value));
  const box = line.getBoundingClientRect();
  const fitsBelow = box.bottom + tip.offsetHeight + 12 < innerHeight;
  tip.style.left = `${Math.max(8, Math.min(event.clientX - 40, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${fitsBelow ? box.bottom + 6 : box.top - tip.offsetHeight - 6}px`;
}
