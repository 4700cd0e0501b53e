"use strict";

/** The value that `html::data` embedded under this id. */
function readData(id) {
  return JSON.parse(document.getElementById(id).textContent);
}

/** A new element. A child that is a string stays text. */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** Calls `follow` with the state that the address holds: now, and after each link, Back or Forward. */
function watchAddress(follow) {
  const read = () => follow(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  addEventListener("hashchange", read);
  read();
}

/** Puts a state into the address. Back returns to the one before only if this `isNewPlace`. */
function writeAddress(state, isNewPlace) {
  const hash = `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
  if (hash === location.hash) return;
  try {
    history[isNewPlace ? "pushState" : "replaceState"](null, "", hash);
  } catch {
    // A browser refuses many changes in a short time, as when a key is held down.
  }
}

/** Moves the keyboard's focus to any element, in place of one that is gone. */
function focusOn(node) {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

// Printing shows what is folded, and then folds it again.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open], .fold)")].map(node => [node, node.getAttribute("name")]);
  for (const [node] of folded) {
    node.removeAttribute("name");
    node.open = true;
  }
  const restore = ([node, name]) => {
    node.open = false;
    if (name) node.setAttribute("name", name);
  };
  addEventListener("afterprint", () => folded.forEach(restore), { once: true });
});

document.getElementById("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
});
