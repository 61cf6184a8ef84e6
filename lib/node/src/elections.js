// Being a name's leader, and seeing who is.
'use strict';

const { isUint8Array } = require('node:util').types;
const { checkFunction, checkSignal, checkString } = require('./checks');
const client = require('./client');
const { EventType, Format } = require('./constants');
const { hold } = require('./hold');
const native = require('./native');
const { decode } = require('./payload');
const { encodeName } = require('./text');
const { toDictionary } = require('./webidl');

/** @param {unknown} value */
function checkValue(value) {
  if (!(typeof value === 'string' ? value.isWellFormed() : isUint8Array(value)))
    throw new TypeError("a leader's value must be well-formed text or a Uint8Array");
}

/**
 * @param {string} name
 * @param {any[]} rest The options, if any, and the callback.
 */
function elect(name, ...rest) {
  return hold(() => {
    const [options, callback] = rest.length > 1 ? rest : [undefined, rest[0]];
    const { announce = true, signal, value = '' } = toDictionary(options);
    checkString('the name', name);
    checkValue(value);
    checkSignal(signal);
    checkFunction('the callback', callback);

    const ending = new AbortController();
    let isOver = false;
    return {
      signal,
      request: (context) => native.openElection(encodeName(name), context, true),
      run(grant, handle) {
        /** @param {string | Uint8Array} [announced] */
        function announceValue(announced = value) {
          checkValue(announced);
          if (isOver) throw new DOMException('the term is over', 'InvalidStateError');
          native.announce(handle, announced);
        }
        if (announce) announceValue();
        return callback({ ...grant, name, signal: ending.signal, announce: announceValue });
      },
      onEnd(reason) {
        isOver = true;
        queueMicrotask(() => ending.abort(reason));
      },
    };
  });
}

/**
 * @param {native.LeaderFields | undefined} fields
 * @returns {import('../index').Leader | null}
 */
function makeLeader(fields) {
  if (!fields) return null;
  const [token, id, pid, value] = fields;
  return { token, clientId: `${id}`, pid, value: decode(value, Format.PLAIN) };
}

/** @type {typeof import('../index').getLeader} */
function getLeader(name) {
  checkString('the name', name);
  client.open();
  return makeLeader(native.leader(encodeName(name)));
}

/** @type {typeof import('../index').watchLeader} */
function watchLeader(name, listener) {
  checkString('the name', name);
  checkFunction('the listener', listener);
  let isOpen = true;
  const { context, handle } = client.subscribe(
    (type, fields) => {
      const leader = makeLeader(type === EventType.LEADER_CHANGED ? fields : undefined);
      setImmediate(() => isOpen && listener(leader));
    },
    (id) => native.openElection(encodeName(name), id, false),
  );
  client.keepAlive(context, true);
  function close() {
    if (!isOpen) return;
    isOpen = false;
    native.close(handle);
    client.unsubscribe(context);
    client.keepAlive(context, false);
  }
  return { close, [Symbol.dispose]: close };
}

module.exports = { elect, getLeader, watchLeader };
