// The one tooltip. An element with `data-tip` gets it by itself; a chart asks for it.

const tip = document.body.appendChild(element("div", { id: "tip", role: "tooltip", hidden: "" }));

/** @param {string} text @param {{clientX: number, clientY: number}} at */
function showTip(text, { clientX, clientY }) {
  const gap = 16;
  tip.textContent = text;
  tip.hidden = false;
  tip.style.left = "0";
  const right = document.documentElement.clientWidth - tip.offsetWidth - 4;
  const left = clientX + gap <= right ? clientX + gap : clientX - gap - tip.offsetWidth;
  const fitsBelow = clientY + gap + tip.offsetHeight < innerHeight;
  tip.style.left = `${clamp(left, 4, right)}px`;
  tip.style.top = `${Math.max(fitsBelow ? clientY + gap : clientY - gap - tip.offsetHeight, 0)}px`;
}

function hideTip() {
  tip.hidden = true;
}

/** @param {Element} target */
function showTipOf(target) {
  const box = target.getBoundingClientRect();
  const text = target.getAttribute("data-tip");
  if (text) showTip(text, { clientX: box.left + box.width / 2, clientY: box.top + box.height / 2 });
}

/** @param {PointerEvent} event */
function followPointer(event) {
  if (!(event.target instanceof Element) || event.target instanceof HTMLCanvasElement) return;
  const text = event.target.closest("[data-tip]")?.getAttribute("data-tip");
  if (text) showTip(text, event);
  else hideTip();
}

addEventListener("pointermove", followPointer);
addEventListener("pointerdown", followPointer);
addEventListener("scroll", hideTip, true);
addEventListener("focusout", hideTip);
addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
