// Adds stepping, copying, search and sorting. The page reads without it.

const cases = /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll("main > .case")]);
const groups = /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll(".group")]);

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
 * Scrolls a wide screen or diff until its first change is in view.
 * @param {Element | null} mark
 */
function revealSideways(mark) {
  const box = mark?.closest(".terminal, .diff");
  if (!mark || !box) return;
  const left = mark.getBoundingClientRect().left - box.getBoundingClientRect().left;
  if (left < 0 || left > box.clientWidth - 40) box.scrollLeft += left - box.clientWidth / 2;
}

/** @param {Element} caption */
function addFitting(caption) {
  const figure = caption.closest("figure");
  const screen = figure?.querySelector(".terminal");
  if (!screen) return;
  // A later screen may be the wide one.
  const hidden = [...screen.querySelectorAll(".frame[hidden]")];
  hidden.forEach((frame) => frame.toggleAttribute("hidden"));
  const isTooWide = screen.scrollWidth > screen.clientWidth;
  hidden.forEach((frame) => frame.toggleAttribute("hidden"));
  if (!isTooWide) return;
  const button = makeButton("Fit", "Fit the screen to the page", () => (button.ariaPressed = String(screen.classList.toggle("fitted"))));
  button.ariaPressed = "false";
  caption.append(button);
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
    revealSideways(spec.querySelector(".frame:not([hidden]) .changed"));
  }

  steps.forEach((step, at) => step.append(makeButton("", step.dataset.caption ?? "", () => show(at))));
  caption.after(previous, next);
  spec.addEventListener("keydown", (event) => {
    /** @type {Record<string, number>} */
    const moves = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -steps.length, End: steps.length };
    const move = moves[event.key];
    // In a diff or a log these keys scroll, and with Alt they leave the page.
    if (move === undefined || event.altKey || !(event.target instanceof Element) || !event.target.closest("button, .player, .case > summary")) return;
    event.preventDefault();
    const focused = steps.findIndex((step) => step.contains(document.activeElement));
    show((focused < 0 ? current : focused) + move);
    if (focused >= 0) steps[current]?.querySelector("button")?.focus();
  });
  show(current);
}

/** @param {Element} command */
function addCopying(command) {
  const button = makeButton("Copy", "Copy the command", async () => {
    getSelection()?.selectAllChildren(command);
    // A page from a plain HTTP server has no clipboard, and a browser may refuse it. The command is then left selected.
    try {
      await navigator.clipboard.writeText(command.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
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
  const caption = spec.querySelector(".player .caption");
  if (caption) addStepping(spec, caption);
  spec.querySelectorAll(".command code").forEach(addCopying);
  spec.querySelectorAll("figcaption").forEach(addFitting);
  spec.querySelectorAll(".diff").forEach((diff) => revealSideways(diff.querySelector("mark")));
  for (const log of spec.querySelectorAll(".log")) {
    const toEnd = () => log.querySelector("pre")?.scrollTo(0, 1e9);
    log.addEventListener("toggle", toEnd);
    toEnd();
  }
}

/** @param {string} id */
function control(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** Names, paths and errors, without the times and the numbers of lines and steps. */
const searched = new Map(
  cases.map((spec) => {
    const parts = [...spec.querySelectorAll("summary b, summary code, .warning, .why p")].map((part) => part.textContent ?? "");
    return [spec, parts.map((part) => part.replace(/:\d+$|^(setup |teardown )?step \d+: |after \d+ ms/g, "").toLowerCase())];
  }),
);

/**
 * 3 for the whole of a name, 2 for whole words, 1 for the phrase anywhere, and 0 for each word somewhere.
 * @param {string[]} parts
 * @param {string} phrase
 */
function closeness(parts, phrase) {
  const inWords = (/** @type {string} */ text) => ` ${text.replace(/[^\p{L}\p{N}]+/gu, " ")} `;
  if (parts.includes(phrase)) return 3;
  if (parts.some((part) => part.includes(phrase))) return parts.some((part) => inWords(part).includes(inWords(phrase))) ? 2 : 1;
  return phrase.split(" ").every((word) => parts.some((part) => part.includes(word))) ? 0 : -1;
}

/** @param {string} phrase */
function searchScreens(phrase) {
  const has = (/** @type {Element | null} */ part) => (part?.textContent ?? "").toLowerCase().includes(phrase);
  // A word that is in a bar of every screen is looked for only in the names, if any has it.
  const isInNames = groups.some((group) => [...group.querySelectorAll("summary b, .caption")].some(has));
  for (const group of groups) {
    const figures = [...group.querySelectorAll("figure")];
    for (const figure of figures) figure.hidden = !has(group.querySelector("b")) && !has(figure.querySelector(isInNames ? ".caption" : ".terminal"));
    group.hidden = figures.every((figure) => figure.hidden);
  }
}

function arrange() {
  const phrase = control("search").value.toLowerCase().trim().replace(/\s+/g, " ");
  searchScreens(phrase);
  const status = control("status").value;
  const ranks = new Map(cases.map((spec) => [spec, phrase ? closeness(searched.get(spec) ?? [], phrase) : 0]));
  const rank = (/** @type {HTMLDetailsElement} */ spec) => ranks.get(spec) ?? 0;
  const least = cases.some((spec) => rank(spec) > 0) ? 1 : 0;
  for (const spec of cases) spec.hidden = rank(spec) < least || (status !== "" && !spec.classList.contains(status));
  control("shown").value = `${cases.filter((spec) => !spec.hidden).length} of ${cases.length}`;

  const byTime = control("order").value === "time";
  const ordered = cases.toSorted((one, other) => (byTime ? Number(other.dataset.ms) - Number(one.dataset.ms) : rank(other) - rank(one)));
  const list = document.querySelector("main");
  // Moving an element loses how far it is scrolled.
  if (ordered.some((spec, at) => list?.children[at] !== spec)) list?.append(...ordered);
}

function openLinkedSpec(hash = location.hash) {
  const spec = cases.find((spec) => `#${spec.id}` === hash);
  if (!spec) return;
  spec.hidden = false;
  spec.open = true;
  prepare(spec);
  spec.scrollIntoView();
  spec.querySelector("summary")?.focus({ preventScroll: true });
}

for (const spec of /** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll(".case, .group"))) {
  spec.addEventListener("toggle", () => prepare(spec));
  prepare(spec);
}
document.querySelector("search")?.removeAttribute("hidden");
document.querySelector("search")?.addEventListener("input", arrange);
// A browser gives the controls their old values back only after this script has run.
addEventListener("pageshow", () =>
  setTimeout(() => {
    if (["search", "status", "order"].some((id) => control(id).value)) arrange();
  }),
);
addEventListener("hashchange", () => openLinkedSpec());
// A link to where the page already is changes no hash.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", () => setTimeout(() => openLinkedSpec(link.getAttribute("href") ?? "")));
}
openLinkedSpec();
