// Any JavaScript string as bytes, and back. It is UTF-8 wherever UTF-8 can say it. A lone surrogate
// takes the three bytes that its number would have, and a NUL in a name, a C string, is C0 80.
'use strict';

const { Buffer, isUtf8 } = require('node:buffer');

const LONE_SURROGATE = /(\p{Surrogate})/u;
const LONE_SURROGATE_OR_NUL = /([\p{Surrogate}\0])/u;
const ESCAPE = /(\xED[\xA0-\xBF][\x80-\xBF]|\xC0\x80)/;

/** @param {number} unit */
function escapeUnit(unit) {
  return Buffer.from(
    unit ? [0xed, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f)] : [0xc0, 0x80],
  );
}

/** @param {Buffer} bytes */
function unescapeUnit([first, second, third]) {
  return String.fromCharCode(first === 0xed ? 0xd000 | ((second & 0x3f) << 6) | (third & 0x3f) : 0);
}

/**
 * @param {string} text
 * @param {RegExp} special
 */
function escape(text, special) {
  const parts = text.split(special);
  return Buffer.concat(
    parts.map((part, i) => (i % 2 ? escapeUnit(part.charCodeAt(0)) : Buffer.from(part))),
  );
}

/** @param {string} name */
function encodeName(name) {
  return name.isWellFormed() && !name.includes('\0') ? name : escape(name, LONE_SURROGATE_OR_NUL);
}

/** @param {string} text */
function encodeText(text) {
  return text.isWellFormed() ? text : escape(text, LONE_SURROGATE);
}

/**
 * Undoes either. Other bytes that are not UTF-8 become U+FFFD.
 * @param {import('./native').Output} output
 */
function decodeText(output) {
  if (typeof output === 'string') return output;
  const bytes = Buffer.from(output);
  if (isUtf8(bytes)) return bytes.toString();
  const parts = bytes.toString('latin1').split(ESCAPE);
  return parts
    .map((part) => Buffer.from(part, 'latin1'))
    .map((part, i) => (i % 2 ? unescapeUnit(part) : part.toString()))
    .join('');
}

module.exports = { encodeName, encodeText, decodeText };
