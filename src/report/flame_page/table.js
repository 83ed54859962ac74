// The table of functions. It has rows for only as far as the user has scrolled.
'use strict';

const ROWS_AT_A_TIME = 60;

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(func: number) => number|string} rank Numbers are sorted falling, and texts rising.
 * @property {(func: number) => HTMLElement} cell
 */

/** @param {number} value */
function valueCell(value) {
  const {root} = shown.tree;
  if (value === 0)
    return make('td', 'value');
  const share = value < root.value / 1e4 ? '<0.01%' : percent(value, root.value);
  const cell = make('td', 'value', inUnits(value), make('span', 'share', share));
  cell.style.setProperty('--share', `${100 * value / root.value}%`);
  return cell;
}

/** @param {Change} change */
function changeCell(change) {
  const {now, before, isNoise} = change;
  const size = now === before ? '' : (now > before ? '+' : '-') + inUnits(Math.abs(now - before));
  const note = size === '' ? '' : now === 0 ? 'gone' : before === 0 ? 'new' : isNoise ? '~' : '';
  const cell = make('td',
                    `value change ${
                        isNoise        ? 'quiet'
                        : now > before ? 'more'
                                       : 'less'}`,
                    size, make('span', 'share', note));
  cell.title = changeText(change);
  return cell;
}

/**
 * A name that is too long for its column loses its start.
 * @param {number} func
 */
function nameCell(func) {
  const {name, origin} = functions[func];
  return make('td', `name origin${origin}`,
              make('div', 'tail', make('bdi', '', fitName(name, 80))));
}

/**
 * @param {number} func
 * @param {HTMLElement[]} cells
 */
function functionRow(func, cells) {
  const row = make('tr', 'function', ...cells);
  row.addEventListener('click', () => go({function : functionKeys[func]}));
  return row;
}

/** @returns {Column[]} */
function tableColumns() {
  const {side} = shown.tree.choice;
  const {self, total} = functionCosts(shown.tree);
  /** @type {(title: string, sums: Sums) => Column[]} */
  const measure = (title, sums) => [{
    key : title.toLowerCase(),
    title,
    rank : func => sums.sides[side][func],
    cell : func => valueCell(sums.sides[side][func])
  },
                                    {
                                      key : `${title.toLowerCase()}_change`,
                                      title : 'Change',
                                      rank : func => sums.sides[NEW][func] - sums.sides[OLD][func],
                                      cell : func => changeCell(sums.change(func))
                                    }];
  /** @type {Column} */
  const name =
      {key : 'name', title : 'Function', rank : func => functions[func].name, cell : nameCell};
  if (differential)
    return [...measure('Self', self), ...measure('Total', total), name ];
  /** @param {number} func */
  const module = func => functions[func].module;
  return [
    measure('Self', self)[0], measure('Total', total)[0], name, {
      key : 'module',
      title : 'Module',
      rank : module,
      cell : func => make('td', 'quiet', module(func))
    }
  ];
}

class Table {
  constructor() {
    this.port = byId('table');
    this.body = byId('table-rows');
    /** @type {Column[]} */
    this.columns = [];
    /** @type {number[]} */
    this.order = [];
    /** @type {unknown[]} What the rows were made from. */
    this.madeFrom = [];
    const extendNearEnd = () => {
      const {scrollTop, clientHeight, scrollHeight} = this.port;
      if (scrollHeight <= clientHeight ||
          (scrollTop > 0 && scrollTop + 2 * clientHeight > scrollHeight))
        this.extend(this.body.children.length + ROWS_AT_A_TIME);
    };
    this.port.addEventListener('scroll', extendNearEnd);
    new ResizeObserver(extendNearEnd).observe(this.port);
  }

  /** The function whose details are shown. */
  chosen() {
    return /** @type {number|undefined} */ (functionOfKey.get(shown.view.function) ??
                                            this.order[0]);
  }

  /** @param {number} count */
  extend(count) {
    for (const func of this.order.slice(this.body.children.length, count)) {
      const row = functionRow(func, this.columns.map(column => column.cell(func)));
      row.classList.toggle('chosen', func === this.chosen());
      this.body.append(row);
    }
  }

  /**
   * @param {Column} column
   * @param {Column} sorted
   * @param {boolean} isReversed
   */
  heading(column, sorted, isReversed) {
    const isText = column.key === 'name' || column.key === 'module';
    const button = make('button', '', column.title);
    button.id = `sort-${column.key}`;
    button.addEventListener(
        'click', () => go({sort : (column === sorted && !isReversed ? '-' : '') + column.key}));
    const cell = make('th', isText ? column.key : `value ${column.title.toLowerCase()}`, button);
    if (column === sorted)
      cell.setAttribute('aria-sort', isText === isReversed ? 'descending' : 'ascending');
    return cell;
  }

  fill() {
    const {tree, search, view} = shown;
    const heightPx = this.port.clientHeight;
    this.columns = tableColumns();
    const isReversed = view.sort.startsWith('-');
    const sorted =
        this.columns.find(column => column.key === view.sort.replace('-', '')) ?? this.columns[0];
    const {total} = functionCosts(tree);
    const totals = total.sides[tree.choice.side];
    const sign = isReversed ? -1 : 1;
    this.order = total.indexes().filter(func => !search || search.functions[func]).sort((a, b) => {
      const [left, right] = [ sorted.rank(a), sorted.rank(b) ];
      return left === right                                  ? totals[b] - totals[a]
             : (left < right) === (typeof left === 'string') ? -sign
                                                             : sign;
    });
    byId('table-head')
        .replaceChildren(...this.columns.map(column => this.heading(column, sorted, isReversed)));
    byId('no-functions').hidden = this.order.length > 0;
    this.body.replaceChildren();
    this.port.scrollTop = 0;
    this.extend(Math.ceil(heightPx / ROW_PX) + 2);
  }

  render() {
    const {tree, search, view} = shown;
    const from = [ tree, search, view.sort ];
    const isNew = from.some((each, i) => each !== this.madeFrom[i]);
    if (isNew)
      this.fill();
    this.madeFrom = from;
    this.body.querySelector('.chosen')?.classList.remove('chosen');
    const row = this.body.children[this.order.indexOf(this.chosen() ?? ROOT)];
    row?.classList.add('chosen');
    if (!isNew)
      row?.scrollIntoView({block : 'nearest'});
  }

  /** @param {number} step */
  move(step) {
    const index = Math.max(0, this.order.indexOf(this.chosen() ?? ROOT) + step);
    this.extend(index + 1);
    if (index < this.order.length)
      go({function : functionKeys[this.order[index]]}, true);
  }

  /**
   * Returns whether the key means anything here.
   * @param {string} key
   */
  press(key) {
    if (key === 'Enter')
      showInGraph();
    else if (key === 'ArrowDown' || key === 'ArrowUp')
      this.move(key === 'ArrowDown' ? 1 : -1);
    else
      return false;
    return true;
  }
}

const table = new Table();
