// Runs every test in one browser. An argument chooses those that have it in their names.
'use strict';

const {deepStrictEqual : same} = require('assert');
const {browser} = require('./screen.js');

const tests = {
  ...require('./page_test.js'),
  ...require('./graph_test.js'),
  ...require('./explore_test.js'),
  ...require('./live_test.js')
};

async function main() {
  await browser.start(1200, 700);
  for (const [name, test] of Object.entries(tests)) {
    if (!name.includes(process.argv[2] ?? ''))
      continue;
    try {
      await test();
      same(browser.problems.splice(0), []);
      console.log(`ok: ${name}`);
    } catch (error) {
      console.log(`FAILED: ${name}\n${error.stack}`);
      process.exitCode = 1;
    }
  }
}

main().finally(() => browser.close());
