'use strict';

const assert = require('node:assert/strict');
const { join } = require('node:path');
const { busctl, scenario, startBusctl, startWithLines } = require('../node/support');

const { INSTALL_FOLDER } = process.env;
const COMMANDS = {
  c: [join(INSTALL_FOLDER, 'member')],
  node: [process.execPath, join(__dirname, 'member.js')],
  python: [join(INSTALL_FOLDER, 'python/bin/python'), '-Xutf8', join(__dirname, 'member.py')],
};

async function startMember(language) {
  const member = startWithLines(...COMMANDS[language]);
  member.stderr.pipe(process.stderr);
  assert.equal(await member.line(), 'ready');
  return Object.assign(member, { language });
}

scenario('C, Node and Python share a channel, and hand leadership round by SIGKILL', async () => {
  let leader = startBusctl('elect', 'jobs');
  await leader.line();
  const candidates = [];
  for (const language of Object.keys(COMMANDS)) candidates.push(await startMember(language));

  for (let term = 0; term < 9; term++) {
    leader.kill('SIGKILL');
    leader = candidates.shift();
    const { language, pid } = leader;
    for (const other of candidates) {
      assert.equal(await other.line(), `text ${language} é died`);
      assert.equal(await other.line(), `bytes ${language}`);
    }
    const seen = JSON.parse(busctl(['leader', '--json', 'jobs']));
    assert.deepEqual([seen.value, seen.pid], [language, pid]);
    candidates.push(await startMember(language));
    busctl(['post', 'news', 'all']);
    // The leader's next line is this one, so it had no echo.
    for (const member of [leader, ...candidates]) assert.equal(await member.line(), 'text all');
  }
  busctl(['check']);
});
