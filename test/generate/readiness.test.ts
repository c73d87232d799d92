import { join } from 'node:path';
import { expect, it } from 'vitest';
import { describeProblem, ProblemError } from '../../core/problems.ts';
import { generate } from '../../generator/generate.ts';
import { scratch } from '../support/cli.ts';
import { crd, object, yaml } from '../support/manifests.ts';

const HEAD = 'name: shop\noperators: [{name: a, source: {path: a.yaml}}]\nreadiness:\n';
const rule = (rest = 'current: status.up', apiVersion = 'example.com/v1', kind = 'Widget') =>
  `  - apiVersion: ${apiVersion}\n    kind: ${kind}\n    ${rest}\n`;

/** The first rule begins in line 4. */
async function problemsWith(rules: string) {
  const objects = yaml(crd('Widget'), object('example.com/v1', 'Widget', 'main'));
  const config = join(scratch({ 'bindata.yaml': HEAD + rules, 'a.yaml': objects }), 'bindata.yaml');
  return generate({ config, cacheDir: scratch() }).then(
    ({ warnings }) => warnings.map((problem) => `warning ${describeProblem(problem)}`),
    (error) =>
      error instanceof ProblemError
        ? error.problems.map((one) => `error ${describeProblem(one)}`)
        : Promise.reject(error),
  );
}

it.each([
  ['an assignment', rule('current: status.phase = "Up"'), /^error .*yaml:6:.*current cannot be run.*\n.*in CEL/],
  ['an empty expression', rule('current: ""'), /^error .*yaml:6:.*current cannot be run.*\n.*in CEL/],
  ['an unknown function', rule('current: status.up\n    failed: status.bad()'), /^error .*yaml:7:.*function bad\n/],
  ['no current', rule('failed: status.down'), /^error .*yaml:4:.*current/],
  ['a misspelt key', rule('current: status.up\n    inprogress: status.busy'), /^error .*yaml:7:.*\n.*"inProgress"/],
  ['a built-in kind', rule(undefined, 'apps/v1', 'Deployment'), /^error .*yaml:4:.*own rule for Deployment\n.*Remove/],
  ['a group alone', rule(undefined, 'example.com'), /^error .*yaml:4:.*no version\n.*as example.com\/v1/],
  ['a second rule', rule() + rule(undefined, 'example.com/v2'), /^error .*yaml:7:.*a rule already.*\n.*Keep one/],
  ['a misspelt kind', rule(undefined, undefined, 'Widgets'), /^warning .*yaml:4:.*not used.*\n.*"Widget.example.com"/],
])('names the place and a remedy for %s', async (_, rules, expected) => {
  expect(await problemsWith(rules)).toEqual([expect.stringMatching(expected)]);
});

it('takes what the remedy shows, and an expression over several lines', async () => {
  const rules = rule(
    'current: status.phase == "Running"\n    failed: |\n      has(status.error) &&\n      status.error != ""',
  );
  expect(await problemsWith(rules)).toEqual([]);
});
