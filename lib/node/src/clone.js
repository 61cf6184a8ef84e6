// The SHMBUS_CLONE format: V8's serialization, which carries its own version, or no bytes at all
// for `undefined`. A view of a buffer is a host object: its kind, buffer, offset and length.
'use strict';

const { Buffer } = require('node:buffer');
const { types } = require('node:util');
const { Deserializer, Serializer } = require('node:v8');

// Recordings hold these indexes, so add only at the end.
const VIEW_KINDS = [
  'DataView',
  'Int8Array',
  'Uint8Array',
  'Uint8ClampedArray',
  'Int16Array',
  'Uint16Array',
  'Int32Array',
  'Uint32Array',
  'Float32Array',
  'Float64Array',
  'BigInt64Array',
  'BigUint64Array',
  'Float16Array',
];

/** What V8 writes for an object in which it finds nothing. */
const EMPTY_OBJECT = Buffer.from('o{\0');

/** @param {string} name */
function refusal(name) {
  return new DOMException(`a ${name} cannot be cloned to another process`, 'DataCloneError');
}

/**
 * Node writes many of the platform's classes in JavaScript, and V8 would send each as `{}`.
 * @param {unknown} root
 */
function refusePlatformObjects(root) {
  const values = new Set([root]);
  for (const value of values) {
    if (typeof value !== 'object' || !value || ArrayBuffer.isView(value)) continue;
    const name = Reflect.get(value, Symbol.toStringTag);
    if (types.isMap(value) || types.isSet(value))
      value.forEach((item, key) => values.add(item).add(key));
    else if (
      name &&
      name in globalThis &&
      !types.isArrayBuffer(value) &&
      !types.isBoxedPrimitive(value)
    )
      throw refusal(name);
    for (const field of Object.values(Object.getOwnPropertyDescriptors(value)))
      if (field.enumerable) values.add(field.value);
  }
}

class Writer extends Serializer {
  /** @param {string} message */
  _getDataCloneError(message) {
    return new DOMException(message, 'DataCloneError');
  }

  _getSharedArrayBufferId() {
    throw refusal('SharedArrayBuffer');
  }

  /** @param {any} object */
  _writeHostObject(object) {
    const name = object[Symbol.toStringTag] ?? object.constructor.name;
    const kind = VIEW_KINDS.indexOf(name);
    if (kind < 0) throw refusal(name);
    // A Buffer is often a slice of a pool, whose other bytes are not the receiver's to see.
    const view = Buffer.isBuffer(object) ? new Uint8Array(object) : object;
    this.writeUint32(kind);
    this.writeValue(view.buffer);
    this.writeUint32(view.byteOffset);
    this.writeUint32(view.length ?? view.byteLength);
  }
}

class Reader extends Deserializer {
  _readHostObject() {
    const View = Reflect.get(globalThis, VIEW_KINDS[this.readUint32()]);
    return new View(this.readValue(), this.readUint32(), this.readUint32());
  }
}

/** @param {unknown} value */
function serialize(value) {
  if (value === undefined) return '';
  const writer = new Writer();
  // @ts-expect-error: Node documents this method, and its declarations leave it out.
  writer._setTreatArrayBufferViewsAsHostObjects(true);
  writer.writeHeader();
  writer.writeValue(value);
  const bytes = writer.releaseBuffer();
  if (bytes.includes(EMPTY_OBJECT)) refusePlatformObjects(value);
  return bytes;
}

/**
 * @param {Uint8Array} bytes
 * @returns {unknown}
 */
function deserialize(bytes) {
  if (bytes.length === 0) return undefined;
  const reader = new Reader(bytes);
  reader.readHeader();
  return reader.readValue();
}

module.exports = { serialize, deserialize };
