'use strict';

const { BroadcastChannel } = require('./src/broadcast-channel');
const { call } = require('./src/calls');
const { configure } = require('./src/client');
const { elect, getLeader, watchLeader } = require('./src/elections');
const { Lock, LockManager, grantOf, locks } = require('./src/locks');
const { TryAgain, serve } = require('./src/server');
const { Storage, localStorage } = require('./src/storage');
const { StorageEvent } = require('./src/storage-event');
const { windowEvents } = require('./src/window-events');

const addEventListener = windowEvents.addEventListener.bind(windowEvents);
const removeEventListener = windowEvents.removeEventListener.bind(windowEvents);

// Plain names only, so that `import { locks } from 'shmbus'` finds them.
module.exports = {
  BroadcastChannel,
  Lock,
  LockManager,
  Storage,
  StorageEvent,
  TryAgain,
  addEventListener,
  call,
  configure,
  elect,
  getLeader,
  grantOf,
  localStorage,
  locks,
  removeEventListener,
  serve,
  watchLeader,
};
