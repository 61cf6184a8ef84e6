// Messages, requests and replies. Text and bytes travel as they are, so that any language reads them.
'use strict';

const { Buffer, isUtf8 } = require('node:buffer');
const { isUint8Array } = require('node:util').types;
const { deserialize, serialize } = require('./clone');
const { Format } = require('./constants');

/**
 * @param {unknown} value
 * @returns {{ payload: import('./native').Input, format: number }}
 */
function encode(value) {
  if (typeof value === 'string' && value.isWellFormed())
    return { payload: value, format: Format.PLAIN };
  if (isUint8Array(value)) return { payload: value, format: Format.BINARY };
  return { payload: serialize(value), format: Format.CLONE };
}

/**
 * The result may keep the payload's memory.
 * @param {import('./native').Output} payload
 * @param {number} format
 * @returns {any}
 */
function decode(payload, format) {
  if (format === Format.CLONE)
    return deserialize(new Uint8Array(typeof payload === 'string' ? [] : payload));
  if (typeof payload === 'string') return payload;
  if (format === Format.PLAIN && isUtf8(payload)) return Buffer.from(payload).toString();
  return new Uint8Array(payload);
}

module.exports = { encode, decode };
