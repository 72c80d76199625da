// Each block's life, pieced together from the excerpts, the stills and the list of the longest.

/**
 * @typedef {{from: number, holder: number, flow: number}} Stay
 * @typedef {Block & {until: number, isReleased: boolean, stays: Stay[]}} Life `until` is when it was last seen.
 */

class Lives {
  /** @param {Run} run */
  constructor(run) {
    /** @type {Life[][]} */
    this.byResource = run.data.resources.map(() => []);
    /** @type {Map<string, Life>} */
    this.known = new Map();
    for (const excerpt of run.excerpts) this.addExcerpt(excerpt);
    for (const { blocks, grouped, time } of run.stills) {
      for (const block of blocks) if (!grouped.includes(block.resource)) this.seen(block, time);
    }
    for (const row of parseRows(run.data.lives)) {
      const block = parseBlock(row, run.data.duration);
      const [length, wasReleased] = row.slice(-2);
      this.seen(block, block.since + length).isReleased ||= wasReleased === 1;
    }
  }

  /** @param {Block} block */
  static nameOf(block) {
    return `${blockKey(block)} ${block.origin} ${block.since}`;
  }

  /** @param {Block} block */
  begin({ resource, index, amount, holder, flow, origin, since }) {
    const stays = [{ from: since, holder, flow }];
    const life = { resource, index, amount, holder, flow, origin, since, until: since, isReleased: false, stays };
    this.byResource[resource].push(life);
    this.known.set(Lives.nameOf(life), life);
    return life;
  }

  /** @param {Block} block @param {number} time */
  seen(block, time) {
    const life = this.known.get(Lives.nameOf(block)) ?? this.begin(block);
    life.until = Math.max(life.until, time);
    return life;
  }

  /** @param {Excerpt} excerpt */
  addExcerpt({ blocks, events, begin, end }) {
    const live = new Map(blocks.map((block) => [blockKey(block), this.seen(block, begin)]));
    for (const event of events) {
      const { kind, time, resource, index, amount, holder, flow } = event;
      if (kind === Kind.allocate)
        live.set(
          blockKey(event),
          this.begin({ resource, index, amount, holder, flow, origin: event.frame, since: time }),
        );
      const life = event.before && live.get(blockKey(event));
      if (!life) continue;
      if (kind === Kind.change) {
        life.stays.push({ from: time, holder, flow });
        Object.assign(life, { amount, holder, flow });
      } else {
        Object.assign(life, { until: time, isReleased: true });
        live.delete(blockKey(event));
      }
    }
    for (const life of live.values()) life.until = end;
  }
}

/**
 * The driver's ring is meant to keep its buffers, so it does not count.
 * @param {Run} run @param {Life[]} lives
 */
function longestOf(run, lives) {
  /** @type {Life | undefined} */
  let longest;
  for (const life of lives) {
    const isLonger = life.until - life.since > (longest ? longest.until - longest.since : 0);
    if (isLonger && run.data.holders[life.holder].name !== "rx_ring") longest = life;
  }
  return longest;
}
