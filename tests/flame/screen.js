// What the tests do to a page, and see on it.
'use strict';

const {Browser} = require('./browser.js');

const ROW_PX = 20;

const browser = new Browser();

/** The text of an element, or null if it is not shown. */
const text = id => browser.run(id => {
  const element = document.getElementById(id);
  return element.getClientRects().length > 0 ? element.innerText : null;
}, id);

const texts = selector => browser.run(
    selector => [...document.querySelectorAll(selector)].map(each => each.textContent), selector);

const point = (id, share, y) => browser.run((id, share, y) => {
  const {left, top, width} = document.getElementById(id).getBoundingClientRect();
  return {x : left + share * width, y : top + y};
}, id, share, y);

const frame = (row, share) => point('canvas', share, (row + 0.5) * ROW_PX);
const push = async id => browser.click(await point(id, 0.5, 10));

async function tooltip(row, share) {
  await browser.move(await frame(row, share));
  return text('tooltip');
}

const nameAt = async (row, share) => (await tooltip(row, share))?.split('\n')[0];

const colour = (row, share) => browser.run((y, share) => {
  const canvas = document.getElementById('canvas');
  const copy = new OffscreenCanvas(1, 1).getContext('2d');
  copy.drawImage(canvas, -Math.round(share * canvas.width), -y);
  return [...copy.getImageData(0, 0, 1, 1).data ].slice(0, 3);
}, row * ROW_PX + 1, share);

const pick = (id, label) => browser.run((id, label) => {
  const menu = document.getElementById(id);
  menu.value = [...menu.options ].find(option => option.text === label).value;
  menu.dispatchEvent(new Event('change'));
}, id, label);

async function search(query) {
  await browser.press('/', ...query);
  return text('matched');
}

/** The rows of a table, each as the texts of its cells. */
const rows = id => browser.run(
    id => [...document.querySelectorAll(`#${id} tr`)].map(
        row => [...row.cells].map(
            cell => [...cell.childNodes].map(node => node.textContent).join(' ').trim())),
    id);

/** The labels that the graph paints when `action` is done. */
async function paintedLabels(action) {
  await browser.run(() => {
    const context = document.getElementById('canvas').getContext('2d');
    window.painted = [];
    context.fillText = text => window.painted.push(text);
  });
  await action();
  return browser.run(() => window.painted);
}

module.exports = {
  ROW_PX,
  browser,
  text,
  texts,
  point,
  frame,
  push,
  tooltip,
  nameAt,
  colour,
  pick,
  search,
  rows,
  paintedLabels
};
