import { expect, it } from 'vitest';
import { accountOf } from './bundle.ts';
import { csvView } from './csv.ts';

const deploymentOf = (entry: any) =>
  csvView({ spec: { install: { spec: { deployments: [entry] } } } }).spec.install.spec.deployments[0];

it.each([
  [{ serviceAccountName: 'a', serviceAccount: 'b' }, 'a'],
  [{ serviceAccountName: '', serviceAccount: 'b' }, 'b'],
  [null, 'default'],
])('a Deployment with the Pod spec %j runs as %s, and keeps fields that the view does not know', (pod, account) => {
  const spec = { future: true, template: { spec: pod } };
  const viewed = deploymentOf({ spec })?.spec;
  expect([accountOf(viewed), viewed?.json]).toEqual([account, spec]);
});

it.each([[{}], [{ spec: null }], [{ spec: 'text' }]])('the entry %j has no spec, rather than an empty one', (entry) => {
  expect(deploymentOf(entry)).toEqual({ name: undefined, label: undefined, spec: undefined });
});
