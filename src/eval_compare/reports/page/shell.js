"use strict";
// What all pages share. Users' text is only ever appended as a text node.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const thousands = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;
const rounded = (value) => String(Number(value.toPrecision(3)));

// Children that are empty, null or false are left out.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function button(className, label, onClick) {
  const node = element("button", className, label);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

// `parts` holds our words and users' text by turns.
function prose(parts, className = "") {
  const nodes = parts.map((part, index) => (index % 2 ? element("code", "", part) : part));
  return element("span", className, ...nodes);
}

function setUpTheme() {
  const KEY = "eval-compare-theme";
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { style } = document.documentElement;
  const isDark = () => (style.colorScheme ? style.colorScheme === "dark" : system.matches);
  const relabel = () => {
    const other = isDark() ? "Light" : "Dark";
    byId("theme").textContent = other;
    byId("theme").setAttribute("aria-label", `${other} theme`);
  };

  // A browser may refuse storage to a local file. The choice then lasts until a reload.
  try {
    style.colorScheme = localStorage.getItem(KEY) ?? "";
  } catch {}
  byId("theme").addEventListener("click", () => {
    style.colorScheme = isDark() ? "light" : "dark";
    relabel();
    try {
      localStorage.setItem(KEY, style.colorScheme);
    } catch {}
  });
  system.addEventListener("change", relabel);
  relabel();
  byId("theme").hidden = false;
}

function addCopyButton(box) {
  const text = box.querySelector("pre");
  const copy = button("small", "Copy", async () => {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected";
    }
  });
  copy.setAttribute("aria-live", "polite");
  box.append(copy);
}

setUpTheme();
document.querySelectorAll(".paste").forEach(addCopyButton);
