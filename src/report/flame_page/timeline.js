// The timeline: a ruler with the sum of all threads, and under it a row for each process and
// thread.
'use strict';

const NAMES_PX = 170;
const RULER_PX = 16;
const SUM_PX = 30;
const BARS_PX = 20;
const LANE_PX = 14;
const LEAST_DRAG_PX = 3;
const SMALL_FONT = FONT.replace('12px', '11px');

/** What a stack counts as in the bars, from the bottom up. The origins lie between these two. */
const MATCHED_KIND = 0;
const WAITING_KIND = ORIGIN_NAMES.length + 1;

/** @param {number} kind */
function kindColour(kind) {
  if (kind === MATCHED_KIND)
    return palette.accent;
  if (kind === WAITING_KIND)
    return blend(palette.grey, palette.page, 0.35);
  const colour = kind - 1 === NO_ORIGIN ? palette.quiet : palette.origins[kind - 1][0];
  return shown.search ? blend(colour, palette.page, 0.5) : colour;
}

/** A stack goes by its innermost function. Those that the menus leave out are -1. */
function kindsOfStacks() {
  const {search, tree} = shown;
  const kinds = new Int8Array(stacks.count);
  for (let stack = 0; stack < stacks.count; stack++) {
    if (!hasLabels(stack, tree.choice))
      kinds[stack] = -1;
    else if (!search?.stacks[stack])
      kinds[stack] = stacks.waits[stack]
                         ? WAITING_KIND
                         : functions[stacks.frames[stacks.starts[stack + 1] - 1]].origin + 1;
  }
  return kinds;
}

/** @param {Row} row */
function lanesOf(row) { return row.tracks.length === 1 ? row.tracks[0].lanes : []; }

/** @param {Span} span */
function describeSpan({name, begin, end, lengthNs, count, isOpen}) {
  return [
    textLine(name, 'name'),
    textLine(quantity(lengthNs, 'nanoseconds') + (isOpen ? ', unfinished' : '') +
             (count > 1 ? `, and ${counted(count - 1, 'other')} of about this length` : '')),
    textLine(`${moment(begin)} to ${moment(end)}. Click to select it.`, 'place'),
  ];
}

class Timeline {
  /** @param {Times} times */
  constructor(times) {
    this.times = times;
    this.port = byId('tracks');
    this.sumPainter = new Painter(element('sum-canvas', HTMLCanvasElement));
    this.painter = new Painter(element('tracks-canvas', HTMLCanvasElement));
    this.grid = {
      type : 0,
      window : [ 0, times.length ],
      width : 1,
      kinds : WAITING_KIND + 1,
      kindOf : new Int8Array(0)
    };
    /** What the histograms and the picture were made from. A new range changes neither. */
    this.gridKey = '';
    this.pictureKey = '';
    /** @type {Map<Track[], Float64Array>} The histograms of this grid that have been needed. */
    this.histograms = new Map();
    /** @type {{row: Row, top: number, bottom: number}[]} */
    this.places = [];
    /** @type {?{from: number, to: number}} In pixels, while the button is down. */
    this.drag = null;
    /** @type {?MouseEvent} */
    this.pointer = null;

    for (const {canvas} of [this.sumPainter, this.painter]) {
      canvas.addEventListener('pointerdown', event => this.press(event, canvas));
      canvas.addEventListener('pointermove', event => this.point(event));
      canvas.addEventListener('pointerup', event => this.release(event));
      canvas.addEventListener('pointercancel', () => this.cancel());
      canvas.addEventListener('pointerleave', () => this.point(null));
    }
    this.port.addEventListener('scroll', () => {
      this.paint();
      this.point(this.pointer);
    });
    new ResizeObserver(() => this.render()).observe(this.port);
    onClick('magnify', () => go({window : shown.view.range}));
    onClick('whole', () => go({window : '', range : '', row : ''}));
    onClick('fold', () => go({timeline : shown.view.timeline ? '' : 'folded'}, true));
    byId('timeline').hidden = false;
  }

  render() {
    const {view, tree : {choice}} = shown;
    this.port.classList.toggle('folded', view.timeline !== '');
    byId('fold').textContent = view.timeline ? 'Show threads' : 'Hide threads';
    enable('magnify', choice.range !== null && view.window !== view.range);
    enable('whole', Boolean(choice.range || choice.row || view.window));
    const width = Math.max(1, this.port.clientWidth - NAMES_PX);
    const key =
        JSON.stringify([ width, view.type, view.process, view.thread, view.window, view.search ]);
    if (key !== this.gridKey) {
      this.gridKey = key;
      const window = parseRange(view.window) ?? [ 0, this.times.length ];
      this.grid = {...this.grid, type : choice.type, window, width, kindOf : kindsOfStacks()};
      this.histograms.clear();
      let top = 0;
      this.places = this.times.rowsWith(choice).map(
          row => ({row, top, bottom : top += BARS_PX + 2 + lanesOf(row).length * LANE_PX}));
      byId('tracks-extent').style.height = `${top}px`;
    }
    this.showSelection();
    const picture =
        [ key, view.row, this.port.clientHeight, palette.page, devicePixelRatio ].join();
    if (picture !== this.pictureKey)
      this.paint();
    this.pictureKey = picture;
  }

  /** @param {number} time */
  xOf(time) {
    const {window : [ begin, end ], width} = this.grid;
    return NAMES_PX + Math.min(Math.max((time - begin) / (end - begin), 0), 1) * width;
  }

  /**
   * It is rounded as far as a pixel allows, so that a range reads well.
   * @param {number} x
   */
  timeAt(x) {
    const {window : [ begin, end ], width} = this.grid;
    const step = 10 ** Math.max(0, Math.floor(Math.log10((end - begin) / width)));
    const time = begin + (x - NAMES_PX) / width * (end - begin);
    return Math.min(Math.max(Math.round(time / step) * step, begin), end);
  }

  /** The range that is being dragged out, if any. */
  dragged() {
    const {drag} = this;
    if (!drag || drag.from < NAMES_PX || Math.abs(drag.to - drag.from) < LEAST_DRAG_PX)
      return null;
    return [ drag.from, drag.to ].map(x => this.timeAt(x)).sort((a, b) => a - b);
  }

  showSelection() {
    const {choice} = shown.tree;
    const range = this.dragged() ?? choice.range;
    const parts = choice.row ? [ `${choice.row.name} ${choice.row.id}` ] : [];
    if (range)
      parts.push(`${moment(range[0])} to ${moment(range[1])} (${
          quantity(range[1] - range[0], 'microseconds')})`);
    const untimed = parts.length > 0 ? this.times.untimed(choice) : 0;
    if (untimed > 0)
      parts.push(`left out: ${inUnits(untimed)} without a time`);
    byId('selection').textContent =
        parts.join(' \u00b7 ') || 'Drag to select a time. Click a name or a span to select that.';
    byId('selection').classList.toggle('chosen', parts.length > 0);
    const {style} = byId('range');
    byId('range').hidden = !range;
    if (range) {
      style.left = `${this.xOf(range[0])}px`;
      style.width = `${this.xOf(range[1]) - this.xOf(range[0])}px`;
    }
  }

  /**
   * The full height is one thread that is busy all the time, or the row's peak if that is more.
   * @param {Painter} painter
   * @param {Track[]} tracks
   * @param {number} bottom
   * @param {number} height
   */
  paintBars(painter, tracks, bottom, height) {
    const {width, kinds, window : [ begin, end ], type} = this.grid;
    const sums = this.histograms.get(tracks) ?? histogram(tracks, this.grid);
    this.histograms.set(tracks, sums);
    const isTime = data.types[type].unit === 'nanoseconds';
    let full = isTime ? (end - begin) * 1000 / width : 0;
    for (let x = 0; x < width && (tracks.length > 1 || !isTime); x++)
      full = Math.max(full, sums.subarray(x * kinds, (x + 1) * kinds).reduce((a, b) => a + b));
    const colours = Array.from({length : kinds}, (_, kind) => kindColour(kind));
    for (let x = 0; x < width; x++) {
      for (let kind = 0, sum = 0, drawn = 0; kind < kinds; kind++) {
        sum += sums[x * kinds + kind];
        const reach = sum > 0 ? Math.min(Math.max(Math.round(sum / full * height), 1), height) : 0;
        if (reach > drawn)
          painter.box(NAMES_PX + x, bottom - reach, 1, reach - drawn, colours[kind]);
        drawn = reach;
      }
    }
  }

  paintSum() {
    const {sumPainter : painter, grid : {window : [ begin, end ], width}} = this;
    painter.begin(NAMES_PX + width, RULER_PX + SUM_PX + 2, 0, SMALL_FONT);
    const least = Math.max((end - begin) / width * 90, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([ 1, 2, 5 ].find(factor => factor * power >= least) ?? 10);
    for (let time = Math.ceil(begin / step) * step; time < end; time += step) {
      const x = Math.round(this.xOf(time));
      painter.box(x, 2, 1, RULER_PX + SUM_PX - 2, palette.grey);
      const text = moment(time);
      if (x + PADDING_PX + text.length * painter.columnPx <= NAMES_PX + width)
        painter.label(text, x, 12, 100, keepStart, palette.quiet);
    }
    painter.label('All threads', 0, RULER_PX + SUM_PX - 6, NAMES_PX);
    this.paintBars(painter, this.times.tracks, RULER_PX + SUM_PX, SUM_PX);
    painter.finish();
  }

  /**
   * @param {Span[]} lane
   * @param {number} top
   */
  paintLane(lane, top) {
    const [begin, end] = this.grid.window;
    let drawn = 0;
    for (const span of lane) {
      if (span.end < begin || span.begin > end)
        continue;
      const left = Math.round(this.xOf(span.begin));
      const right = Math.max(Math.round(this.xOf(span.end)), left + 1);
      if (right <= drawn)
        continue;
      drawn = right;
      const isWide = right - left > 3;
      const colour =
          blend(shade(palette.spans, nameHash(span.name)), palette.page, isWide ? 0 : 0.4);
      this.painter.box(left, top, right - left - Number(isWide), LANE_PX - 1, colour);
      this.painter.label(span.name, left, top + 10, right - left);
    }
  }

  paint() {
    const {painter, port : {clientWidth, clientHeight, scrollTop}} = this;
    this.paintSum();
    painter.begin(clientWidth, clientHeight, scrollTop, SMALL_FONT);
    const chosen = shown.tree.choice.row;
    for (const {row, top, bottom} of this.places) {
      if (bottom <= scrollTop || top >= scrollTop + clientHeight)
        continue;
      const indent = row.isNested ? 12 : 0;
      const idPx = (row.id.length + 1) * painter.columnPx + PADDING_PX;
      painter.box(0, top, clientWidth, 1, blend(palette.grey, palette.page, 0.5));
      if (row === chosen)
        painter.box(0, top + 1, NAMES_PX, bottom - top - 1,
                    blend(palette.match, palette.page, 0.5));
      painter.label(row.name, indent, top + 15, NAMES_PX - indent - idPx);
      painter.label(row.id, NAMES_PX - idPx - 2, top + 15, Math.max(idPx, 40), keepStart,
                    palette.quiet);
      this.paintBars(painter, row.tracks, top + BARS_PX + 1, BARS_PX - 2);
      lanesOf(row).forEach((lane, depth) =>
                               this.paintLane(lane, top + BARS_PX + 2 + depth * LANE_PX));
    }
    painter.finish();
  }

  /**
   * Of the spans that share a pixel, it finds the longest.
   * @param {MouseEvent} event
   */
  find({clientX, clientY}) {
    const {left, top} = this.port.getBoundingClientRect();
    const [x, y] = [ clientX - left, clientY - top + this.port.scrollTop ];
    const place = clientY >= top ? this.places.find(each => y < each.bottom) : undefined;
    const lane = place && x >= NAMES_PX
                     ? lanesOf(place.row)[Math.floor((y - place.top - BARS_PX - 2) / LANE_PX)]
                     : undefined;
    const [from, to] = [ this.timeAt(x - 1), this.timeAt(x + 1) ];
    const spans = lane?.filter(span => span.begin <= to && span.end >= from) ?? [];
    /** @type {Span|undefined} */
    const span = spans.sort((a, b) => b.lengthNs - a.lengthNs)[0];
    return {x, row : place?.row, span};
  }

  /** @param {?MouseEvent} event */
  point(event) {
    this.pointer = event;
    hideTooltip();
    if (!event)
      return;
    const {x, row, span} = this.find(event);
    if (event.target instanceof HTMLElement)
      event.target.style.cursor = span || x < NAMES_PX ? 'pointer' : 'crosshair';
    if (this.drag) {
      this.drag.to = x;
      this.showSelection();
    } else if (span) {
      showTooltip(describeSpan(span), event.clientX, event.clientY);
    } else if (row) {
      const time = x >= NAMES_PX ? moment(this.timeAt(x)) : 'Click to see only this.';
      showTooltip([ textLine(`${row.name} ${row.id}`, 'name'), textLine(time, 'place') ],
                  event.clientX, event.clientY);
    }
  }

  /**
   * @param {PointerEvent} event
   * @param {HTMLElement} canvas
   */
  press(event, canvas) {
    if (event.button !== 0)
      return;
    const {x} = this.find(event);
    this.drag = {from : x, to : x};
    canvas.setPointerCapture(event.pointerId);
  }

  cancel() {
    this.drag = null;
    this.showSelection();
  }

  /** @param {PointerEvent} event */
  release(event) {
    if (!this.drag)
      return;
    const {x, row, span} = this.find(event);
    this.drag.to = x;
    const range = this.dragged();
    this.drag = null;
    if (range)
      go({range : range[0] < range[1] ? rangeText(range) : ''});
    else if (row && span)
      go({row : row.key, range : rangeText([ span.begin, span.end + 1 ])});
    else if (x < NAMES_PX)
      go({row : row && row !== shown.tree.choice.row ? row.key : ''});
    else
      go({range : ''});
  }
}

const timeline = times && new Timeline(times);
