import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { run, scratch } from '../test/support/cli.ts';
import { ROOT } from './program.ts';

const CONFIGURATION = ['.oxlintrc.json', '.oxlintrc.layers.json', 'scripts/lint-plugin.js', 'package.json'];
const IMPORTS = 'eslint(no-restricted-imports)';

const imports = (from: string) => `import { thing } from '${from}';\nexport const used = thing;\n`;
const importsType = (from: string) => `import type { Thing } from '${from}';\nexport type Used = Thing;\n`;
const evaluates = (expression: string) => `export const value = ${expression};\n`;

/** A function has a complexity of one, and one more for each branch. */
function withComplexity(complexity: number) {
  const branches = Array.from({ length: complexity - 1 }, (_, n) => `  if (n === ${n}) return ${n + 1};\n`);
  return `export function next(n: number): number {\n${branches.join('')}  return 0;\n}\n`;
}

const CASES: [folder: string, source: string, refusedBy?: string][] = [
  ['core', imports('../io/retry.ts'), IMPORTS],
  ['core/json', imports('../kube/object.ts'), IMPORTS],
  ['core/kube', imports('../json/json.ts')],
  ['io', imports('../config/config.ts'), IMPORTS],
  ['report', imports('../generator/generate.ts'), IMPORTS],
  ['generator/fetch', imports('../../controller/engine.ts'), IMPORTS],
  ['generator/fetch', imports('../../oci/pull.ts')],
  ['generator/transform', imports('../assemble/assemble.ts'), IMPORTS],
  ['controller/apply', imports('../plan/plan.ts'), IMPORTS],
  ['controller/plan', imports('../kube/client.ts'), IMPORTS],
  ['controller/plan', importsType('../kube/client.ts')],
  ['controller/plan', imports('../engine.ts'), IMPORTS],
  ['controller/plan', imports('../compare/readiness.ts')],
  ['cli', imports('../controller/engine.ts')],

  ['controller/plan', imports('node:fs'), IMPORTS],
  ['generator/transform', imports('node:fs/promises'), IMPORTS],
  ['core/kube', imports('fs'), 'unicorn(prefer-node-protocol)'],
  ['core/kube', evaluates("await import('node:fs')"), IMPORTS],
  ['core', imports('node:crypto')],
  ['io', imports('node:fs')],

  ['controller/plan', evaluates('Date.now()'), 'eslint(no-restricted-properties)'],
  ['controller/status', evaluates('new Date()'), 'bindata(no-clock)'],
  ['core', evaluates('Date()'), 'bindata(no-clock)'],
  ['core/kube', evaluates('performance.now()'), 'eslint(no-restricted-globals)'],
  ['controller/status', evaluates('new Date(0)')],
  ['controller/daemon', evaluates('[Date.now(), new Date()]')],

  ['io', withComplexity(13), 'eslint(complexity)'],
  ['io', withComplexity(12)],
];

const cases = CASES.map(([folder, source, rule], n) => ({ file: `${folder}/case-${n}.ts`, source, rule }));
let diagnostics: { filename: string; code: string; severity: string }[];

beforeAll(async () => {
  const cwd = scratch({
    ...Object.fromEntries(CONFIGURATION.map((file) => [file, readFileSync(join(ROOT, file))])),
    ...Object.fromEntries(cases.map(({ file, source }) => [file, source])),
  });
  const { code, stdout, stderr } = await run(join(ROOT, 'node_modules/.bin/oxlint'), ['--format=json'], { cwd });
  if (code !== 1) throw new Error(`The linter ended with ${code}.\n${stdout}${stderr}`);
  ({ diagnostics } = JSON.parse(stdout));
});

it.each(cases)('in $file, the linter answers $source with $rule', ({ file, rule }) => {
  const found = diagnostics.filter(({ filename }) => filename === file);
  expect(found.map(({ severity, code }) => `${severity} ${code}`)).toEqual(rule ? [`error ${rule}`] : []);
});
