'use strict';

const assert = require('node:assert/strict');
const { readFile } = require('node:fs/promises');
const { setImmediate: nextTask } = require('node:timers/promises');
const { TryAgain, call, serve } = require('shmbus');
const { peer, scenario, startBusctl } = require('./support');

scenario('values go to a server and back, many at once', async () => {
  peer(({ serve }) => serve('echo', async (body) => body));
  const values = [undefined, '', 'é', new Uint8Array([97]), { n: 1n }, 'x'.repeat(2 ** 24)];
  values.push(...Array(5000).keys());
  const replies = values.map((value) => call('echo', value, { timeout: 50_000 }));
  assert.deepEqual(await Promise.all(replies), values);
});

scenario('busctl and Node call each other', async () => {
  const gone = Promise.withResolvers();
  let caller;
  const server = serve('upper', {
    handle: (text, { key, clientId }) => ((caller = clientId), `${text.toUpperCase()} ${key}\n`),
    gone: gone.resolve,
  });
  assert.equal(await startBusctl('call', '--key', 'k', 'upper', 'é').line(), 'É k');
  assert.equal(await gone.promise, caller);
  await server.close();
  startBusctl('serve', '--echo', 'echo');
  assert.equal(await call('echo', 'text'), 'text');
});

scenario('failures say what happened, and whether the call ran', async () => {
  const handlers = {
    throws: () => {
      throw new Error('no stock');
    },
    system: () => readFile('/no/such/file'),
    unfit: () => Symbol(),
    huge: () => 'x'.repeat(2 ** 24 + 1),
    deep: ({ attempt }) => {
      throw Object.assign(new Error(`try ${attempt}`), { errno: -11 });
    },
    busy: ({ attempt }) => {
      if (attempt < 2) throw new TryAgain('busy');
      return attempt;
    },
  };
  const server = serve('shop', (name, request) => handlers[name](request));
  await assert.rejects(call('shop', 'throws'), {
    code: 'EREMOTEIO',
    message: /no stock/,
    mayHaveRun: true,
  });
  await assert.rejects(call('shop', 'system'), { status: -2 });
  await assert.rejects(call('shop', 'unfit'), { message: /cloned/ });
  await assert.rejects(call('shop', 'huge'), { status: -90 });
  await assert.rejects(call('shop', 'deep'), { message: /try 1/, status: -5 });
  assert.equal(await call('shop', 'busy'), 2);
  await server.close();
  await assert.rejects(call('shop', '', { timeout: 1 }), { code: 'ETIMEDOUT', mayHaveRun: false });
  await assert.rejects(call('shop', '', { timeout: 0 }), RangeError);
  await assert.rejects(call('shop', '', { key: 5 }), TypeError);
  await assert.rejects(call('shop', Symbol()), { name: 'DataCloneError' });
  assert.throws(() => serve('shop', {}), TypeError);
});

scenario('when the leader is killed, only a call that is safe to repeat goes on', async () => {
  const leader = peer(({ serve }, link) =>
    serve('shop', () => link.tell() && new Promise(() => {})),
  );
  const options = [{}, { idempotent: true }, { key: 'order 1' }];
  const [unsafe, ...safe] = options.map((option) =>
    call('shop', '', { ...option, timeout: 50_000 }),
  );
  for (let i = 0; i < options.length; i++) await leader.hear();
  let previous;
  const heir = serve('shop', {
    open: (grant) => (previous = grant.previous),
    handle: () => previous,
  });
  leader.kill('SIGKILL');
  await assert.rejects(unsafe, { code: 'ECONNRESET', mayHaveRun: true });
  assert.deepEqual(await Promise.all(safe), ['died', 'died']);
  await heir.close();
});

scenario('a term waits for its open, its handlers and its close', async () => {
  const log = [];
  const step = async (name) => (await nextTask(), await nextTask(), log.push(name), name);
  const offer = (me) => {
    const server = serve('shop', {
      open: () => step(`${me} open`),
      handle: (_body, { timeLeft }) => (
        assert.ok(timeLeft() > 0),
        server.resign(),
        step(`${me} handle`)
      ),
      close: () => step(`${me} close`),
    });
    return server;
  };
  const first = offer('a');
  assert.equal(await call('shop'), 'a handle');
  await first.close();
  assert.deepEqual(log.slice(0, 3), ['a open', 'a handle', 'a close']);
  assert.equal(log.at(-1), 'a close');
  first.resign();
  await first.close();
});

scenario('a candidate that cannot open makes way', async () => {
  const failed = Promise.withResolvers();
  const broken = serve('shop', {
    open: () => (failed.resolve(), assert.fail()),
    handle: () => 'broken',
  });
  await failed.promise;
  const sound = serve('shop', () => 'sound');
  assert.equal(await call('shop'), 'sound');
  await Promise.all([broken.close(), sound.close()]);
});

scenario('calls with one order key never overlap', async () => {
  const log = [];
  const server = serve('shop', async (n) => (log.push(n), await nextTask(), log.push(n)));
  await Promise.all([1, 2, 3].map((n) => call('shop', n, { order: 'cart' })));
  assert.deepEqual(log, [1, 1, 2, 2, 3, 3]);
  await server.close();
});

scenario('calling very many names does not keep them all open', async () => {
  const names = Array.from({ length: 300 }, (_, i) => `name ${i}`);
  for (const round of [0, 1]) {
    const outcomes = await Promise.allSettled(
      names.map((name) => call(name, round, { timeout: 1 })),
    );
    assert.ok(outcomes.every(({ reason }) => reason.code === 'ETIMEDOUT'));
  }
});
