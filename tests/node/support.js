// Each scenario runs in a process of its own, on a bus of its own, and must end by itself.
'use strict';

const assert = require('node:assert/strict');
const { execFile, execFileSync, spawn } = require('node:child_process');
const { on, once } = require('node:events');
const { mkdtempSync, rmSync } = require('node:fs');
const { join } = require('node:path');
const { createInterface } = require('node:readline');
const { promisify } = require('node:util');

const TIME_LIMIT_MS = 60_000;
const children = new Set();

async function runIsolated(name) {
  const folder = mkdtempSync(join(process.env.SHMBUS_TEST_DIR, 'node-'));
  const env = { ...process.env, SHMBUS_DIR: folder, SHMBUS: 'bus', SCENARIO: name };
  try {
    const { stdout, stderr } = await promisify(execFile)(process.execPath, [process.argv[1]], {
      env,
      timeout: TIME_LIMIT_MS,
    });
    assert.deepEqual({ stdout, stderr }, { stdout: 'finished\n', stderr: '' });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function scenario(name, body) {
  if (!process.env.SCENARIO) return require('node:test')(name, () => runIsolated(name));
  if (process.env.SCENARIO !== name) return;
  const killChildren = () => children.forEach((child) => child.kill('SIGKILL'));
  process.on('exit', killChildren).on('SIGTERM', () => process.exit(1));
  setImmediate(async () => {
    await body();
    killChildren();
    console.log('finished');
  });
}

/** A function that gives the next value of an async iterable. */
function puller(iterable, pick = (value) => value) {
  const iterator = iterable[Symbol.asyncIterator]();
  return async () => pick((await iterator.next()).value);
}

function start(program, parameters, stdio) {
  const child = spawn(program, parameters, { stdio, serialization: 'advanced' });
  children.add(child);
  child.ended = once(child, 'exit').then(([code, signal]) => signal ?? code);
  return child;
}

/**
 * Run `body(shmbus, link, ...values)` in another process; it sees no variable of this file.
 * Both sides have tell() and hear(). The link keeps the peer alive only while it waits to hear.
 */
function peer(body, ...values) {
  const source = `(${body})(require('shmbus'), {
    tell: (value) => new Promise((resolve) => process.send([value], resolve)),
    hear: async () => (await require('node:events').once(process, 'message'))[0][0],
  }, ...${JSON.stringify(values)})`;
  const child = start(process.execPath, ['-e', source], ['ignore', 'inherit', 'inherit', 'ipc']);
  child.hear = puller(on(child, 'message'), ([[value]]) => value);
  child.tell = (value) => child.send([value]);
  return child;
}

/** Start a program, and read its output and its errors line by line. */
function startWithLines(program, ...parameters) {
  const child = start(program, parameters, 'pipe');
  child.line = puller(createInterface(child.stdout));
  child.errorLine = puller(createInterface(child.stderr));
  return child;
}

const startBusctl = (...parameters) => startWithLines(process.env.BUSCTL, ...parameters);
const busctl = (parameters, input) =>
  execFileSync(process.env.BUSCTL, parameters, { input, stdio: 'pipe' });

/** A function that gives the next event's `data`. */
const inbox = (target, type = 'message') => puller(on(target, type), ([event]) => event.data);

/** Ask for a lock, and keep it until `release()`. */
function take(name, options = {}) {
  const [granted, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const done = require('shmbus').locks.request(name, options, (lock) => {
    granted.resolve(lock);
    return released.promise;
  });
  return { granted: granted.promise, done, release: () => (released.resolve(), done) };
}

module.exports = { scenario, peer, startWithLines, startBusctl, busctl, inbox, take };
