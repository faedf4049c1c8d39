// Adds stepping, copying, search and sorting. The page reads without it.

const cases = /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll(".case")]);

/**
 * @param {string} text
 * @param {string} label
 * @param {() => void} onClick
 */
function makeButton(text, label, onClick) {
  const button = document.createElement("button");
  button.type = "button";
  button.textContent = text;
  button.setAttribute("aria-label", label);
  button.addEventListener("click", onClick);
  return button;
}

/**
 * Scrolls the list of steps alone, so that the screen stays where it is.
 * @param {HTMLElement | null | undefined} step
 */
function revealStep(step) {
  const list = step?.parentElement;
  if (!step || !list) return;
  const isAbove = step.offsetTop < list.scrollTop;
  const isBelow = step.offsetTop + step.offsetHeight > list.scrollTop + list.clientHeight;
  if (isAbove || isBelow) list.scrollTop = step.offsetTop - Math.max(0, list.clientHeight - step.offsetHeight) / 2;
}

/**
 * @param {HTMLElement} spec
 * @param {Element} caption
 */
function addStepping(spec, caption) {
  const steps = /** @type {HTMLElement[]} */ ([...spec.querySelectorAll("li[data-frame]")]);
  const frames = [...spec.querySelectorAll(".frame")];
  const previous = makeButton("←", "Previous step", () => show(current - 1));
  const next = makeButton("→", "Next step", () => show(current + 1));
  let current = steps.findIndex((step) => step.hasAttribute("aria-current"));

  /** @param {number} index */
  function show(index) {
    current = Math.max(0, Math.min(steps.length - 1, index));
    const shown = steps[current];
    steps.forEach((step) => (step.ariaCurrent = step === shown ? "step" : null));
    frames.forEach((element, at) => element.toggleAttribute("hidden", at !== Number(shown?.dataset.frame)));
    caption.textContent = shown?.dataset.caption ?? "";
    previous.ariaDisabled = String(current === 0);
    next.ariaDisabled = String(current === steps.length - 1);
    revealStep(shown);
  }

  steps.forEach((step, at) => step.append(makeButton("", step.dataset.caption ?? "", () => show(at))));
  caption.after(previous, next);
  spec.addEventListener("keydown", (event) => {
    /** @type {Record<string, number>} */
    const moves = { ArrowLeft: current - 1, ArrowUp: current - 1, ArrowRight: current + 1, ArrowDown: current + 1, Home: 0, End: steps.length };
    const move = moves[event.key];
    // Elsewhere these keys scroll, and with Alt they leave the page.
    if (move === undefined || event.altKey || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    show(move);
    if (event.target.closest("li")) steps[current]?.querySelector("button")?.focus();
  });
  show(current);
}

/** @param {Element} command */
function addCopying(command) {
  const button = makeButton("Copy", "Copy the command", async () => {
    getSelection()?.selectAllChildren(command);
    // A page from a plain HTTP server has no clipboard. The command is then left selected.
    await navigator.clipboard?.writeText(command.textContent ?? "");
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  });
  command.after(button);
}

/**
 * Done when a spec is first opened, so that a page of a thousand stays quick.
 * @param {HTMLDetailsElement} spec
 */
function prepare(spec) {
  if (!spec.open || spec.dataset.prepared) return;
  spec.dataset.prepared = "true";
  revealStep(/** @type {HTMLElement | null} */ (spec.querySelector(".steps .failed")));
  const caption = spec.querySelector(".caption");
  if (caption) addStepping(spec, caption);
  spec.querySelectorAll(".command code").forEach(addCopying);
}

/** @param {string} id */
function control(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

function filter() {
  const words = control("search").value.toLowerCase().split(/\s+/);
  const status = control("status").value;
  for (const spec of cases) {
    const text = `${spec.querySelector("summary")?.textContent} ${spec.querySelector(".why")?.textContent ?? ""}`.toLowerCase();
    spec.hidden = !words.every((word) => text.includes(word)) || (status !== "" && !spec.classList.contains(status));
  }
  control("shown").value = `${cases.filter((spec) => !spec.hidden).length} of ${cases.length}`;
}

function sort() {
  const slowestFirst = () => cases.toSorted((one, other) => Number(other.dataset.ms) - Number(one.dataset.ms));
  document.querySelector("main")?.append(...(control("order").value === "time" ? slowestFirst() : cases));
}

function openLinkedSpec() {
  const spec = cases.find((spec) => `#${spec.id}` === location.hash);
  if (!spec) return;
  spec.hidden = false;
  spec.open = true;
  prepare(spec);
  spec.scrollIntoView();
}

for (const spec of cases) {
  spec.addEventListener("toggle", () => prepare(spec));
  prepare(spec);
}
document.querySelector("search")?.removeAttribute("hidden");
control("search").addEventListener("input", filter);
control("status").addEventListener("change", filter);
control("order").addEventListener("change", sort);
addEventListener("hashchange", openLinkedSpec);
openLinkedSpec();
