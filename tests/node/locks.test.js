'use strict';

const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { Lock, LockManager, grantOf, locks } = require('shmbus');
const { peer, scenario, startBusctl, take } = require('./support');

const never = () => assert.fail('the callback must not run');
const isFree = (name, mode) => locks.request(name, { ifAvailable: true, mode }, Boolean);
const STOLEN = { name: 'AbortError', constructor: DOMException };

async function modes() {
  const { held, pending } = await locks.query();
  return [held, pending].map((list) => list.map(({ mode }) => mode[0]).join(''));
}

scenario('bad arguments reject, the first fault winning', async () => {
  const { signal } = new AbortController();
  const typeErrors = [
    [],
    ['-'],
    ['a', {}],
    ['a', never, undefined],
    ['a', 5, never],
    [Symbol(), never],
    ...['other', null].map((mode) => ['-', { mode }, never]),
    ...[null, {}, 'text'].map((signal) => ['-', { signal }, never]),
  ];
  for (const parameters of typeErrors)
    await assert.rejects(locks.request(...parameters), TypeError);
  const unsupported = [
    ['-', { signal: AbortSignal.abort() }],
    ['a', { steal: true, ifAvailable: true }],
    ['a', { steal: true, mode: 'shared' }],
    ['a', { steal: true, signal }],
    ['a', { ifAvailable: true, signal }],
  ];
  for (const parameters of unsupported)
    await assert.rejects(locks.request(...parameters, never), { name: 'NotSupportedError' });
  await assert.rejects(locks.request('a', { signal: AbortSignal.abort(7) }, never), (e) => e === 7);
  await assert.rejects(locks.request('x'.repeat(513), never), { code: 'ENAMETOOLONG' });
  await assert.rejects(locks.query.call({}), TypeError);
  assert.deepEqual(await locks.query(), { held: [], pending: [] });
});

scenario('the interfaces have the shape of the web', async () => {
  assert.throws(() => new Lock(), TypeError);
  assert.throws(() => new LockManager(), TypeError);
  assert.deepEqual([locks.request.length, `${locks}`], [2, '[object LockManager]']);
  assert.deepEqual(Object.keys(Lock.prototype), ['name', 'mode']);
  const lock = await locks.request(5, null, (lock) => lock);
  assert.deepEqual([lock instanceof Lock, lock.name, lock.mode], [true, '5', 'exclusive']);
});

scenario('names are exact runs of code units', async () => {
  const names = ['', 'a', 'a\0', 'a\0b', 'a-', '\ud800', '\udc00', '\udc00\ud800', '\ufffd'];
  names.push('\uffff', '😀', 'é', 'e\u0301', '\xc0\x80', '\xed\xa0\x80', 'é\0😀\ud83d');
  const holds = names.map((name) => take(name));
  for (const [i, hold] of holds.entries()) assert.equal((await hold.granted).name, names[i]);
  assert.deepEqual((await locks.query()).held.map(({ name }) => name).sort(), names.toSorted());
  await Promise.all(holds.map((hold) => hold.release()));
});

scenario('the promise follows the callback, after the release', async () => {
  let hasRun = false;
  const done = locks.request('a', () => (hasRun = true));
  await null;
  assert.equal(hasRun, false);
  assert.deepEqual([await done, await isFree('a')], [true, true]);
  const thenable = { then: never };
  const caught = await locks
    .request('a', () => {
      throw thenable;
    })
    .catch((error) => [error]);
  assert.ok(caught[0] === thenable && (await isFree('a')));
  await assert.rejects(
    locks.request('a', () => Promise.reject(new URIError())),
    URIError,
  );
  assert.ok(await isFree('a'));
});

scenario('nobody overtakes, and neighbours share', async () => {
  const holds = ['shared', 'exclusive', 'shared', 'shared', 'exclusive'].map((mode) =>
    take('a', { mode }),
  );
  assert.deepEqual(await modes(), ['s', 'esse']);
  assert.equal(await isFree('a', 'shared'), false);
  await holds[0].release();
  await holds[1].release();
  assert.deepEqual(await modes(), ['ss', 'e']);
  await Promise.all(holds.map((hold) => hold.release()));
});

scenario('callbacks run in the order of their grants, across names', async () => {
  const log = [];
  const requests = [...'abcabc'].map((name, i) =>
    locks.request(name, { mode: 'shared' }, () => log.push(i)),
  );
  requests.push(locks.request('a', { ifAvailable: true }, (lock) => log.push(lock)));
  await Promise.all(requests);
  assert.deepEqual(log, [0, 1, 2, 3, 4, 5, null]);
});

scenario('a thief evicts every holder, whose release then changes nothing', async () => {
  const victims = [take('a', { mode: 'shared' }), take('a', { mode: 'shared' })];
  const waiter = take('a');
  await victims[1].granted;
  const thief = take('a', { steal: true });
  await Promise.all(victims.map((victim) => assert.rejects(victim.release(), STOLEN)));
  assert.equal(grantOf(await thief.granted).previous, 'stolen');
  assert.deepEqual(await modes(), ['e', 'e']);
  await Promise.all([thief.release(), waiter.release()]);
});

scenario('a victim that has not been called back still is, after its rejection', async () => {
  const log = [];
  const victim = locks.request('a', () => log.push('victim')).catch(({ name }) => log.push(name));
  await Promise.all([victim, locks.request('a', { steal: true }, () => log.push('thief'))]);
  assert.deepEqual(log, ['AbortError', 'victim', 'thief']);
});

scenario('a victim that never ends does not keep the process alive', async () => {
  const victim = take('a');
  await victim.granted;
  startBusctl('lock', '--steal', 'a');
  await assert.rejects(victim.done, STOLEN);
});

scenario('aborting a waiter lets in the readers behind it', async () => {
  const controller = new AbortController();
  controller.signal.addEventListener('abort', (event) => event.stopImmediatePropagation());
  const first = take('a', { mode: 'shared' });
  const writer = locks.request('a', { signal: controller.signal }, never);
  const second = take('a', { mode: 'shared' });
  controller.abort('enough');
  await assert.rejects(writer, (reason) => reason === 'enough');
  await Promise.all([second.release(), first.granted]);
  await first.release();
});

scenario('an abort counts until the callback starts', async () => {
  const controllers = [0, 1, 2].map(() => new AbortController());
  const early = locks.request('a', { signal: controllers[0].signal }, never);
  controllers[0].abort();
  await assert.rejects(early, { name: 'AbortError' });
  const aborter = locks.request('b', () => controllers[1].abort());
  await assert.rejects(locks.request('a', { signal: controllers[1].signal }, never), {
    name: 'AbortError',
  });
  await aborter;
  const late = locks.request('a', { signal: controllers[2].signal }, () => {
    controllers[2].abort();
    return isFree('a');
  });
  assert.equal(await late, false);
});

scenario('a killed holder hands over, and the query shows both clients', async () => {
  const holder = peer(({ grantOf, locks }, link) =>
    locks.request('a', (lock) => link.tell(grantOf(lock).token) && new Promise(() => {})),
  );
  const token = await holder.hear();
  const heir = take('a');
  const { held, pending } = await locks.query();
  assert.notEqual(held[0].clientId, pending[0].clientId);
  holder.kill('SIGKILL');
  const grant = grantOf(await heir.granted);
  assert.ok(grant.previous === 'died' && grant.token > token);
  assert.deepEqual(await locks.query(), { held: pending, pending: [] });
  await heir.release();
});

scenario('processes exclude one another', async () => {
  const add = async ({ localStorage, locks }) => {
    for (let i = 0; i < 300; i++)
      await locks.request('a', async () => {
        const count = Number(localStorage.count ?? 0);
        await new Promise(setImmediate);
        localStorage.count = count + 1;
      });
  };
  assert.deepEqual(await Promise.all([0, 1, 2, 3].map(() => peer(add).ended)), [0, 0, 0, 0]);
  assert.equal(require('shmbus').localStorage.count, '1200');
});

scenario("the callback has its requester's AsyncLocalStorage", async () => {
  const storage = new AsyncLocalStorage();
  const requests = [1, 2].map((id) =>
    storage.run(id, () => locks.request('a', () => storage.getStore())),
  );
  assert.deepEqual(await Promise.all(requests), [1, 2]);
});
