// Lays a tree out in rows, and paints boxes on a canvas.
'use strict';

const ROW_PX = 20;
const LEAST_PX = 1.5;
const OPENED_PX = 48;
const REST_PX = 160;
const PADDING_PX = 4;
const FONT = '12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';

/** A pair is the two ends of a range of shades. page.css and flame_svg.c have some of these too. */
const LIGHT = {
  origins : [
    [ 0xd5d9df, 0xd5d9df ], [ 0xf5a06c, 0xf9cd80 ], [ 0x8fbde8, 0xbcd9f2 ], [ 0xee8f9c, 0xf5b8c0 ],
    [ 0x8fce8a, 0xc0e3a4 ]
  ],
  spans : [ 0x9fd6cf, 0xd4d2a0 ],
  quiet : 0x5d6670,
  accent : 0x8a3fd1,
  grew : [ 0xf8d3cd, 0xf0705f ],
  shrank : [ 0xcbdff7, 0x5c9ded ],
  grey : 0xd5d9df,
  page : 0xffffff,
  match : 0xc99af7,
  text : 0x1f1a17,
};

/** @type {typeof LIGHT} */
const DARK = {
  origins : [
    [ 0x363d47, 0x363d47 ], [ 0xa8532a, 0x8f681d ], [ 0x2f669e, 0x38587a ], [ 0xa83a50, 0x86404d ],
    [ 0x357a3a, 0x4d6e2e ]
  ],
  spans : [ 0x27685f, 0x605e2c ],
  quiet : 0x9aa4b0,
  accent : 0xc79bf5,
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

let palette = LIGHT;

/** @param {string} name */
function nameHash(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++)
    hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  return hash;
}

/**
 * @param {number[]} shades
 * @param {number} hash
 */
function shade([ from, to ], hash) { return blend(from, to, hash % 8 / 7); }

const nameHashes = Uint16Array.from(functions, func => nameHash(func.name));

/** @param {number} func Or ROOT. */
function functionColour(func) {
  const origin = func === ROOT ? NO_ORIGIN : functions[func].origin;
  return origin === NO_ORIGIN ? palette.grey : shade(palette.origins[origin], nameHashes[func]);
}

/** @param {Change} change */
function changeColour({now, before, isNoise}) {
  const [faint, strong] = now > before ? palette.grew : palette.shrank;
  return isNoise ? palette.grey
                 : blend(faint, strong, Math.abs(now - before) / Math.max(now, before));
}

/**
 * The boxes of each row, from left to right. `zoomed` and those above it have the whole width.
 * @param {Tree} tree
 * @param {Call} zoomed
 * @param {number} narrowFrom Unless it is ANY, the zoom is on the children from this rank on.
 * @param {number} width
 */
function layOut(tree, zoomed, narrowFrom, width) {
  /** @type {Box[][]} */
  const rows = [];
  for (let call = /** @type {?Call} */ (zoomed); call; call = call.parent)
    rows.push([ {call, x : 0, width, narrowCount : 0} ]);
  rows.reverse();
  if (narrowFrom !== ANY)
    rows.push(layOutOpened(tree.children(zoomed).slice(narrowFrom), width));
  for (;;) {
    /** @type {Box[]} */
    const row = [];
    for (const box of rows[rows.length - 1])
      if (box.narrowCount === 0)
        layOutChildren(tree.children(box.call), box.x, box.width / box.call.value, row);
    if (row.length === 0)
      return rows;
    rows.push(row);
  }
}

/**
 * Spreads narrow siblings over the width. If the first would still be too narrow to read, it is
 * made wider, and those that no longer fit get one box at the end.
 * @param {Call[]} calls
 * @param {number} width
 */
function layOutOpened(calls, width) {
  const fitting = width / calls.reduce((sum, call) => sum + call.value, 0);
  const scale = Math.max(fitting, OPENED_PX / calls[0].value);
  /** @type {Box[]} */
  const row = [];
  layOutChildren(calls, 0, scale, row);
  const cut = scale === fitting
                  ? -1
                  : row.findIndex(box => box.x > 0 && box.x + box.width > width - REST_PX);
  if (cut > 0)
    row.splice(cut, Infinity,
               {...row[cut], width : width - row[cut].x, narrowCount : calls.length - cut});
  return row;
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

/** Paints a colour at a time, since a change of colour costs more than a box. */
class Painter {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.columnPx = 1;
    /**
     * @type {Map<number, number[]>} By colour: x, y, width and height of each box still to paint.
     */
    this.boxes = new Map();
    /** @type {[string, number, number, number, number][]} A text, x, y, room and colour. */
    this.labels = [];
  }

  /**
   * Clears the canvas and puts `top`, a distance down the picture, at its upper edge.
   * @param {number} width
   * @param {number} height
   * @param {number} top
   */
  begin(width, height, top, font = FONT) {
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
    context.font = font;
    this.columnPx = context.measureText('m').width;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   * @param {number} colour
   */
  box(x, y, width, height, colour) {
    this.boxes.get(colour)?.push(x, y, width, height) ??
        this.boxes.set(colour, [ x, y, width, height ]);
  }

  /**
   * @param {string} text
   * @param {number} x Of the box that it is in.
   * @param {number} baseline
   * @param {number} width
   */
  label(text, x, baseline, width, fit = keepStart, colour = palette.text) {
    const room = width - PADDING_PX - 2;
    const columns = Math.floor(room / this.columnPx);
    if (columns >= 3)
      this.labels.push([ fit(text, columns), x + PADDING_PX, baseline, room, colour ]);
  }

  finish() {
    const {context} = this;
    for (const [colour, boxes] of this.boxes) {
      context.fillStyle = cssColour(colour);
      for (let i = 0; i < boxes.length; i += 4)
        context.fillRect(boxes[i], boxes[i + 1], boxes[i + 2], boxes[i + 3]);
    }
    let ink = -1;
    for (const [text, x, y, room, colour] of this.labels) {
      if (colour !== ink)
        context.fillStyle = cssColour(ink = colour);
      context.fillText(text, x, y, room);
    }
    this.boxes.clear();
    this.labels = [];
  }

  /** @param {Box} box */
  outline({call, x, width}) {
    this.context.strokeStyle = cssColour(palette.text);
    this.context.lineWidth = 2;
    this.context.strokeRect(Math.round(x) + 1, call.row * ROW_PX + 1, Math.max(width - 3, 1),
                            ROW_PX - 3);
  }
}
