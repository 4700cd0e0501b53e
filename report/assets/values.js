// How a value is shown, and the one under the mouse.

const TIP_SCALARS = 12;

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
  if (value.decimal !== value.hex || value.bits) add(/^[-\dni]/.test(value.decimal) && value.hex ? "decimal" : "value", element("code", "", value.decimal));
  const stored = value.exact && storedDigits(value);
  if (stored && stored !== value.decimal) add("stored", element("code", "", stored));
  if (value.exact) add("exact", element("code", "", value.exact));
  if (value.lost) add("bits lost", lossMeter(value));
  if (value.hex) add("hex", element("code", "", value.hex));
  if (value.bits) add("bits", bitFields(value));
  return list;
}

/** The scalars of an array, a structure, or a pointer and what is behind it. */
function scalarsCard(scalars) {
  if (scalars.length === 1) return valueCard(scalars[0].value);
  const rows = scalars.slice(0, TIP_SCALARS).flatMap(({ name, value }) =>
    [element("dt", "", element("code", "", name)), element("dd", "", element("code", "", value.decimal))]);
  const rest = scalars.length > TIP_SCALARS ? [element("dt", "", "…")] : [];
  return element("dl", "value", ...rows, ...rest);
}

/** The smallest expression at a point of the window, as it was when its statement last ran, up to a step. */
function valueAt(line, x, y, last) {
  const [file, number] = positionOf(line);
  const isUnder = span => span[0] === file && span[1] <= number && number <= span[3] && covers(span, x, y);
  const statements = new Map();
  const isHere = ({ span }) => statements.get(span) ?? statements.set(span, isUnder(span)).get(span);
  const at = steps.findLastIndex((step, index) => index <= last && isHere(step));
  let found = null;
  for (const it of at < 0 ? [] : [...steps[at].expressions, ...steps[at].names]) {
    if (isUnder(it.span) && (!found || contains(found.span, it.span))) found = it;
  }
  if (!found) return null;
  const when = `step ${grouped(steps[at].number + 1)}`;
  if (found.value) return { span: found.span, when, card: valueCard(found.value) };
  const [scalars] = scalarsAfter(at, [found.variable]);
  return { span: found.span, when: `after ${when}`, card: scalarsCard(scalars) };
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
  tip.replaceChildren(element("p", "", snippet(found.span), element("span", "dim", found.when)), found.card);
  const box = line.getBoundingClientRect();
  const fitsBelow = box.bottom + tip.offsetHeight + 12 < innerHeight;
  tip.style.left = `${Math.max(8, Math.min(event.clientX - 40, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${fitsBelow ? box.bottom + 6 : box.top - tip.offsetHeight - 6}px`;
}
