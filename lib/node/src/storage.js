// localStorage: its methods, and the property syntax that maps to them.
'use strict';

const { checkCount } = require('./checks');
const { noteWrite, currentKeys } = require('./key-index');
const store = require('./store');
const { INTERNAL, checkInternal, defineInterface } = require('./webidl');

/** @param {unknown} receiver */
function checkReceiver(receiver) {
  if (receiver !== localStorage) throw new TypeError('Illegal invocation');
}

/**
 * @param {string} key
 * @param {string} [value] Without it, delete.
 */
function write(key, value) {
  store.write(key, value);
  noteWrite(key, value !== undefined);
  return true;
}

class Storage {
  /** @param {[key: symbol]} fields */
  constructor(...fields) {
    checkInternal(fields[0]);
  }

  get length() {
    checkReceiver(this);
    return store.summarize().count;
  }

  /** @param {number} index */
  key(index) {
    checkReceiver(this);
    checkCount('key', arguments.length, 1);
    const place = index >>> 0;
    return currentKeys()[place] ?? null;
  }

  /** @param {string} key */
  getItem(key) {
    checkReceiver(this);
    checkCount('getItem', arguments.length, 1);
    return store.get(`${key}`);
  }

  /**
   * @param {string} key
   * @param {string} value
   */
  setItem(key, value) {
    checkReceiver(this);
    checkCount('setItem', arguments.length, 2);
    write(`${key}`, `${value}`);
  }

  /** @param {string} key */
  removeItem(key) {
    checkReceiver(this);
    checkCount('removeItem', arguments.length, 1);
    write(`${key}`);
  }

  clear() {
    checkReceiver(this);
    store.write();
  }
}

defineInterface(Storage);

/**
 * The item that shows as a property: none for a symbol, or for a name that the prototype has.
 * @param {Storage} target
 * @param {string | symbol} key
 */
function visibleItem(target, key) {
  return typeof key === 'string' && !(key in target) ? store.get(key) : null;
}

/** @type {Storage} */
const localStorage = new Proxy(new Storage(INTERNAL), {
  get: (target, key, receiver) => visibleItem(target, key) ?? Reflect.get(target, key, receiver),
  has: (target, key) => key in target || visibleItem(target, key) !== null,
  set: (target, key, value, receiver) =>
    typeof key === 'string' && receiver === localStorage
      ? write(key, `${value}`)
      : Reflect.set(target, key, value, receiver),
  deleteProperty: (target, key) =>
    visibleItem(target, key) === null ? Reflect.deleteProperty(target, key) : write(String(key)),
  defineProperty(target, key, descriptor) {
    if (typeof key === 'symbol') return Reflect.defineProperty(target, key, descriptor);
    const isData = 'value' in descriptor || 'writable' in descriptor;
    // A proxy may not claim a fixed property that its target lacks, so refuse before writing.
    return isData && descriptor.configurable !== false && write(key, `${descriptor.value}`);
  },
  getOwnPropertyDescriptor(target, key) {
    const value = visibleItem(target, key);
    if (value === null) return Reflect.getOwnPropertyDescriptor(target, key);
    return { value, writable: true, enumerable: true, configurable: true };
  },
  ownKeys: (target) => [
    ...currentKeys().filter((key) => !(key in target)),
    ...Reflect.ownKeys(target),
  ],
  preventExtensions: () => false,
});

module.exports = { Storage, localStorage };
