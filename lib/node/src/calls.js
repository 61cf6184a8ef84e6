// Calling whichever process serves a name.
'use strict';

const { checkInteger, checkString } = require('./checks');
const client = require('./client');
const { NS_PER_MS } = require('./constants');
const native = require('./native');
const { decode, encode } = require('./payload');
const { encodeName } = require('./text');
const { toDictionary } = require('./webidl');

const DAY_MS = 24 * 60 * 60 * 1000;
/** Beyond this many names, a handle is closed when its last call ends. */
const CALLERS_KEPT = 256;

/** @typedef {{ handle: native.Handle, calls: number }} Caller */

/** @type {Map<string, Caller>} */
const callers = new Map();

/** @param {string} name */
function takeCaller(name) {
  const caller = callers.get(name) ?? { handle: native.openCaller(encodeName(name)), calls: 0 };
  callers.set(name, caller);
  if (caller.calls++ === 0) client.keepAlive(caller, true);
  return caller;
}

/**
 * @param {string} name
 * @param {Caller} caller
 */
function returnCaller(name, caller) {
  if (--caller.calls > 0) return;
  client.keepAlive(caller, false);
  if (callers.size <= CALLERS_KEPT) return;
  callers.delete(name);
  native.close(caller.handle);
}

/**
 * @param {string} option
 * @param {string | undefined} key
 */
function encodeKey(option, key) {
  if (key === undefined) return undefined;
  checkString(option, key);
  return encodeName(key);
}

/** @type {typeof import('../index').call} */
async function call(name, body, options) {
  const { attempts, idempotent, key, order, timeout } = toDictionary(options);
  checkString('the name', name);
  checkInteger('attempts', attempts, 1, 2 ** 32 - 1);
  if (timeout !== undefined && !(typeof timeout === 'number' && timeout > 0 && timeout <= DAY_MS))
    throw new RangeError('timeout must be a number of milliseconds, above 0 and at most a day');
  const request = encode(body);

  client.open();
  const caller = takeCaller(name);
  try {
    /** @type {any[]} */
    const [payload, format, error, status, mayHaveRun] = await new Promise((resolve) => {
      const { context } = client.subscribe(
        (_type, ...fields) => {
          client.unsubscribe(context);
          resolve(fields);
        },
        (id) =>
          native.call(
            caller.handle,
            id,
            request.payload,
            request.format,
            Math.ceil((timeout ?? 0) * NS_PER_MS),
            attempts ?? 0,
            !!idempotent,
            encodeKey('key', key),
            encodeKey('order', order),
          ),
      );
    });
    if (!error) return decode(payload, format);
    // It was made in the event loop, with no trace of who called.
    Error.captureStackTrace(error);
    throw Object.assign(error, { status, mayHaveRun });
  } finally {
    returnCaller(name, caller);
  }
}

module.exports = { call };
