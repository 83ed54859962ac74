// Numbers and descriptions for people to read.
'use strict';

const ELLIPSIS = '\u2026';
const WHOLE_NUMBER = new Intl.NumberFormat('en', {maximumFractionDigits : 0});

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
    return WHOLE_NUMBER.format(value) + (scale || unit === 'count' || !unit ? '' : ` ${unit}`);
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
 * @param {Change} change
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
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) { return `${quantity(count, '')} ${noun}${count === 1 ? '' : 's'}`; }

/**
 * A time as --since and --until take it.
 * @param {number} microseconds
 */
function moment(microseconds) { return `+${microseconds / 1e6}s`; }

/**
 * @param {string} text
 * @param {number} columns
 */
function keepEnd(text, columns) {
  return text.length > columns ? ELLIPSIS + text.slice(text.length - columns + 1) : text;
}

/**
 * @param {string} text
 * @param {number} columns
 */
function keepStart(text, columns) {
  return text.length > columns ? text.slice(0, columns - 1) + ELLIPSIS : text;
}

/**
 * Empties the brackets that follow a name: template arguments and parameters.
 * @param {string} name
 */
function withoutArguments(name) {
  let kept = '';
  let depth = 0;
  for (const [token] of name.matchAll(/operator(?:<=>|<<=?|>>=?|[<>]=?|->\*?|\(\))|->|[^]/g)) {
    const opens = token === '<' || token === '(';
    if (depth > 0) {
      depth += opens ? 1 : token === '>' || token === ')' ? -1 : 0;
      kept += depth === 0 ? token : '';
    } else {
      depth = opens && /[\w>)=\]]/.test(kept.slice(-1)) ? 1 : 0;
      kept += token;
    }
  }
  return depth === 0 ? kept : name;
}

/** @type {Map<string, {brief: string, method: string}>} */
const briefNames = new Map();

/**
 * Shortens a function's name. Its arguments go first, then its scopes, and its method last.
 * @param {string} name
 * @param {number} columns
 */
function fitName(name, columns) {
  if (name.length <= columns)
    return name;
  let known = briefNames.get(name);
  if (!known) {
    const brief = withoutArguments(name);
    const isPlain = /^\[|\+0x|^\w+\.(cold|part|isra|constprop|lto_priv|llvm)\b/.test(brief);
    const start = brief.includes('::') ? brief.lastIndexOf('::') + 2
                  : isPlain            ? 0
                                       : brief.lastIndexOf('.') + 1;
    briefNames.set(name, known = {brief, method : brief.slice(start)});
  }
  const {brief, method} = known;
  return method.length < columns ? keepEnd(brief, columns) : keepStart(method, columns);
}

/** @param {Func} func */
function describePlace({file, line, module, inOtherFiles}) {
  const place =
      keepEnd(file, 120) + (line ? `:${line}` : '') + (inOtherFiles ? ' and other files' : '');
  return [ file ? place : '', module ].filter(Boolean).join(' \u00b7 ');
}
