// The store's keys by number, kept so that a loop over key(i) lists the store once, even if it
// writes. Their order changes only when one is added or removed.
'use strict';

const store = require('./store');

/** @type {string[]} */
const keys = [];
/** @type {Map<string, number>} */
const places = new Map();
/** The store's version that `keys` is true of. @type {bigint | undefined} */
let knownVersion;

/** @param {string} key */
function add(key) {
  if (!places.has(key)) places.set(key, keys.push(key) - 1);
}

/** @param {string} key */
function remove(key) {
  const place = places.get(key);
  if (place === undefined) return;
  const last = keys[keys.length - 1];
  keys[place] = last;
  places.set(last, place).delete(key);
  keys.pop();
}

/** @returns {readonly string[]} */
function currentKeys() {
  // The version is read first: if a write comes between the two, the next call lists again.
  const { version } = store.summarize();
  if (version === knownVersion) return keys;
  const listed = new Set(store.listKeys());
  keys.filter((key) => !listed.has(key)).forEach(remove);
  listed.forEach(add);
  knownVersion = version;
  return keys;
}

/**
 * Follow this context's own write, if it is the only change since.
 * @param {string} key
 * @param {boolean} isPresent
 */
function noteWrite(key, isPresent) {
  if (knownVersion === undefined) return;
  const { count, version } = store.summarize();
  if (version === knownVersion) return;
  (isPresent ? add : remove)(key);
  // If the write did nothing and the one change is another's, the count tells whether keys changed.
  knownVersion = version === knownVersion + 1n && count === keys.length ? version : undefined;
}

module.exports = { currentKeys, noteWrite };
