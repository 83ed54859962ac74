// The page's elements, and its tooltip. A user's text reaches the document only as text nodes.
'use strict';

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind))
    throw new Error(`the page has no ${id}`);
  return found;
}

/** @param {string} id */
function byId(id) { return element(id, HTMLElement); }

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string|Node)} content
 */
function make(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...content);
  return made;
}

/** @param {string} text */
function textLine(text, className = '') { return make('div', className, text); }

/**
 * @param {string} id
 * @param {(event: MouseEvent) => void} action
 */
function onClick(id, action) { byId(id).addEventListener('click', action); }

/**
 * @param {string} id
 * @param {boolean} isEnabled
 */
function enable(id, isEnabled) { element(id, HTMLButtonElement).disabled = !isEnabled; }

/**
 * @param {HTMLElement[]} lines
 * @param {number} x
 * @param {number} y
 */
function showTooltip(lines, x, y) {
  const tooltip = byId('tooltip');
  tooltip.replaceChildren(...lines);
  tooltip.hidden = false;
  const {offsetWidth, offsetHeight, style} = tooltip;
  const fitsBelow = y + ROW_PX + offsetHeight < innerHeight;
  style.left = `${Math.max(0, Math.min(x + 12, innerWidth - offsetWidth - 8))}px`;
  style.top = `${Math.max(0, fitsBelow ? y + ROW_PX : y - offsetHeight - ROW_PX)}px`;
}

function hideTooltip() { byId('tooltip').hidden = true; }
