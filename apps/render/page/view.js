// What all charts share: the stretch of time shown, the cursor, the pinned moment and what is picked out.

/** @typedef {{field: "holder" | "flow", key: number}} Picked */

/** Red is kept for failures. */
const holderColours = [
  "#8c8c8c",
  "#6b7a90",
  "#3b7dd8",
  "#a9b4c2",
  "#39b3a6",
  "#b5893b",
  "#9467d0",
  "#d9c23f",
  "#ee8a35",
  "#d96fb0",
  "#9ccc65",
  "#3d9a50",
  "#7fc7ee",
  "#5560c8",
  "#c9b8a0",
  "#8f6a2a",
  "#c46a4a",
  "#4a9aa8",
  "#7a8f5a",
  "#d6342c",
  "#b0b0b0",
];

/** @param {number} holder */
function colourOf(holder) {
  return holderColours[holder % holderColours.length];
}

/** It sends "range", "cursor", "pin" and "pick" when these change. */
class View extends EventTarget {
  /** @param {Run} run */
  constructor(run) {
    super();
    this.run = run;
    this.shortestSpan = 1000;
    this.whole = Math.max(run.data.duration * 1.01, this.shortestSpan);
    this.begin = 0;
    this.span = this.whole;
    /** @type {number | null} */
    this.cursor = null;
    /** @type {Moment} */
    this.pinned = { time: 0 };
    /** @type {Picked | null} */
    this.picked = null;
  }

  /** @param {number} begin @param {number} span */
  show(begin, span) {
    this.span = clamp(span, this.shortestSpan, this.whole);
    this.begin = clamp(begin, 0, this.whole - this.span);
    this.dispatchEvent(new Event("range"));
  }

  showAll() {
    this.show(0, this.whole);
  }

  /** @param {number} factor Above 1 zooms in. @param {number} [around] The time that stays where it is. */
  zoom(factor, around = this.isInView(this.pinned.time) ? this.pinned.time : this.begin + this.span / 2) {
    const span = clamp(this.span / factor, this.shortestSpan, this.whole);
    this.show(around - ((around - this.begin) * span) / this.span, span);
  }

  /** @param {number} share Of the width. */
  pan(share) {
    this.show(this.begin + share * this.span, this.span);
  }

  /** @param {number} time */
  isInView(time) {
    return time >= this.begin && time <= this.begin + this.span;
  }

  /** @param {number | null} time */
  setCursor(time) {
    this.cursor = time;
    this.dispatchEvent(new Event("cursor"));
  }

  /** @param {Moment} moment */
  pin(moment) {
    this.pinned = moment;
    if (!this.isInView(moment.time)) this.show(moment.time - this.span / 2, this.span);
    this.dispatchEvent(new Event("pin"));
  }

  /** Pins a moment, and zooms in on the frames around it. @param {Moment} moment */
  visit(moment) {
    const { frames } = this.run;
    const at = countBefore(frames, (frame) => frame.time < moment.time);
    // Frames come in bursts, so the nearest ones on either side set the scale.
    const distances = frames.slice(Math.max(at - 32, 0), at + 32).map((frame) => Math.abs(frame.time - moment.time));
    const reach =
      distances
        .filter(Boolean)
        .sort((a, b) => a - b)
        .slice(0, 32)
        .pop() ?? this.whole;
    this.show(moment.time - reach * 1.25, reach * 2.5);
    this.pin(moment);
  }

  /**
   * Pins the next or the previous of the run's frames or failures.
   * @param {{time: number, serial: number}[]} moments @param {1 | -1} direction
   */
  step(moments, direction) {
    let { time, serial } = this.pinned;
    // A moment within a frame's arrival belongs to that frame.
    const frame =
      moments === this.run.frames &&
      serial !== undefined &&
      this.run.frame(this.run.stateAt(this.pinned).frame, this.pinned.time);
    if (frame && frame.time === time) ({ time, serial } = frame);
    const passed = countBefore(moments, (each) =>
      serial === undefined ? each.time < time : each.serial < serial + (direction > 0 ? 1 : 0),
    );
    const next = moments[direction > 0 ? passed : passed - 1];
    if (next) this.pin(next);
  }

  /** Picking the same again lets go of it. @param {Picked | null} picked */
  pick(picked) {
    this.picked = picked && this.isPicked(picked) ? null : picked;
    this.dispatchEvent(new Event("pick"));
  }

  /** @param {Picked} picked */
  isPicked({ field, key }) {
    return this.picked?.field === field && this.picked.key === key;
  }

  /** Whether it is drawn in colour. @param {{holder: number, flow: number}} block */
  standsOut(block) {
    return !this.picked || block[this.picked.field] === this.picked.key;
  }
}

/** @param {View} view @param {Picked} picked */
function pickButton(view, picked) {
  const { holders, flows } = view.run.data;
  const { field, key } = picked;
  const label = field === "holder" ? [swatch(colourOf(key)), holders[key].name] : [flows[key]];
  const hint = field === "holder" ? capitalised(holders[key].meaning) : "Pick this flow out in the charts";
  const attributes = {
    class: "pick",
    "data-pick": `${field} ${key}`,
    "aria-pressed": `${view.isPicked(picked)}`,
    title: hint,
  };
  return button(label, () => view.pick(picked), attributes);
}
