// The profile as flame_html.c writes it, and its functions and stacks once they are unpacked.
'use strict';

/**
 * A packed member is a string for an Unpacker. In it, text is an index into `strings`, and a list
 * is how many items it shares at its start with the one before, how many follow, and those.
 * @typedef {object} Data
 * @property {string} title
 * @property {string} remark
 * @property {string[]} losses What was given up to keep a profile within its bounds.
 * @property {{name: string, comments: string[]}[]} sides A differential graph has two.
 * @property {boolean} inverted
 * @property {{name: string, unit: string}[]} types
 * @property {number} defaultType
 * @property {string[]} strings
 * @property {number} functionCount
 * @property {string} functions Packed. For each, the members of a Func in order.
 * @property {number} stackCount
 * @property {number} frameCount
 * @property {string} stacks Packed. For each: the list of its functions from the root outwards; if
 *     there is `source`, the list of their places; its side; 1 if it waits; its process; its
 * thread; and for each type its value and, if there are two sides, the weight of one of its
 * samples.
 * @property {{length: number, tracks: string}} [timeline] See times.js.
 * @property {{places: string, code: string}} [source] Packed. A file and a line for each place from
 *     1 on; and a file, a line and its text for each line of code.
 */

/**
 * @typedef {object} Func
 * @property {string} name
 * @property {string} fullName Empty unless the name is shortened.
 * @property {string} file
 * @property {number} line
 * @property {string} module
 * @property {boolean} inOtherFiles
 * @property {number} origin As enum frame_origin.
 */

const NEW = 0;
const OLD = 1;
const NO_ORIGIN = 0;
const ORIGIN_NAMES = [ '', 'program', 'library', 'kernel', 'Python' ];
const WEIGHT_FRACTIONS = 1024;

const DIGIT_VALUES = new Uint8Array(128);
[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].forEach(
    (digit, value) => DIGIT_VALUES[digit.charCodeAt(0)] = value);

/** Reads what flame_data_pack writes. It is a third of the size of JSON, and faster to read. */
class Unpacker {
  /**
   * @param {string} packed
   * @param {string[]} strings
   */
  constructor(packed, strings) {
    this.bytes = new TextEncoder().encode(packed);
    this.strings = strings;
    this.at = 0;
  }

  hasMore() { return this.at < this.bytes.length; }

  number() {
    for (let number = 0;;) {
      const digit = DIGIT_VALUES[this.bytes[this.at++]];
      number = number * 32 + (digit & 31);
      if (!(digit & 32))
        return number;
    }
  }

  text() { return this.strings[this.number()]; }

  /**
   * Puts a list at `end`, where the one that begins at `before` ends. Returns the new end.
   * @param {Int32Array} items
   * @param {number} before
   * @param {number} end
   */
  list(items, before, end) {
    for (let left = this.number(); left > 0; left--)
      items[end++] = items[before++];
    for (let left = this.number(); left > 0; left--)
      items[end++] = this.number();
    return end;
  }
}

/**
 * @param {Data} data
 * @returns {Func[]}
 */
function unpackFunctions(data) {
  const packed = new Unpacker(data.functions, data.strings);
  return Array.from({length : data.functionCount}, () => ({
                                                     name : packed.text(),
                                                     fullName : packed.text(),
                                                     file : packed.text(),
                                                     line : packed.number(),
                                                     module : packed.text(),
                                                     inOtherFiles : packed.number() > 0,
                                                     origin : packed.number(),
                                                   }));
}

class Stacks {
  /** @param {Data} data */
  constructor(data) {
    const count = this.count = data.stackCount;
    this.frames = new Int32Array(data.frameCount);
    /** By frame. */
    this.places = new Int32Array(data.source ? data.frameCount : 0);
    this.starts = new Int32Array(count + 1);
    this.sides = new Uint8Array(count);
    this.waits = new Uint8Array(count);
    this.processes = new Int32Array(count);
    this.threads = new Int32Array(count);
    this.values = data.types.map(() => new Float64Array(count));
    /** Of the sampling noise in each value, where there are two sides. */
    this.variances = data.sides.length > 1 ? data.types.map(() => new Float64Array(count)) : null;

    const packed = new Unpacker(data.stacks, data.strings);
    for (let stack = 0, before = 0; stack < count; before = this.starts[stack++]) {
      this.starts[stack + 1] = packed.list(this.frames, before, this.starts[stack]);
      if (data.source)
        packed.list(this.places, before, this.starts[stack]);
      this.sides[stack] = packed.number();
      this.waits[stack] = packed.number();
      this.processes[stack] = packed.number();
      this.threads[stack] = packed.number();
      for (let type = 0; type < this.values.length; type++) {
        const value = this.values[type][stack] = packed.number();
        if (this.variances)
          this.variances[type][stack] = value * packed.number() / WEIGHT_FRACTIONS;
      }
    }
  }
}

/** @type {Data} */
const data = loaded.text ? JSON.parse(loaded.text) : {
  title : isLive ? 'Sampling\u2026' : 'This copy of the page holds no profile',
  remark : '',
  losses : [],
  sides : [],
  inverted : false,
  types : [ {name : 'Profile', unit : ''} ],
  defaultType : 0,
  strings : [],
  functionCount : 0,
  functions : '',
  stackCount : 0,
  frameCount : 0,
  stacks : '',
};
const differential = data.sides.length > 1;
const functions = unpackFunctions(data);
const stacks = new Stacks(data);
