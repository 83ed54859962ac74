// When each sample was taken, by thread, and the threads' spans. Times are microseconds since the
// profile's start.
'use strict';

/**
 * @typedef {object} Span
 * @property {number} begin
 * @property {number} end Both are cut to the profile's time.
 * @property {number} lengthNs
 * @property {string} name
 * @property {number} count Above 1 if it also stands for others whose times are not known.
 * @property {boolean} isOpen
 */

/**
 * A line of the timeline: one thread, one process, or everything.
 * @typedef {object} Row
 * @property {string} key Names it in the page's address.
 * @property {string} name
 * @property {string} id
 * @property {boolean} isNested It is a thread under the row of its process.
 * @property {Track[]} tracks
 */

const MOST_LANES = 32;
/** A process is slight if it has no spans, and under this share of the busiest one's events. */
const SLIGHT_SHARE = 0.05;

/** One thread. */
class Track {
  /**
   * Reads what put_thread writes in flame_timeline.c.
   * @param {Unpacker} packed
   */
  constructor(packed) {
    this.process = packed.number();
    this.pid = packed.text();
    this.thread = packed.number();
    this.tid = packed.number();
    const count = packed.number();
    const spanCount = packed.number();
    /** By event. It fell at its time, or evenly over its spread before that. */
    this.times = new Float64Array(count);
    this.spreads = new Float64Array(count);
    this.stacks = new Int32Array(count);
    this.values = data.types.map(() => new Float64Array(count));
    this.readEvents(packed);
    /** @type {Span[][]} The outermost spans first. No two in a lane overlap, but in the last. */
    this.lanes = [];
    this.readSpans(packed, spanCount);
    this.begin = Math.min(count > 0 ? this.times[0] - this.spreads[0] : Infinity,
                          this.lanes[0]?.[0].begin ?? Infinity);
  }

  /** @param {Unpacker} packed */
  readEvents(packed) {
    const {times, spreads, stacks, values} = this;
    for (let i = 0, time = 0; i < times.length; i++) {
      times[i] = time += packed.number();
      spreads[i] = packed.number();
      stacks[i] = packed.number();
      for (let type = 0; type < values.length; type++) {
        const code = packed.number();
        values[type][i] = code > 0 ? code - 1 : i > 0 ? values[type][i - 1] : 0;
      }
    }
  }

  /**
   * @param {Unpacker} packed
   * @param {number} count
   */
  readSpans(packed, count) {
    let begin = 0;
    const spans = Array.from({length : count}, () => ({
                                                 begin : begin += packed.number(),
                                                 end : begin + packed.number(),
                                                 lengthNs : packed.number(),
                                                 name : packed.text(),
                                                 count : packed.number(),
                                                 isOpen : packed.number() > 0,
                                               }));
    for (const span of spans.sort((a, b) => a.begin - b.begin || b.lengthNs - a.lengthNs)) {
      const free = this.lanes.findIndex(lane => lane[lane.length - 1].end <= span.begin);
      (this.lanes[free >= 0 ? free : Math.min(this.lanes.length, MOST_LANES - 1)] ??= [])
          .push(span);
    }
  }

  /**
   * Adds to each stack's sum what it has in a range.
   * @param {Float64Array} sums
   * @param {number} type
   * @param {number} begin
   * @param {number} end
   */
  addUp(sums, type, begin, end) {
    const {times, spreads, stacks} = this;
    const values = this.values[type];
    for (let i = 0; i < times.length; i++) {
      const time = times[i];
      const spread = spreads[i];
      if (time < begin || time - spread >= end)
        continue;
      const inside = Math.min(time, end) - Math.max(time - spread, begin);
      sums[stacks[i]] += inside === spread ? values[i] : Math.round(values[i] * inside / spread);
    }
  }
}

/**
 * A build begins with many slight processes, which would fill the rows in sight.
 * @param {[string, Track[]][]} processes
 */
function slightOnesLast(processes) {
  const sizes =
      processes.map(([, threads ]) => threads.reduce((sum, {times}) => sum + times.length, 0));
  const least = SLIGHT_SHARE * sizes.reduce((a, b) => Math.max(a, b), 0);
  const isSlight = processes.map(([, threads ], i) =>
                                     sizes[i] < least && threads.every(({lanes}) => !lanes.length));
  return [...processes.filter((_, i) => !isSlight[i]), ...processes.filter((_, i) => isSlight[i]) ];
}

/**
 * Processes and their threads come in the order of their first sample, but for slight processes.
 * @param {Track[]} tracks
 */
function arrangeRows(tracks) {
  /** @type {Map<string, Track[]>} */
  const processes = new Map();
  for (const track of tracks.sort((a, b) => a.begin - b.begin))
    processes.get(track.pid)?.push(track) ?? processes.set(track.pid, [ track ]);
  /** @type {Row[]} */
  const rows = [];
  for (const [pid, threads] of slightOnesLast([...processes ])) {
    const main = threads.find(track => String(track.tid) === pid) ?? threads[0];
    const isNested = processes.size > 1 && threads.length > 1;
    const process = processes.size > 1 ? data.strings[main.process] : '';
    if (isNested)
      rows.push(
          {key : pid, name : process || 'process', id : pid, isNested : false, tracks : threads});
    for (const track of threads)
      rows.push({
        key : `${pid}.${track.tid}`,
        name : (!isNested && process) || data.strings[track.thread] || 'thread',
        id : String(track.tid || pid),
        isNested,
        tracks : [ track ]
      });
  }
  return rows;
}

class Times {
  /** @param {{length: number, tracks: string}} timeline */
  constructor(timeline) {
    this.length = timeline.length;
    /** @type {Track[]} */
    this.tracks = [];
    for (const packed = new Unpacker(timeline.tracks, data.strings); packed.hasMore();)
      this.tracks.push(new Track(packed));
    this.rows = arrangeRows(this.tracks);
    /** By type and stack: what has a time. */
    this.timed = data.types.map((_, type) => this.valuesOf({type, row : null, range : null}));
  }

  /**
   * What each stack has in a row and a range.
   * @param {{type: number, row: ?Row, range: ?number[]}} choice
   */
  valuesOf({type, row, range}) {
    const sums = new Float64Array(stacks.count);
    for (const track of row?.tracks ?? this.tracks)
      track.addUp(sums, type, range ? range[0] : -Infinity, range ? range[1] : Infinity);
    return sums;
  }

  /**
   * How much the stacks with the choice's labels have without a time.
   * @param {Choice} choice
   */
  untimed(choice) {
    const {type} = choice;
    const timed = this.timed[type];
    let sum = 0;
    for (let stack = 0; stack < stacks.count; stack++)
      if (hasLabels(stack, choice))
        sum += stacks.values[type][stack] - timed[stack];
    return sum;
  }

  /**
   * The rows that have something with these labels.
   * @param {{process: number, thread: number}} labels
   */
  rowsWith(labels) {
    if (labels.process === ANY && labels.thread === ANY)
      return this.rows;
    return this.rows.filter(
        row => row.tracks.some(track => track.stacks.some(stack => hasLabels(stack, labels))));
  }
}

/**
 * For each column of pixels in a window of time, and each of `kinds` of stack, the value that fell
 * there. A sample covers the time that it stands for, so that a busy thread shows no gaps.
 * @param {Track[]} tracks
 * @param {{type: number, window: number[], width: number, kinds: number, kindOf: Int8Array}} grid
 *     A stack of a negative kind is left out.
 */
function histogram(tracks, {type, window : [ begin, end ], width, kinds, kindOf}) {
  const sums = new Float64Array(width * kinds);
  const scale = width / (end - begin);
  const timeType = data.types.findIndex(each => each.unit === 'nanoseconds');
  for (const {times, spreads, stacks, values} of tracks) {
    for (let i = 0; i < times.length; i++) {
      const kind = kindOf[stacks[i]];
      const right = (times[i] - begin) * scale;
      const length = spreads[i] || (timeType >= 0 ? values[timeType][i] / 1000 : 0) || 1;
      const left = right - length * scale;
      if (kind < 0 || right <= 0 || left >= width)
        continue;
      const density = values[type][i] / (right - left);
      for (let x = Math.max(0, Math.floor(left)); x < right && x < width; x++)
        sums[x * kinds + kind] += density * (Math.min(right, x + 1) - Math.max(left, x));
    }
  }
  return sums;
}

const times = data.timeline?.tracks ? new Times(data.timeline) : null;
