// Ties the panes of a verification together, and keeps what is selected in the address.

const STEP_KEYS = { Home: "first", ArrowLeft: "back", ArrowRight: "forward", End: "last" };
const tabs = [...document.querySelectorAll("#findings [role=tab]")];
const panelOf = tab => byId(tab.getAttribute("aria-controls"));

/** The selected failure, from 1. */
let failure = 0;

const faults = () => [...document.querySelectorAll(`[data-failure="${failure}"] > .fault`)];

function selectFailure(number) {
  if (number === failure) return;
  failure = number;
  for (const part of document.querySelectorAll("[data-failure]")) part.hidden = +part.dataset.failure !== number;
  for (const button of document.querySelectorAll("#failures button")) button.ariaPressed = +button.dataset.select === number;
  selectRun(number - 1);
  resetTrace();
  const place = document.querySelector(`.summary [data-failure="${number}"] .place`);
  const noted = ["p.warn", "p.good"].map(it => document.querySelector(`#source ${it}`)).find(Boolean);
  const line = (place && linesOf(JSON.parse(place.dataset.span))[0]?.line) ?? noted;
  if (line) revealLine(line);
}

function markFault() {
  const fault = faults().find(it => it.open);
  select(fault ? JSON.parse(fault.dataset.spans) : []);
}

/** Opens the panel of this name, or the first that has something to show of the failure. */
function openPanel(name) {
  const usable = tabs.filter(tab => !tab.hidden).map(panelOf).filter(panel => panel.id !== "trace" || steps.length);
  const panel = usable.find(it => it.id === name) ?? usable.find(it => it.id !== "faults" || faults().length);
  const focused = document.activeElement;
  showPanel(panel);
  document.body.dataset.panel = panel.id;
  if (panel.id === "trace") goToStep(currentStep);
  else if (panel.id === "faults") markFault();
  else select([]);
  if (!focused.checkVisibility()) focusOn(tabs.find(tab => panelOf(tab) === panel));
}

function showStep(at) {
  openPanel("trace");
  goToStep(at);
}

function place() {
  const tab = document.body.dataset.panel;
  const step = tab === "trace" && steps[currentStep].number + 1;
  return { failure: failure > 1 && failure, tab, fault: faults().findIndex(it => it.open) + 1, step };
}

function followAddress(address) {
  const focused = document.activeElement;
  selectFailure(runs[address.failure - 1] ? +address.failure : 1);
  const fault = faults()[(address.fault ?? 1) - 1];
  if (fault) fault.open = true;
  openPanel(address.tab ?? Object.keys(address)[0]);
  if (address.step) goToStep(steps.findLastIndex(step => step.number < address.step));
  if (!focused.checkVisibility()) focusOn(tabs.find(tab => tab.ariaSelected === "true"));
}

/** What a click on each kind of element does. Back undoes those that lead to a new place. */
const clickActions = {
  "#source [role=tab]": tab => showPanel(panelOf(tab)),
  "#findings [role=tab]": tab => openPanel(panelOf(tab).id),
  "[data-select]": button => {
    selectFailure(+button.dataset.select);
    openPanel(button.closest("#checks") ? null : document.body.dataset.panel);
  },
  "[data-span]": link => select([JSON.parse(link.dataset.span)]),
  "[data-step]": button => showStep(+button.dataset.step),
  "[data-steps]": (plot, event) => showStep(stepInPlot(plot, event.clientX)),
  ".fault > summary": ({ parentNode: fault }) => {
    fault.open = !fault.open;
    markFault();
  },
  ".step": row => goToStep(+row.dataset.at),
  ".copy": button => copyPatch(button),
};

async function copyPatch(button) {
  const text = decodeURIComponent(button.nextElementSibling.href.split(",")[1]);
  // A page that is not served securely has no `navigator.clipboard`.
  const copyByEvent = () => {
    const give = event => { event.clipboardData.setData("text/plain", text); event.preventDefault(); };
    document.addEventListener("copy", give);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", give);
    return isCopied;
  };
  const isCopied = await navigator.clipboard?.writeText(text).then(() => true, () => false) || copyByEvent();
  button.textContent = isCopied ? "Copied" : "Not allowed: save it instead";
}

document.addEventListener("click", event => {
  const selector = Object.keys(clickActions).find(it => event.target.closest(it));
  if (selector) {
    const before = JSON.stringify(place());
    event.preventDefault();
    clickActions[selector](event.target.closest(selector), event);
    if (JSON.stringify(place()) !== before) writeAddress(place(), selector !== ".step");
  } else if (event.target.closest(".controls")) writeAddress(place());
});
byId("trace")?.addEventListener("change", () => writeAddress(place()));

document.addEventListener("keydown", event => {
  const move = stepMoves[STEP_KEYS[event.key]];
  if (!move || !steps.length || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // The arrows start stepping from anywhere, but Home and End keep their meaning elsewhere.
  const isElsewhere = byId("trace").hidden;
  if (isElsewhere && !event.key.startsWith("Arrow")) return;
  event.preventDefault();
  byId("tip").hidden = true;
  if (isElsewhere) openPanel("trace");
  else move();
  writeAddress(place(), isElsewhere);
});

document.addEventListener("mousemove", event => {
  if (steps.length && !event.buttons) showTip(event, byId("trace").hidden ? steps.length - 1 : currentStep);
});
document.addEventListener("scroll", () => { byId("tip").hidden = true; }, true);

const firstFile = document.querySelector("#source [role=tabpanel]");
if (firstFile) showPanel(firstFile);
watchAddress(followAddress);
