// What makes a class behave as an interface of the web platform.
'use strict';

/** Passed to a constructor that programs may not call. */
const INTERNAL = Symbol('internal');

/** @param {unknown} key */
function checkInternal(key) {
  if (key !== INTERNAL) throw new TypeError('Illegal constructor');
}

/** @param {{ name: string, prototype: object }} type */
function defineInterface({ name, prototype }) {
  for (const member of Object.getOwnPropertyNames(prototype))
    if (member !== 'constructor') Object.defineProperty(prototype, member, { enumerable: true });
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
}

/**
 * @template {object} T
 * @param {T | null | undefined} value
 * @returns {Partial<T>}
 */
function toDictionary(value) {
  if (value === undefined || value === null) return {};
  if (Object(value) !== value) throw new TypeError('the options must be an object');
  return value;
}

/** The state behind an attribute such as `onmessage`. */
class EventHandler {
  /** @type {any} */
  value = null;
  #target;
  #type;

  /**
   * @param {EventTarget} target
   * @param {string} type
   */
  constructor(target, type) {
    this.#target = target;
    this.#type = type;
  }

  /** Replacing the function keeps its place among the listeners. @param {unknown} value */
  set(value) {
    this.value = Object(value) === value ? value : null;
    if (this.value) this.#target.addEventListener(this.#type, this);
    else this.#target.removeEventListener(this.#type, this);
  }

  /** @param {Event} event */
  handleEvent(event) {
    if (typeof this.value === 'function' && this.value.call(this.#target, event) === false)
      event.preventDefault();
  }
}

module.exports = { INTERNAL, checkInternal, defineInterface, toDictionary, EventHandler };
