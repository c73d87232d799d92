import { expect, it } from 'vitest';
import { configMap, deployment, secret, widgetCrd } from '../../test/support/product.ts';
import { bare, installation, release, snapshot, type Given } from '../../test/support/snapshot.ts';
import { hasRunHere, stillToCome } from './restore.ts';

it.each([
  [undefined, {}, true],
  ['unmarked', {}, false],
  ['unmarked', { deployedVersion: '1' }, true],
  ['restored', { deployedVersion: '1' }, false],
] as const)('of an Installation that is %s with the status %j, has run here: %s', (origin, status, expected) => {
  expect(hasRunHere(installation({ origin, status }))).toBe(expected);
});

const settings = configMap('settings', { a: '1' });
const claim = bare('v1', 'PersistentVolumeClaim', 'data');
const others = [
  bare('v1', 'ServiceAccount', 'account'),
  bare('batch/v1', 'Job', 'job'),
  bare('cert-manager.io/v1', 'Certificate', 'ca'),
];
const installed = release('1', [settings, secret('login', ''), claim, deployment('api'), widgetCrd('x'), ...others]);

it.each<[string, Given, string[]]>([
  ['nothing that can be made again', { gone: ['api', 'widgets.x.example.com', 'account', 'job'] }, []],
  [
    'what may hold data',
    { gone: ['settings', 'login', 'data'] },
    ['ConfigMap ns/settings', 'Secret ns/login', 'PersistentVolumeClaim ns/data'],
  ],
  ['a workload in Manual mode', { gone: ['api'], spec: { secretRollout: 'Manual' } }, ['Deployment ns/api']],
  ['what was kept', { gone: ['api'], records: { api: { released: true } } }, ['Deployment ns/api']],
  [
    'what a hook has left, but for its Job',
    { gone: ['account', 'job'], records: { account: { hook: true }, job: { hook: true } } },
    ['ServiceAccount ns/account'],
  ],
  ['a Certificate', { gone: ['ca'] }, ['Certificate ns/ca']],
  ['what it may not read yet', { gone: ['login'], cluster: { unreadable: () => 'forbidden' } }, ['Secret ns/login']],
  ['a revision that objects are at', { revisions: new Map() }, ['the stored copy of version 1']],
])('waits for %s', (_, given, expected) => {
  const seen = snapshot({ installed, ...given });
  expect(stillToCome(seen, seen.cluster)).toEqual(expected);
});
