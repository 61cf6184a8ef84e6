// Web Locks.
'use strict';

const { checkCount, checkFunction, checkSignal } = require('./checks');
const client = require('./client');
const { LockFlag } = require('./constants');
const { hold } = require('./hold');
const native = require('./native');
const { decodeText, encodeName } = require('./text');
const { INTERNAL, checkInternal, defineInterface, toDictionary } = require('./webidl');

/** @import { Grant, LockManagerSnapshot, LockMode, LockOptions } from '../index' */

/** A Lock shows only what the web's does, so its token comes from here. @type {(lock: Lock) => Grant} */
let grantOf;

class Lock {
  #name;
  #mode;
  #grant;

  /** @param {[key: symbol, name: string, mode: LockMode, grant: Grant]} fields */
  constructor(...fields) {
    checkInternal(fields[0]);
    [, this.#name, this.#mode, this.#grant] = fields;
  }

  get name() {
    return this.#name;
  }

  get mode() {
    return this.#mode;
  }

  static {
    grantOf = (lock) => lock.#grant;
  }
}

/** @param {LockOptions | undefined} options */
function readOptions(options) {
  const { ifAvailable, mode: given = 'exclusive', signal, steal } = toDictionary(options);
  const mode = `${given}`;
  if (mode !== 'exclusive' && mode !== 'shared')
    throw new TypeError(`mode must be "exclusive" or "shared", not ${JSON.stringify(mode)}`);
  checkSignal(signal);
  return /** @type {const} */ ({ ifAvailable: !!ifAvailable, mode, signal, steal: !!steal });
}

/**
 * @param {string} name
 * @param {LockOptions} options
 */
function findUnsupported(name, { ifAvailable, mode, signal, steal }) {
  if (name.startsWith('-')) return 'a name that starts with "-" is reserved';
  if (steal && ifAvailable) return 'steal cannot be used with ifAvailable';
  if (steal && mode === 'shared') return 'steal needs the mode "exclusive"';
  if (signal && (steal || ifAvailable)) return 'signal cannot be used with steal or ifAvailable';
  return undefined;
}

class LockManager {
  /** @param {[key: symbol]} fields */
  constructor(...fields) {
    checkInternal(fields[0]);
  }

  /**
   * @param {string} lockName
   * @param {any} second The options, or else the callback.
   * @param {any[]} rest
   */
  request(lockName, second, ...rest) {
    return hold(() => {
      this.#checkReceiver();
      checkCount('request', arguments.length, 2);
      const name = `${lockName}`;
      const options = readOptions(rest.length > 0 ? second : undefined);
      const callback = rest.length > 0 ? rest[0] : second;
      checkFunction('the callback', callback);
      const unsupported = findUnsupported(name, options);
      if (unsupported) throw new DOMException(unsupported, 'NotSupportedError');

      const { ifAvailable, mode, signal, steal } = options;
      const flags =
        (mode === 'shared' ? LockFlag.SHARED : LockFlag.EXCLUSIVE) | (steal ? LockFlag.STEAL : 0);
      return {
        signal,
        request: (context) => native.requestLock(encodeName(name), context, flags, ifAvailable),
        run: (grant) => callback(grant && new Lock(INTERNAL, name, mode, grant)),
      };
    });
  }

  /** @returns {Promise<LockManagerSnapshot>} */
  query() {
    return new Promise((resolve) => {
      this.#checkReceiver();
      client.open();
      /** @type {LockManagerSnapshot} */
      const snapshot = { held: [], pending: [] };
      for (const [name, shared, id, pending] of native.queryLocks())
        snapshot[pending ? 'pending' : 'held'].push({
          clientId: `${id}`,
          mode: shared ? 'shared' : 'exclusive',
          name: decodeText(name),
        });
      // The callbacks of the grants that it shows come first.
      client.takeEvents();
      setImmediate(resolve, snapshot);
    });
  }

  /** Calling it on any other object is a TypeError. */
  #checkReceiver() {}
}

defineInterface(Lock);
defineInterface(LockManager);

module.exports = { Lock, LockManager, locks: new LockManager(INTERNAL), grantOf };
