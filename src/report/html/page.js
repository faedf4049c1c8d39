// Adds stepping to each failure that has a trace. The page reads without it.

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
 * @param {HTMLElement} article
 * @param {Element} caption
 */
function addStepping(article, caption) {
  const steps = [...article.querySelectorAll("li[data-frame]")];
  const frames = [...article.querySelectorAll(".frame")];
  const previous = makeButton("←", "Previous step", () => show(current - 1));
  const next = makeButton("→", "Next step", () => show(current + 1));
  let current = steps.findIndex((step) => step.hasAttribute("aria-current"));

  /** @param {number} index */
  function show(index) {
    current = Math.max(0, Math.min(steps.length - 1, index));
    steps.forEach((step, at) => (step.ariaCurrent = at === current ? "step" : null));
    const frame = Number(steps[current]?.getAttribute("data-frame"));
    frames.forEach((element, at) => element.toggleAttribute("hidden", at !== frame));
    caption.textContent = `Screen after step ${current + 1}`;
    previous.ariaDisabled = String(current === 0);
    next.ariaDisabled = String(current === steps.length - 1);
  }

  steps.forEach((step, at) => step.append(makeButton("", `Show the screen after step ${at + 1}`, () => show(at))));
  caption.after(previous, next);
  article.addEventListener("keydown", (event) => {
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

for (const article of document.querySelectorAll("article")) {
  const caption = article.querySelector(".caption");
  if (caption) addStepping(article, caption);
}
