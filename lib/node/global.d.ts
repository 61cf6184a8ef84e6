// The globals are a browser's, so TypeScript's own declarations describe them.
/// <reference lib="dom" />
export {};
