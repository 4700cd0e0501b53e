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

document.getElementById("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
});
