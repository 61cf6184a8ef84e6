'use strict';

const assert = require('node:assert/strict');
const { EventEmitter, once } = require('node:events');
const { elect, getLeader, locks, watchLeader } = require('shmbus');
const { busctl, scenario, startBusctl } = require('./support');

scenario('a leader is seen from its announcement to its end', async () => {
  const ended = await elect('jobs', { announce: false }, (term) => {
    assert.equal(getLeader('jobs'), null);
    term.announce('port 80');
    assert.equal(JSON.parse(busctl(['leader', '--json', 'jobs'])).token, `${term.token}`);
    assert.deepEqual([getLeader('jobs').value, getLeader('jobs').pid], ['port 80', process.pid]);
    assert.throws(() => term.announce('x'.repeat(4097)), { code: 'EMSGSIZE' });
    return term;
  });
  assert.deepEqual([getLeader('jobs'), ended.signal.aborted], [null, true]);
  assert.throws(() => ended.announce(), { name: 'InvalidStateError' });
  assert.equal(await elect('jobs', () => getLeader('jobs').value), '');
  await assert.rejects(elect('jobs', { value: {} }, assert.fail), TypeError);
  await assert.rejects(elect('-jobs', assert.fail), { code: 'EINVAL' });
});

scenario('a watcher follows a leader, its death and its heir', async () => {
  const changes = new EventEmitter();
  using watch = watchLeader('jobs', (leader) => changes.emit(`${leader?.value}`, leader));
  const first = startBusctl('elect', '--value', 'first', 'jobs');
  assert.equal((await once(changes, 'first'))[0].pid, first.pid);
  const impatient = elect('jobs', { signal: AbortSignal.timeout(1) }, assert.fail);
  await assert.rejects(impatient, { name: 'TimeoutError' });
  const term = elect('jobs', { value: 'heir' }, ({ previous }) =>
    once(changes, 'heir').then(() => previous),
  );
  first.kill('SIGKILL');
  assert.equal(await term, 'died');
  assert.deepEqual(await once(changes, 'undefined'), [null]);
  watch.close();
});

scenario("a theft aborts the term's signal and rejects", async () => {
  let signal, theft;
  const term = elect('jobs', (granted) => {
    signal = granted.signal;
    theft = locks.request('jobs', { steal: true }, () => signal.reason.message);
    return once(signal, 'abort');
  });
  await assert.rejects(term, { name: 'AbortError' });
  assert.match(await theft, /stolen/);
});
