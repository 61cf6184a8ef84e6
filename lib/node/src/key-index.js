// The store's keys in order, kept so that a loop over key(i) lists the store once, even if it writes.
'use strict';

const store = require('./store');

/** @type {{ keys: string[], version: bigint } | undefined} */
let index;

/** @returns {readonly string[]} */
function sortedKeys() {
  // The version is read first: if a write comes between the two, the next call lists again.
  const { version } = store.summarize();
  if (index?.version !== version) index = { keys: store.listKeys().sort(), version };
  return index.keys;
}

/**
 * @param {string[]} keys
 * @param {string} key
 */
function findPlace(keys, key) {
  let low = 0;
  for (let high = keys.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (keys[middle] < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Follow this context's own write, if it is the only change since.
 * @param {string} key
 * @param {boolean} isPresent
 */
function noteWrite(key, isPresent) {
  if (!index) return;
  const { keys } = index;
  const { count, version } = store.summarize();
  if (version === index.version) return;
  const place = findPlace(keys, key);
  if (isPresent && keys[place] !== key) keys.splice(place, 0, key);
  if (!isPresent && keys[place] === key) keys.splice(place, 1);
  // If the write did nothing and the one change is another's, the count tells whether keys changed.
  index = version === index.version + 1n && count === keys.length ? { keys, version } : undefined;
}

module.exports = { sortedKeys, noteWrite };
