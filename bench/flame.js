// Times each action on two pages, the second with ten times the stacks of the first.
'use strict';

const {Browser} = require('../tests/flame/browser.js');

const MAX_RATIO = 12;
const FRAME_MS = 1000 / 60;

/** Runs in the page. Gives the median milliseconds from each action to its pixels. */
function measure() {
  const byId = id => document.getElementById(id);
  const {left, top} = byId('canvas').getBoundingClientRect();
  const mouse = (type, row) => byId('canvas').dispatchEvent(
      new MouseEvent(type, {clientX : left + 5, clientY : top + row * 20 + 10}));
  const set = (id, type, property, value) => {
    byId(id)[property] = value;
    byId(id).dispatchEvent(new Event(type));
  };
  const actions = {
    hover : round => mouse('mousemove', round),
    zoom : round => mouse('click', round % 2 ? 0 : 2 + round),
    scroll : round => set('graph', 'scroll', 'scrollTop', round % 2 ? 0 : 100),
    invert : () => byId('invert').click(),
    thread : round => set('thread', 'change', 'selectedIndex', round % 2 ? 0 : 1),
    type : round => set('type', 'change', 'selectedIndex', round % 2),
    search : round => set('search', 'input', 'value', `function_1${round}`),
  };
  const medians = {load : performance.getEntriesByType('navigation')[0].loadEventStart};
  const pixel = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently : true});
  for (const [name, action] of Object.entries(actions)) {
    const times = Array.from({length : 10}, (_, round) => {
      const start = performance.now();
      action(round);
      pixel.drawImage(byId('canvas'), 0, 0);
      pixel.getImageData(0, 0, 1, 1);
      return performance.now() - start;
    });
    medians[name] = times.sort((a, b) => a - b)[times.length / 2];
  }
  return medians;
}

async function main(browser) {
  await browser.start(1400, 800);
  const results = [];
  for (const path of process.argv.slice(2)) {
    await browser.open(path);
    results.push(await browser.run(measure));
  }
  const [small, large] = results;
  for (const name in large) {
    // Nobody sees a difference within one frame of the screen.
    const ratio = Math.max(large[name], FRAME_MS) / Math.max(small[name], FRAME_MS);
    console.log(
        `flame ${name}: ${large[name].toFixed(1)} ms, against ${small[name].toFixed(1)} ms` +
        ` for a tenth of the stacks${ratio > MAX_RATIO ? ': MISSED' : ''}`);
    if (ratio > MAX_RATIO)
      process.exitCode = 1;
  }
}

const browser = new Browser();
main(browser).finally(() => browser.close());
