// Ties the panes of a verification together.

const STEP_KEYS = { Home: "first", ArrowLeft: "back", ArrowRight: "forward", End: "last" };

const spansOf = fault => JSON.parse(fault.dataset.spans);

function selectFault() {
  const fault = document.querySelector(".fault[open]");
  select(fault ? spansOf(fault) : []);
}

function openPanel(panel) {
  showPanel(panel);
  if (!panel.closest("#findings")) return;
  document.body.dataset.panel = panel.id;
  if (panel.id === "trace") goToStep(currentStep);
  else if (panel.id === "faults") selectFault();
  else select([]);
}

function openLinkedPanel() {
  const panel = byId(location.hash.slice(1));
  if (panel?.matches("[role=tabpanel]")) openPanel(panel);
}

const clickActions = {
  "[role=tab]": tab => openPanel(byId(tab.getAttribute("aria-controls"))),
  "a[href='#checks']": () => openPanel(byId("checks")),
  "[data-span]": link => select([JSON.parse(link.dataset.span)]),
  ".to-trace": button => {
    const at = stepOf(spansOf(button.closest(".fault"))[0]);
    openPanel(byId("trace"));
    goToStep(at);
  },
  ".copy": button => navigator.clipboard.writeText(button.dataset.text)
    .then(() => "Copied", () => "Not allowed")
    .then(outcome => { button.textContent = outcome; }),
};

document.addEventListener("click", event => {
  for (const [selector, act] of Object.entries(clickActions)) {
    const target = event.target.closest(selector);
    if (!target) continue;
    event.preventDefault();
    act(target);
  }
});

document.addEventListener("keydown", event => {
  const move = stepMoves[STEP_KEYS[event.key]];
  if (!move || !steps.length || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // The arrows start stepping from anywhere, but Home and End keep their meaning elsewhere.
  if (byId("trace").hidden && !event.key.startsWith("Arrow")) return;
  event.preventDefault();
  byId("tip").hidden = true;
  if (byId("trace").hidden) openPanel(byId("trace"));
  else move();
});

document.addEventListener("mousemove", event => {
  if (steps.length && !event.buttons) showTip(event, byId("trace").hidden ? steps.length - 1 : currentStep);
});
document.addEventListener("scroll", () => { byId("tip").hidden = true; }, true);

for (const fault of document.querySelectorAll(".fault")) {
  fault.addEventListener("toggle", () => byId("faults").hidden || selectFault());
}

const firstFile = document.querySelector("#source [role=tabpanel]");
if (firstFile) showPanel(firstFile);
const notedLine = ["p.bad", "p.warn", "p.good"].map(it => document.querySelector(`#source ${it}`)).find(Boolean);
if (notedLine) revealLine(notedLine);
openPanel(byId(document.querySelector("#findings [role=tab]").getAttribute("aria-controls")));
openLinkedPanel();
