// The values of the C headers, which are part of the library's ABI.
'use strict';

const EventType = Object.freeze({
  GRANTED: 4,
  STOLEN: 6,
  LEADER_CHANGED: 7,
  STORE_CHANGED: 13,
  SERVER_OPEN: 15,
  REQUEST: 16,
  CALLER_GONE: 17,
  SERVER_CLOSE: 18,
  SERVER_DONE: 19,
});

const Format = Object.freeze({ PLAIN: 0, BINARY: 1, CLONE: 2 });

const LockFlag = Object.freeze({ EXCLUSIVE: 1, SHARED: 2, STEAL: 4 });

/** @type {readonly import('../index').Previous[]} */
const PREVIOUS_NAMES = ['none', 'released', 'died', 'stolen'];

const NS_PER_MS = 1e6;

module.exports = { EventType, Format, LockFlag, PREVIOUS_NAMES, NS_PER_MS };
