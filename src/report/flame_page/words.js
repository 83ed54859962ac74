// Numbers and descriptions for people to read.
'use strict';

const TOOLTIP_NAME_MAX = 1000;

/** @type {Map<string, [number, string[]]>} */
const SCALES = new Map([
  [ 'nanoseconds', [ 1000, [ 'ns', 'us', 'ms', 's' ] ] ],
  [ 'microseconds', [ 1000, [ 'us', 'ms', 's' ] ] ],
  [ 'milliseconds', [ 1000, [ 'ms', 's' ] ] ],
  [ 'bytes', [ 1024, [ 'B', 'KiB', 'MiB', 'GiB', 'TiB' ] ] ],
]);

/**
 * @param {number} value
 * @param {string} unit
 */
function quantity(value, unit) {
  const scale = SCALES.get(unit);
  if (!scale || value === 0)
    return value.toLocaleString('en') + (scale || unit === 'count' || !unit ? '' : ` ${unit}`);
  const [factor, steps] = scale;
  let step = 0;
  for (; step + 1 < steps.length && Number(value.toFixed(2)) >= factor; step++)
    value /= factor;
  return `${value.toFixed(step > 0 ? 2 : 0)} ${steps[step]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
  const share = whole > 0 ? 100 * part / whole : 0;
  return `${share > 0 && share < 0.1 ? share.toPrecision(1) : share.toFixed(1)}%`;
}

/**
 * @param {{now: number, before: number, isNoise: boolean}} change
 * @param {string} unit
 */
function describeChange({now, before, isNoise}, unit) {
  const values = `${quantity(before, unit)} \u2192 ${quantity(now, unit)}`;
  if (now === before)
    return `${values} (unchanged)`;
  const size =
      before === 0 ? 'new' : (now > before ? '+' : '-') + percent(Math.abs(now - before), before);
  return `${values} (${size}${isNoise ? ', within noise' : ''})`;
}

/**
 * @param {Data} data
 * @param {number} func
 */
function describePlace({places, strings}, func) {
  if (func === ROOT)
    return '';
  const [file, line, module, inOtherFiles] =
      places.slice(func * PLACE_FIELDS, (func + 1) * PLACE_FIELDS);
  const source =
      strings[file] + (line ? `:${line}` : '') + (inOtherFiles ? ' and other files' : '');
  return [ file ? source : '', strings[module] ].filter(Boolean).join(' \u00b7 ');
}

/**
 * A test of names: a regular expression between slashes, or else plain text in either case.
 * @param {string} query
 * @returns {(name: string) => boolean}
 * @throws {SyntaxError}
 */
function parseQuery(query) {
  if (/^\/.+\/$/.test(query)) {
    const pattern = new RegExp(query.slice(1, -1));
    return name => pattern.test(name);
  }
  const text = query.toLowerCase();
  return name => name.toLowerCase().includes(text);
}
