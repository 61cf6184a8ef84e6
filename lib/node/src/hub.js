// All of this context's channels of one name share a hub, which has the one handle. The library
// never echoes to a handle, so the hub passes a post to its sender's siblings itself.
'use strict';

const client = require('./client');
const native = require('./native');
const { encodeName } = require('./text');

const RETRY_MAX_MS = 32;

/**
 * Each of these runs as a task of its own.
 * @typedef {object} Member
 * @property {(payload: native.Output, format: number) => void} onMessage
 * @property {(lost: number) => void} onGap
 */

/** @type {Map<string, Hub>} */
const hubs = new Map();
let isExiting = false;

process.on('exit', () => {
  isExiting = true;
  for (const hub of hubs.values()) hub.drain();
});

class Hub {
  #name;
  #context;
  #handle;
  /** Oldest first. @type {Set<Member>} */
  #members = new Set();
  /** While the outbox has posts: who waits for it to empty. @type {(() => void)[] | undefined} */
  #flushWaiters;
  #hasWarned = false;

  /** @param {string} name */
  constructor(name) {
    const { context, handle } = client.subscribe(
      (_type, payload, format) => this.#fanOut(payload, format),
      (id) => native.openChannel(encodeName(name), id),
    );
    this.#name = name;
    this.#context = context;
    this.#handle = handle;
  }

  /**
   * @param {string} name
   * @param {Member} member Gets nothing that was posted before now.
   */
  static join(name, member) {
    const hub = hubs.get(name) ?? new Hub(name);
    hubs.set(name, hub);
    hub.#actAt(native.sequence(hub.#handle, false), () => hub.#members.add(member));
    return hub;
  }

  /** @param {Member} member */
  leave(member) {
    this.#members.delete(member);
    this.#closeIfUnused();
  }

  /**
   * @param {Member} sender
   * @param {native.Input} payload
   * @param {number} format
   */
  post(sender, payload, format) {
    const queued = native.post(this.#handle, payload, format);
    if (this.#members.size > 1) {
      const copy = typeof payload === 'string' ? payload : new Uint8Array(payload).buffer;
      this.#actAt(native.sequence(this.#handle, queued === 0), () =>
        this.#fanOut(copy, format, sender),
      );
    }
    if (queued === 0) return;
    if (isExiting) {
      this.drain();
    } else if (!this.#flushWaiters) {
      this.#flushWaiters = [];
      this.#retryLater(queued, 1);
    }
  }

  /** @returns {Promise<void>} */
  flushed() {
    return new Promise((resolve) => this.#flushWaiters?.push(resolve) ?? resolve());
  }

  drain() {
    native.drain(this.#handle);
  }

  /**
   * Act at a point in the channel's order: after all earlier messages, and before all later ones.
   * @param {bigint} sequence
   * @param {() => void} act
   */
  #actAt(sequence, act) {
    let next;
    while ((next = native.receive(this.#handle)) && next[0] < sequence)
      this.#fanOut(next[1], next[2]);
    act();
    if (next) this.#fanOut(next[1], next[2]);
  }

  /**
   * @param {native.Output | number} payload For a gap, how many were lost.
   * @param {number} format
   * @param {Member} [sender]
   */
  #fanOut(payload, format, sender) {
    let isTaken = false;
    for (const member of this.#members) {
      if (member === sender) continue;
      if (typeof payload === 'number') setImmediate(member.onGap, payload);
      else setImmediate(member.onMessage, isTaken ? payload.slice(0) : payload, format);
      isTaken = true;
    }
  }

  /**
   * The library has no event for room in a channel, so this tries less often while there is none.
   * @param {number} queued
   * @param {number} delay
   */
  #retryLater(queued, delay) {
    setTimeout(() => {
      const left = this.#flush() ?? queued;
      if (left > 0)
        return this.#retryLater(left, left === queued ? Math.min(2 * delay, RETRY_MAX_MS) : 1);
      this.#flushWaiters?.forEach((resolve) => resolve());
      this.#flushWaiters = undefined;
      this.#closeIfUnused();
    }, delay);
  }

  #flush() {
    try {
      return native.flush(this.#handle);
    } catch (error) {
      // Such as a bus that is out of space. The posts stay queued, and there is no caller to tell.
      if (!this.#hasWarned) process.emitWarning(/** @type {Error} */ (error));
      this.#hasWarned = true;
      return undefined;
    }
  }

  #closeIfUnused() {
    if (this.#members.size > 0 || this.#flushWaiters) return;
    hubs.delete(this.#name);
    client.unsubscribe(this.#context);
    native.close(this.#handle);
  }
}

module.exports = { Hub };
