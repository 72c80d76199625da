// Mouse, touch and keys on a chart.

class Gestures {
  /** A pointer that moves less than this many pixels has clicked. A finger is less steady than a mouse. */
  static slack = { mouse: 5, finger: 12 };

  /** @param {Chart} chart */
  constructor(chart) {
    this.chart = chart;
    this.view = chart.view;
    /** @type {Map<number, number>} Where each pointer that is down was last. */
    this.pointers = new Map();
    this.isDragging = false;
    this.isFinger = false;
    const { canvas } = chart;
    canvas.addEventListener("pointerdown", (event) => this.onDown(event));
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    canvas.addEventListener("pointerup", (event) => this.onUp(event));
    canvas.addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
    canvas.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.leave());
    canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    canvas.addEventListener("dblclick", () => this.isFinger || this.view.showAll());
  }

  leave() {
    hideTip();
    this.view.setCursor(null);
  }

  /** @param {PointerEvent} event */
  onDown(event) {
    if (event.button !== 0) return;
    this.chart.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, event.offsetX);
    this.isDragging = this.pointers.size > 1;
    this.isFinger = event.pointerType === "touch";
  }

  /** @param {PointerEvent} event */
  onMove(event) {
    const before = this.pointers.get(event.pointerId);
    if (before === undefined) return this.hover(event);
    this.isDragging ||= Math.abs(event.offsetX - before) > Gestures.slack[this.isFinger ? "finger" : "mouse"];
    if (!this.isDragging) return;
    this.leave();
    this.pointers.set(event.pointerId, event.offsetX);
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other === undefined) return this.view.pan((before - event.offsetX) / this.chart.width);
    // In a pinch, what lies under the other finger stays there.
    const spread = (/** @type {number} */ x) => Math.max(Math.abs(x - other), 10);
    this.view.zoom(spread(event.offsetX) / spread(before), this.chart.timeOf(other));
  }

  /** @param {PointerEvent} event */
  hover(event) {
    const { moment, text } = this.chart.probe(event.offsetX, event.offsetY);
    this.view.setCursor(moment.time);
    showTip(text, event);
  }

  /** @param {PointerEvent} event */
  onUp(event) {
    const wasDown = this.pointers.delete(event.pointerId);
    if (!wasDown || this.isDragging) return;
    const { moment, text } = this.chart.probe(event.offsetX, event.offsetY);
    this.view.pin(moment);
    // A finger cannot hover, and the pinned moment's panel may be off the screen.
    if (this.isFinger) showTip(text, event);
  }

  /** @param {WheelEvent} event */
  onWheel(event) {
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    // With nothing left to zoom out of, the wheel scrolls the page.
    if (!isSideways && event.deltaY > 0 && this.view.span === this.view.whole && !event.ctrlKey) return;
    event.preventDefault();
    hideTip();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40;
    if (isSideways) this.view.pan((event.deltaX * pixels) / this.chart.width);
    else this.view.zoom(2 ** ((-event.deltaY * pixels) / 150), this.chart.timeOf(event.offsetX));
  }
}

/** @param {HTMLElement} container @param {View} view */
function listenToKeys(container, view) {
  const { frames, failures } = view.run;
  /** @type {Record<string, (event: KeyboardEvent) => void>} */
  const actions = {
    ArrowLeft: (event) => (event.shiftKey ? view.pan(-0.2) : view.step(frames, -1)),
    ArrowRight: (event) => (event.shiftKey ? view.pan(0.2) : view.step(frames, 1)),
    p: () => view.step(failures, -1),
    n: () => view.step(failures, 1),
    "+": () => view.zoom(2),
    "=": () => view.zoom(2),
    "-": () => view.zoom(0.5),
    0: () => view.showAll(),
    Escape: () => view.pick(null),
  };
  container.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key](event);
  });
}
