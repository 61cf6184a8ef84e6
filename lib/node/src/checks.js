// Checks of arguments. Each throws an error that names the one at fault.
'use strict';

/**
 * @param {string} operation
 * @param {number} given
 * @param {number} needed
 */
function checkCount(operation, given, needed) {
  if (given < needed)
    throw new TypeError(`${operation} needs ${needed} argument${needed > 1 ? 's' : ''}`);
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function checkFunction(name, value) {
  if (typeof value !== 'function') throw new TypeError(`${name} must be a function`);
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function checkString(name, value) {
  if (typeof value !== 'string') throw new TypeError(`${name} must be a string`);
}

/**
 * @param {string} name
 * @param {number | undefined} value Undefined passes.
 * @param {number} least
 * @param {number} most
 */
function checkInteger(name, value, least, most) {
  if (value !== undefined && !(Number.isInteger(value) && value >= least && value <= most))
    throw new RangeError(`${name} must be an integer from ${least} to ${most}`);
}

/** @param {unknown} signal Undefined passes. */
function checkSignal(signal) {
  if (signal !== undefined && !(signal instanceof AbortSignal))
    throw new TypeError('signal must be an AbortSignal');
}

module.exports = { checkCount, checkFunction, checkString, checkInteger, checkSignal };
