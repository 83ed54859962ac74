// The flame graph: its zoom, its tooltip, and the keyboard's place in it.
'use strict';

const TOOLTIP_NAME_MAX = 150;
const READABLE_PX = 40;

/** @param {Call} call */
function nameOf(call) { return call.func === ROOT ? 'all' : functions[call.func].name; }

/** @param {Call} call */
function describeCall(call) {
  const {tree} = shown;
  const lines = [ textLine(fitName(nameOf(call), TOOLTIP_NAME_MAX), 'name') ];
  if (call.func !== ROOT)
    lines.push(textLine(describePlace(functions[call.func]), 'place'));
  if (tree.choice.inverted)
    lines.push(textLine(`${call.row === 1 ? 'Self' : 'Total'} ${withShare(call.value)}`));
  else
    lines.push(
        textLine(`Total ${withShare(call.value)} \u00b7 Self ${withShare(tree.selfValue(call))}`));
  if (!differential)
    return lines;
  tree.children(call);
  if (call.hiddenValue > 0)
    lines.push(textLine(
        `${inUnits(call.hiddenValue)} in calls that only the ${otherSideName()} profile has`,
        'place'));
  return [...lines, textLine(changeText(tree.change(call))) ];
}

function otherSideName() { return shown.tree.choice.side === NEW ? 'old' : 'new'; }

/**
 * The calls that a box of narrow frames stands for.
 * @param {Box} box
 */
function narrowCalls({call}) { return call.parent?.children?.slice(call.rank) ?? []; }

/** @param {Box} box */
function describeBox(box) {
  if (box.narrowCount === 0)
    return describeCall(box.call);
  return [
    textLine(`${counted(box.narrowCount, 'frame')} too narrow to draw`, 'name'),
    textLine(`Total ${withShare(narrowCalls(box).reduce((sum, call) => sum + call.value, 0))}`),
    textLine('Click to zoom in on them.', 'place'),
  ];
}

class Graph {
  constructor() {
    this.port = byId('graph');
    this.painter = new Painter(element('canvas', HTMLCanvasElement));
    this.tree = shown.tree;
    this.zoomed = this.tree.root;
    this.narrowFrom = ANY;
    /** @type {Box[][]} */
    this.rows = [];
    /** @type {?Call} Where the keyboard is. */
    this.selected = null;
    /** @type {?MouseEvent} Where the mouse is, if it has moved since the last key. */
    this.pointer = null;

    const {canvas} = this.painter;
    canvas.addEventListener('mousemove', event => this.point(event));
    canvas.addEventListener('mouseleave', () => this.point(null));
    canvas.addEventListener('click', event => this.click(event));
    this.port.addEventListener('scroll', () => this.paint());
    new ResizeObserver(() => this.render()).observe(this.port);
  }

  render() {
    const {tree, view} = shown;
    if (tree !== this.tree)
      this.selected = null;
    const path = view.zoom ? view.zoom.split('.').map(key => functionOfKey.get(key) ?? ROOT) : [];
    const zoomed = tree.follow(path);
    const first = zoomed.row === path.length && view.narrow
                      ? tree.children(zoomed).find(call => functionKeys[call.func] === view.narrow)
                      : undefined;
    const narrowFrom = first?.rank ?? ANY;
    const hasMoved = zoomed !== this.zoomed || narrowFrom !== this.narrowFrom;
    Object.assign(this, {tree, zoomed, narrowFrom});
    if (this.port.hidden)
      return;
    this.rows = layOut(tree, zoomed, narrowFrom, this.port.clientWidth);
    byId('extent').style.height = `${this.rows.length * ROW_PX}px`;
    if (hasMoved)
      this.scrollTo(zoomed);
    this.paint();
  }

  /** @param {Box} box */
  paintBox(box) {
    const {call, narrowCount} = box;
    const {tree, search} = shown;
    const {grey, match, page} = palette;
    let label = nameOf(call);
    let colour = differential ? changeColour(tree.change(call)) : functionColour(call.func);
    if (narrowCount > 0) {
      const found =
          search ? narrowCalls(box).filter(each => search.valueIn(tree, each) > 0).length : 0;
      colour = blend(grey, found > 0 ? match : page, 0.3);
      label = `${narrowCount} narrow` + (found > 0 ? `, ${found} with matches` : ' frames');
    } else if (call.func !== ROOT && search?.functions[call.func]) {
      colour = match;
    } else if (search || call.row < this.zoomed.row + Number(this.narrowFrom !== ANY)) {
      colour = blend(colour, page, 0.5);
    }
    const left = Math.round(box.x);
    const width = Math.round(box.x + box.width) - left;
    this.painter.box(left, call.row * ROW_PX, width > 2 ? width - 1 : width, ROW_PX - 1, colour);
    this.painter.label(label, left, call.row * ROW_PX + 14, width,
                       narrowCount > 0 ? keepStart : fitName);
  }

  paint() {
    const {clientWidth, clientHeight, scrollTop} = this.port;
    this.painter.begin(clientWidth, clientHeight, scrollTop);
    const end = Math.ceil((scrollTop + clientHeight) / ROW_PX);
    for (const row of this.rows.slice(Math.floor(scrollTop / ROW_PX), end))
      row.forEach(box => this.paintBox(box));
    this.painter.finish();
    const box = this.selected && this.boxOf(this.selected);
    if (box)
      this.painter.outline(box);
    this.explain();
  }

  /** Shows the tooltip of what is now under the mouse, or else at the keyboard's place. */
  explain() {
    const {pointer, selected, port} = this;
    const box = pointer ? this.boxAt(pointer) : selected && this.boxOf(selected);
    this.painter.canvas.style.cursor = box ? 'pointer' : '';
    const y = (box?.call.row ?? 0) * ROW_PX - port.scrollTop;
    const {left, top} = port.getBoundingClientRect();
    if (box && pointer)
      showTooltip(describeBox(box), pointer.clientX, pointer.clientY);
    else if (box && selected && y >= 0 && y < port.clientHeight)
      showTooltip(describeCall(selected), left + box.x, top + y + 4);
    else
      hideTooltip();
  }

  /** @param {?MouseEvent} event */
  point(event) {
    this.pointer = event;
    if (event)
      this.explain();
    else
      hideTooltip();
  }

  /**
   * A call's box, or else the one that stands for it and its narrow siblings.
   * @param {Call} call
   */
  boxOf(call) {
    return this.rows[call.row]?.find(box => box.call === call || (box.narrowCount > 0 &&
                                                                  box.call.parent === call.parent &&
                                                                  box.call.rank < call.rank));
  }

  /** @param {MouseEvent} event */
  boxAt({clientX, clientY}) {
    const {left, top} = this.port.getBoundingClientRect();
    const x = clientX - left;
    const row = this.rows[Math.floor((clientY - top + this.port.scrollTop) / ROW_PX)];
    return row?.find(box => x >= box.x && x < box.x + box.width);
  }

  /** @param {Call} call */
  scrollTo({row}) {
    const least = (row + 4) * ROW_PX - this.port.clientHeight;
    this.port.scrollTop = Math.min(Math.max(this.port.scrollTop, least), (row - 1) * ROW_PX);
  }

  /** @param {Call} call */
  zoom(call, replaces = false) {
    go({zoom : zoomText(call), narrow : '', function : ''}, replaces);
  }

  zoomOut() {
    this.zoom(this.narrowFrom !== ANY ? this.zoomed : this.zoomed.parent ?? this.zoomed);
  }

  reset() {
    this.selected = null;
    this.zoom(this.tree.root);
  }

  /**
   * The first click of a double click has moved the boxes, so the second would hit another.
   * @param {MouseEvent} event
   */
  click(event) {
    const box = this.boxAt(event);
    if (!box || event.detail > 1)
      return;
    this.selected = null;
    if (box.narrowCount > 0 && box.call.parent)
      go({zoom : zoomText(box.call.parent), narrow : functionKeys[box.call.func]});
    else
      this.zoom(box.call);
  }

  /**
   * Moves the keyboard's place, and the zoom too if it would otherwise be out of sight.
   * @param {?Call|undefined} call
   */
  select(call) {
    if (!call)
      return;
    this.selected = call;
    this.pointer = null;
    if (!this.boxOf(call))
      this.zoom(call.row > this.zoomed.row && call.parent ? call.parent : call, true);
    if (!this.boxOf(call))
      this.zoom(call, true);
    this.scrollTo(call);
    this.paint();
  }

  /**
   * Selects a call. If its box is too narrow to read, zooms to the outermost caller that makes it
   * wide enough.
   * @param {Call} call
   * @param {boolean} replaces As for `go`.
   */
  reveal(call, replaces) {
    const box = this.boxOf(call);
    if (!box || box.narrowCount > 0 || box.width < READABLE_PX || call.row < this.zoomed.row) {
      let outer = call;
      while (outer.parent && call.value / outer.parent.value * this.port.clientWidth >= READABLE_PX)
        outer = outer.parent;
      this.zoom(outer, replaces);
    }
    this.select(call);
  }

  /** The call that the user means: the one pointed at, or selected, or zoomed to. */
  current() {
    const box = this.pointer && this.boxAt(this.pointer);
    return box && box.narrowCount === 0 ? box.call : this.selected ?? this.zoomed;
  }

  /**
   * Returns whether the key means anything here.
   * @param {string} key
   */
  press(key) {
    const call = this.selected ?? this.zoomed;
    const siblings = call.parent ? this.tree.children(call.parent) : [];
    /** @type {Record<string, Call|undefined>} */
    const targets = {
      ArrowUp : call.parent ?? call,
      ArrowDown :
          this.tree.children(call)[call === this.zoomed ? Math.max(this.narrowFrom, 0) : 0] ?? call,
      ArrowLeft : siblings[call.rank - 1] ?? call,
      ArrowRight : siblings[call.rank + 1] ?? call,
      Enter : call,
    };
    if (key === 'Enter')
      this.zoom(call);
    this.select(targets[key]);
    return key in targets;
  }
}

const graph = new Graph();
