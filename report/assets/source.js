"use strict";
// The source pane. A span is [file, first line, column, last line, column].

/** Selects the tab of a panel. */
function showPanel(panel) {
  for (const tab of panel.parentNode.querySelectorAll(":scope > nav > [role=tab]")) {
    const own = document.getElementById(tab.getAttribute("aria-controls"));
    tab.setAttribute("aria-selected", own === panel);
    own.hidden = own !== panel;
  }
}

/** The file and the number of a line. */
function positionOf(line) {
  return [+line.closest("[role=tabpanel]").id.slice("file-".length), +line.dataset.n];
}

const lineElements = new Map([...document.querySelectorAll("#source p")].map(line => [positionOf(line).join(":"), line]));

/** The lines of a span that the page has, each with the columns that the span covers. */
function linesOf([file, first, start, last, end]) {
  const parts = [];
  for (let number = first; number <= last; number++) {
    const line = lineElements.get(`${file}:${number}`);
    if (!line) continue;
    const from = number === first ? start : line.textContent.search(/\S|$/);
    parts.push({ line, from, to: number === last ? end : Infinity });
  }
  return parts;
}

/** The text nodes of a line that lie between two columns, with the part of each that does. */
function textBetween({ line, from, to }) {
  const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
  const parts = [];
  for (let at = 0, node; (node = walker.nextNode()); at += node.length) {
    const [start, end] = [Math.max(from - at, 0), Math.min(to - at, node.length)];
    if (start < end) parts.push({ node, start, end });
  }
  return parts;
}

function rangeOf({ node, start, end }) {
  const range = new Range();
  range.setStart(node, start);
  range.setEnd(node, end);
  return range;
}

/** A span's code, highlighted, on one line. */
function snippet(span) {
  const code = element("code");
  for (const part of linesOf(span).slice(0, 3)) {
    if (code.firstChild) code.append(" ");
    for (const { node, start, end } of textBetween(part)) {
      code.append(element("i", node.parentNode.closest("i")?.className, node.data.slice(start, end)));
    }
  }
  return code;
}

/** Whether a point of the window is on a span's text. */
function covers(span, x, y) {
  const boxes = linesOf(span).flatMap(textBetween).flatMap(part => [...rangeOf(part).getClientRects()]);
  return boxes.some(box => box.left <= x && x <= box.right && box.top - 3 <= y && y <= box.bottom + 3);
}

function contains(outer, inner) {
  const isOrdered = (line, column, laterLine, later) => line < laterLine || (line === laterLine && column <= later);
  return outer[0] === inner[0] && isOrdered(outer[1], outer[2], inner[1], inner[2])
    && isOrdered(inner[3], inner[4], outer[3], outer[4]);
}

/** Marks spans with a class, in place of those that had it. */
function mark(name, spans) {
  for (const old of document.querySelectorAll(`#source mark.${name}`)) old.replaceWith(...old.childNodes);
  for (const line of document.querySelectorAll(`#source .has-${name}`)) line.classList.remove(`has-${name}`);
  for (const part of spans.flatMap(linesOf)) {
    part.line.normalize();
    part.line.classList.add(`has-${name}`);
    for (const text of textBetween(part)) {
      if (!text.node.parentNode.closest(`mark.${name}`)) rangeOf(text).surroundContents(element("mark", name));
    }
  }
}

/** Scrolls a pane so that an element is in view, unless it is already. */
function scrollWithin(pane, node) {
  const [outer, inner] = [pane.getBoundingClientRect(), node.getBoundingClientRect()];
  const margin = Math.min(48, outer.height / 8);
  if (inner.top < outer.top + margin || inner.bottom > outer.bottom - margin) {
    pane.scrollTop += inner.top - outer.top - outer.height * 0.4;
  }
}

function revealLine(line) {
  const panel = line.closest("[role=tabpanel]");
  showPanel(panel);
  // The blocks around it take their true heights first, so that the line stays where it is put.
  const block = line.parentNode;
  for (const near of [block.previousSibling, block, block.nextSibling]) near?.classList.add("laid-out");
  scrollWithin(panel, line);
}

/** Marks what the reader has chosen, and brings the first of it into view. */
function select(spans) {
  mark("chosen", spans);
  const [first] = spans.flatMap(linesOf);
  if (first) revealLine(first.line);
}

/** The name of a span's file, if the page has several. */
function fileName([file]) {
  const tab = document.querySelector(`[aria-controls=file-${file}]`);
  return tab.parentNode.children.length > 1 ? tab.textContent : "";
}
