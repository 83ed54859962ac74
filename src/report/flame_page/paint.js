// Lays a tree out in rows, and paints those that are in view on a canvas.
'use strict';

const ROW_PX = 20;
const LEAST_PX = 1.5;
const PADDING_PX = 4;
const FONT = '12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';

const LIGHT = {
  warm : [ 0xf6a56f, 0xf8b878, 0xf9c97c, 0xf4d582, 0xf39a7b, 0xf7ae8c, 0xefbd6b, 0xf28f6b ],
  grew : [ 0xf8d3cd, 0xf0705f ],
  shrank : [ 0xcbdff7, 0x5c9ded ],
  grey : 0xd5d9df,
  page : 0xffffff,
  match : 0xc99af7,
  text : 0x1f1a17,
};

/** @type {typeof LIGHT} */
const DARK = {
  warm : [ 0xa8532a, 0xa35f24, 0x96661c, 0x876a1e, 0xa8482f, 0x9c5538, 0x9a5c16, 0xad4226 ],
  grew : [ 0x633a38, 0xc23b2b ],
  shrank : [ 0x304763, 0x2468c4 ],
  grey : 0x363d47,
  page : 0x14171c,
  match : 0x8445c9,
  text : 0xfff8f0,
};

/**
 * @typedef {object} Box
 * @property {Call} call
 * @property {number} x
 * @property {number} width
 * @property {number} narrowCount Unless 0, the box stands for so many siblings that are too narrow
 *     to draw, of which `call` is the first.
 */

/**
 * @param {number} from
 * @param {number} to
 * @param {number} share
 */
function blend(from, to, share) {
  let colour = 0;
  for (let shift = 0; shift < 24; shift += 8)
    colour |= ((from >> shift & 0xff) * (1 - share) + (to >> shift & 0xff) * share) << shift;
  return colour;
}

/** @param {number} colour */
function cssColour(colour) { return '#' + colour.toString(16).padStart(6, '0'); }

/** @param {string} name */
function nameHash(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++)
    hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return hash;
}

/**
 * The boxes of each row, from left to right. `zoomed` and those above it have the whole width.
 * @param {Tree} tree
 * @param {Call} zoomed
 * @param {number} width
 */
function layOut(tree, zoomed, width) {
  /** @type {Box[][]} */
  const rows = [];
  for (let call = /** @type {?Call} */ (zoomed); call; call = call.parent)
    rows.push([ {call, x : 0, width, narrowCount : 0} ]);
  rows.reverse();
  const scale = width / zoomed.value;
  for (;;) {
    /** @type {Box[]} */
    const row = [];
    for (const box of rows[rows.length - 1])
      if (box.narrowCount === 0)
        layOutChildren(tree.children(box.call), box.x, scale, row);
    if (row.length === 0)
      return rows;
    rows.push(row);
  }
}

/**
 * @param {Call[]} children
 * @param {number} x
 * @param {number} scale
 * @param {Box[]} row
 */
function layOutChildren(children, x, scale, row) {
  let i = 0;
  for (; i < children.length && children[i].value * scale >= LEAST_PX; i++) {
    row.push({call : children[i], x, width : children[i].value * scale, narrowCount : 0});
    x += children[i].value * scale;
  }
  let width = 0;
  for (let j = i; j < children.length; j++)
    width += children[j].value * scale;
  if (width >= LEAST_PX)
    row.push({call : children[i], x, width, narrowCount : children.length - i});
}

class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {string[]} names
   */
  constructor(canvas, names) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.names = names;
    this.hashes = Uint16Array.from(names, nameHash);
    this.palette = LIGHT;
    this.columnPx = 1;
    /** @type {Map<number, number[]>} By colour: x, y and width of each box still to paint. */
    this.boxes = new Map();
    /** @type {[string, number, number, number][]} The arguments of fillText. */
    this.labels = [];
  }

  /**
   * Clears the canvas and puts `top`, a distance down the graph, at its upper edge.
   * @param {number} width
   * @param {number} height
   * @param {number} top
   */
  begin(width, height, top) {
    const {canvas, context} = this;
    const scale = devicePixelRatio;
    const [columns, lines] = [ Math.round(width * scale), Math.round(height * scale) ];
    if (canvas.width !== columns || canvas.height !== lines) {
      Object.assign(canvas, {width : columns, height : lines});
      Object.assign(canvas.style, {width : `${width}px`, height : `${height}px`});
    }
    context.resetTransform();
    context.clearRect(0, 0, columns, lines);
    context.setTransform(scale, 0, 0, scale, 0, -Math.round(top * scale));
    context.font = FONT;
    this.columnPx = context.measureText('m').width;
  }

  /** @param {Call} call */
  nameColour({func}) {
    const {warm, grey} = this.palette;
    return func === ROOT || this.names[func][0] === '[' ? grey
                                                        : warm[this.hashes[func] % warm.length];
  }

  /** @param {{now: number, before: number, isNoise: boolean}} change */
  changeColour({now, before, isNoise}) {
    const [faint, strong] = now > before ? this.palette.grew : this.palette.shrank;
    return isNoise ? this.palette.grey
                   : blend(faint, strong, Math.abs(now - before) / Math.max(now, before));
  }

  /**
   * @param {Box} box
   * @param {number} colour
   * @param {string} label
   */
  add({call, x, width}, colour, label) {
    const left = Math.round(x);
    const span = Math.round(x + width) - left;
    const boxes = this.boxes.get(colour) ?? [];
    if (boxes.length === 0)
      this.boxes.set(colour, boxes);
    boxes.push(left, call.row * ROW_PX, span > 2 ? span - 1 : span);
    const room = span - PADDING_PX - 2;
    const columns = Math.floor(room / this.columnPx);
    if (columns < 3)
      return;
    const text = label.length > columns ? label.slice(0, columns - 1) + '\u2026' : label;
    this.labels.push([ text, left + PADDING_PX, call.row * ROW_PX + 14, room ]);
  }

  /** Paints what was added a colour at a time, since a change of colour costs more than a box. */
  finish() {
    const {context} = this;
    for (const [colour, boxes] of this.boxes) {
      context.fillStyle = cssColour(colour);
      for (let i = 0; i < boxes.length; i += 3)
        context.fillRect(boxes[i], boxes[i + 1], boxes[i + 2], ROW_PX - 1);
    }
    context.fillStyle = cssColour(this.palette.text);
    for (const label of this.labels)
      context.fillText(...label);
    this.boxes.clear();
    this.labels = [];
  }

  /** @param {Box} box */
  outline({call, x, width}) {
    this.context.strokeStyle = cssColour(this.palette.text);
    this.context.lineWidth = 2;
    this.context.strokeRect(Math.round(x) + 1, call.row * ROW_PX + 1, Math.max(width - 3, 1),
                            ROW_PX - 3);
  }
}
