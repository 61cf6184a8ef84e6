// Runs each case's contenders in turn, and prints the median rates as a Markdown table.
'use strict';

const { fork } = require('node:child_process');
const { once } = require('node:events');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { cases } = require('./cases');

const ROUNDS = 3;

/** Each role of a contender has a process. The last role does the timing. */
async function measure(caseName, contender) {
  const children = [];
  const folder = mkdtempSync(join(tmpdir(), 'bus-'));
  const env = { ...process.env, SHMBUS_DIR: folder, TMPDIR: folder };
  let rate;
  for (const role of cases[caseName].contenders[contender].keys()) {
    const child = fork(__filename, ['--role', caseName, contender, role], { env });
    children.push(child);
    [rate] = await once(child, 'message');
  }
  await Promise.all(children.map((child) => (child.kill('SIGKILL'), once(child, 'exit'))));
  rmSync(folder, { recursive: true });
  return rate;
}

async function playRole(caseName, contender, role) {
  // It stays until it is killed.
  process.on('message', () => {});
  process.send((await cases[caseName].contenders[contender][role]()) ?? 0);
}

async function compare(prefixes) {
  const show = (number) => Number(number.toPrecision(3)).toLocaleString('en');
  console.log(
    '| Case | Per second | Peer | Its rate | Ratio | Target |\n|---|---|---|---|---|---|',
  );
  for (const [name, { contenders, target }] of Object.entries(cases)) {
    if (prefixes.length > 0 && !prefixes.some((prefix) => name.startsWith(prefix))) continue;
    const names = Object.keys(contenders);
    const rates = names.map(() => []);
    for (let round = 0; round < ROUNDS; round++)
      for (const [i, contender] of names.entries()) rates[i].push(await measure(name, contender));
    const [ours, theirs] = rates.map((list) => list.sort((a, b) => a - b)[ROUNDS >> 1]);
    const isMissed = ours / theirs < target;
    const peer = theirs ? [names[1], show(theirs), show(ours / theirs)] : ['', '', ''];
    const verdict = target ? `${target}: ${isMissed ? 'missed' : 'met'}` : '';
    console.log(`| ${[name, show(ours), ...peer, verdict].join(' | ')} |`);
    if (isMissed) process.exitCode = 1;
  }
}

const parameters = process.argv.slice(2);
if (parameters[0] === '--role') playRole(...parameters.slice(1));
else compare(parameters);
