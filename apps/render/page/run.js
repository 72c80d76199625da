// The history of a run, as history_figure.cpp writes it, and the state of memory at any of its moments.

/**
 * @typedef {{name: string, phrase: string, unit: string, capacity: number, peak: number, failures: number}} Resource
 * @typedef {{kind: string, resource: number, serial: number, time: number, frame: number, largestHole?: number}} Landmark
 * @typedef {object} HistoryFigure
 * @property {"history"} kind
 * @property {number} duration
 * @property {number} first The resource to show first.
 * @property {Resource[]} resources
 * @property {{name: string, meaning: string}[]} holders
 * @property {string[]} flows The first stands for none.
 * @property {string[]} fates
 * @property {string[]} shortages
 * @property {{begin: number, end: number, header: number, isFirstFit: boolean} | null} heap
 * @property {Landmark[]} landmarks
 * @property {{first: number, begin: number, end: number, frame: number, blocks: string, events: string}[]} excerpts
 * @property {{time: number, frame: number, grouped: number[], blocks: string}[]} stills
 * @property {{stills: number[], failures: number[]}[]} intervals
 * @property {number} intervalLength
 * @property {string} lives
 *
 * @typedef {{resource: number, index: number, amount: number, holder: number, flow: number, origin: number, since: number}} Block
 * @typedef {{time: number, frame: number, grouped: number[], blocks: Block[]}} State
 * @typedef {{time: number, serial?: number, still?: State}} Moment A serial if it lies in an excerpt.
 * @typedef {object} RunEvent It is also the moment that follows it.
 * @property {number} kind
 * @property {number} time
 * @property {number} serial
 * @property {number} frame
 * @property {number} resource
 * @property {number} index
 * @property {number} amount
 * @property {number} holder
 * @property {number} flow
 * @property {Block} [before] What a change or a release found.
 * @typedef {{first: number, begin: number, end: number, frame: number, blocks: Block[], events: RunEvent[]}} Excerpt
 * @typedef {{number: number, time: number, serial: number, flow: number, length: number, used: number[], fate?: string}} Frame
 */

const Kind = { arrival: 0, arrived: 1, fate: 2, allocate: 3, change: 4, release: 5, failure: 6 };
const [heapResource, poolResource] = [0, 1];

/** @param {string} text */
function parseRows(text) {
  return text
    .split(";")
    .slice(0, -1)
    .map((row) => row.split(",").map(Number));
}

/** @param {number[]} row @param {number} now @returns {Block} */
function parseBlock([resource, index, amount, holder, flow, origin, age], now) {
  return { resource, index, amount, holder, flow, origin, since: now - age };
}

/** @param {HistoryFigure["excerpts"][0]} written @returns {Excerpt} */
function parseExcerpt(written) {
  let [time, arrived, serial] = [written.begin, written.frame, written.first];
  const events = parseRows(written.events).map(([kind, gap, ahead, resource, index, amount, holder, flow]) => {
    const frame = arrived + ahead;
    if (kind === Kind.arrival) arrived = frame;
    time += gap;
    return { kind, time, serial: ++serial, frame, resource, index, amount, holder, flow, before: undefined };
  });
  return { ...written, blocks: parseRows(written.blocks).map((row) => parseBlock(row, written.begin)), events };
}

/** @param {{resource: number, index: number}} block */
function blockKey({ resource, index }) {
  return index * 64 + resource;
}

/** Plays an excerpt forwards. */
class Playback {
  /** @param {Excerpt} excerpt @param {number} resources How many there are. */
  constructor(excerpt, resources) {
    this.frame = excerpt.frame;
    this.live = new Map(excerpt.blocks.map((block) => [blockKey(block), block]));
    /** @type {number[]} */
    this.used = Array(resources).fill(0);
    for (const block of excerpt.blocks) this.used[block.resource] += block.amount;
  }

  /** @param {RunEvent} event @returns {Block | undefined} The block as it was before. */
  apply(event) {
    const { kind, resource, index, amount, holder, flow } = event;
    if (kind === Kind.arrival) this.frame = event.frame;
    if (kind < Kind.allocate || kind === Kind.failure) return undefined;
    const before = this.live.get(blockKey(event));
    const [origin, since] = before ? [before.origin, before.since] : [event.frame, event.time];
    if (kind === Kind.release) this.live.delete(blockKey(event));
    else this.live.set(blockKey(event), { resource, index, amount, holder, flow, origin, since });
    this.used[resource] += amount - (before?.amount ?? 0);
    return before;
  }
}

class Run {
  /** @param {HistoryFigure} data */
  constructor(data) {
    this.data = data;
    this.excerpts = data.excerpts.map(parseExcerpt).sort((a, b) => a.first - b.first);
    /** @type {State[]} */
    this.stills = data.stills.map((still) => ({
      ...still,
      blocks: parseRows(still.blocks).map((row) => parseBlock(row, still.time)),
    }));
    /** @type {Frame[]} Those in the excerpts, each at the moment when it has taken its buffers. */
    this.frames = [];
    /** @type {Map<number, Frame[]>} A live peer may send several frames for one record. */
    this.framesByNumber = new Map();
    /** @type {RunEvent[]} Those in the excerpts. */
    this.failures = [];
    for (const excerpt of this.excerpts) this.index(excerpt);
    this.gaps = this.findGaps();
  }

  /** @param {Excerpt} excerpt */
  index(excerpt) {
    const playback = new Playback(excerpt, this.data.resources.length);
    for (const event of excerpt.events) {
      const { kind, time, serial, frame: number } = event;
      event.before = playback.apply(event);
      if (kind === Kind.arrival)
        this.addFrame({ number, time, serial, flow: event.flow, length: event.amount, used: [] });
      if (kind === Kind.failure) this.addFailure(event);
      const latest = this.frames.at(-1);
      const arriving = latest?.number === number && latest.used.length === 0 ? latest : undefined;
      if (arriving && kind === Kind.arrived) Object.assign(arriving, { serial, used: [...playback.used] });
      if (kind !== Kind.fate) continue;
      const judged = arriving ?? this.framesByNumber.get(number)?.find((each) => !each.fate);
      if (judged) judged.fate = this.data.fates[event.index];
    }
  }

  /** @param {Frame} frame */
  addFrame(frame) {
    this.frames.push(frame);
    const namesakes = this.framesByNumber.get(frame.number) ?? [];
    namesakes.push(frame);
    this.framesByNumber.set(frame.number, namesakes);
  }

  /** The intervals are left to count only the failures that no excerpt has. @param {RunEvent} failure */
  addFailure(failure) {
    this.failures.push(failure);
    const interval = this.data.intervals[Math.floor(failure.time / this.data.intervalLength)];
    if (interval) --interval.failures[failure.resource];
  }

  /** The stretches of time that no excerpt covers. */
  findGaps() {
    const gaps = [];
    let [begin, serial] = [0, 0];
    for (const excerpt of this.excerpts) {
      if (excerpt.first !== serial) gaps.push({ begin, end: excerpt.begin });
      [begin, serial] = [excerpt.end, excerpt.first + excerpt.events.length];
    }
    return begin < this.data.duration || this.excerpts.length === 0
      ? [...gaps, { begin, end: this.data.duration }]
      : gaps;
  }

  /** The last of that number that had arrived by then. @param {number} number @param {number} time */
  frame(number, time) {
    const namesakes = this.framesByNumber.get(number) ?? [];
    return namesakes[countBefore(namesakes, (each) => each.time <= time) - 1] ?? namesakes.at(0);
  }

  /** @param {number} serial */
  excerptWith(serial) {
    const excerpt = this.excerpts[countBefore(this.excerpts, (each) => each.first + each.events.length < serial)];
    return excerpt?.first <= serial ? excerpt : undefined;
  }

  /**
   * Outside the excerpts, the fullest moment of `resource` near that time stands in.
   * @param {number} time @param {number} resource @returns {Moment}
   */
  momentAt(time, resource) {
    const excerpt = this.excerpts[countBefore(this.excerpts, (each) => each.begin <= time) - 1];
    if (excerpt?.end >= time)
      return { time, serial: excerpt.first + countBefore(excerpt.events, (event) => event.time <= time) };
    const numbers = this.data.intervals[Math.floor(time / this.data.intervalLength)]?.stills ?? [];
    return { time, still: this.stills[numbers[resource]] ?? this.stills[Math.max(...numbers)] };
  }

  /** @param {Landmark} landmark @returns {Moment} */
  momentOf({ time, serial, resource }) {
    return this.excerptWith(serial) ? { time, serial } : this.momentAt(time, resource);
  }

  /** @param {Moment} moment */
  landmarksAt({ serial }) {
    return this.data.landmarks.filter((landmark) => landmark.serial === serial);
  }

  /** @param {Moment} moment */
  failureAt({ serial = Infinity }) {
    const failure = this.failures[countBefore(this.failures, (each) => each.serial < serial)];
    return failure?.serial === serial ? failure : undefined;
  }

  /** @param {Moment} moment @returns {State} */
  stateAt({ time, serial = -1, still }) {
    const excerpt = this.excerptWith(serial);
    if (!excerpt) return still ?? { time, frame: 0, grouped: [], blocks: [] };
    const playback = new Playback(excerpt, this.data.resources.length);
    for (const event of excerpt.events.slice(0, serial - excerpt.first)) playback.apply(event);
    return { time, frame: playback.frame, grouped: [], blocks: [...playback.live.values()] };
  }

  /** The words of --annotate. @param {Frame} frame */
  commentOn({ fate, used }) {
    const share = (/** @type {number} */ resource) =>
      `${used[resource]}/${this.data.resources[resource].capacity || "no limit"}`;
    return [fate, used.length && `pool ${share(poolResource)}; heap ${share(heapResource)}`].filter(Boolean).join("; ");
  }

  /** @param {number} resource @param {number} used */
  usage(resource, used) {
    const { capacity, unit } = this.data.resources[resource];
    return capacity ? `${used} of ${plural(capacity, unit)}` : plural(used, unit);
  }
}

/**
 * Largest first.
 * @param {Block[]} blocks @param {"holder" | "flow"} field
 */
function sharesOf(blocks, field) {
  /** @type {Map<number, {key: number, amount: number, since: number, blocks: Block[]}>} */
  const shares = new Map();
  for (const block of blocks) {
    const share = shares.get(block[field]) ?? { key: block[field], amount: 0, since: Infinity, blocks: [] };
    share.amount += block.amount;
    share.since = Math.min(share.since, block.since);
    share.blocks.push(block);
    shares.set(share.key, share);
  }
  return [...shares.values()].sort((a, b) => b.amount - a.amount);
}

/** @param {Block[]} blocks */
function totalOf(blocks) {
  return blocks.reduce((total, block) => total + block.amount, 0);
}
