// The manual's examples print what their comments say, and the declarations fit the package.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const { copyFileSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { scenario } = require('./support');

const { INSTALL_FOLDER } = process.env;
const run = (program, ...parameters) => execFileSync(program, parameters, { encoding: 'utf8' });

for (const page of ['README.md', 'docs/node.md']) {
  const text = readFileSync(join(__dirname, '../..', page), 'utf8');
  [...text.matchAll(/^```js\n(.*?)^```/gms)].forEach(([, code], i) =>
    scenario(`example ${i + 1} of ${page} runs`, () => {
      const program = join(INSTALL_FOLDER, `example-${process.pid}.mjs`);
      const expected = [...code.matchAll(/console\.log.*\/\/ (.*\n)/g)].map(([, line]) => line);
      writeFileSync(program, code);
      assert.equal(run(process.execPath, program), expected.join(''));
    }),
  );
}

scenario('the declarations name exactly what is exported', () => {
  const declarations = readFileSync(join(INSTALL_FOLDER, 'node_modules/shmbus/index.d.ts'), 'utf8');
  const names = [...declarations.matchAll(/^export (?:class|const|function) (\w+)/gm)];
  const declared = new Set(names.map(([, name]) => name));
  assert.deepEqual([...declared].sort(), Object.keys(require('shmbus')).sort());
});

scenario('a TypeScript program compiles, with the DOM library and without', () => {
  const program = join(INSTALL_FOLDER, 'consumer.mts');
  const tools = join(__dirname, 'node_modules');
  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'esnext'];
  options.push('--typeRoots', join(tools, '@types'), '--types', 'node');
  copyFileSync(join(__dirname, 'consumer.mts'), program);
  for (const libraries of ['esnext', 'esnext,dom'])
    assert.equal(run(join(tools, '.bin/tsc'), ...options, '--lib', libraries, program), '');
});
