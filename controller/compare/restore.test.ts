import { expect, it } from 'vitest';
import { configMap, deployment, secret, widgetCrd } from '../../test/support/product.ts';
import { bare, EXEMPT, installation, live, release, snapshot, type Given } from '../../test/support/snapshot.ts';
import { hasRunHere, isRestoredAsShipped, stillToCome } from './restore.ts';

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
const installed = release('1', [settings, secret('login', ''), claim, deployment('api'), widgetCrd('x')]);

it.each<[string, Given, string[]]>([
  ['nothing that can be made again', { gone: ['api', 'widgets.x.example.com'] }, []],
  [
    'what may hold data',
    { gone: ['settings', 'login', 'data'] },
    ['ConfigMap ns/settings', 'Secret ns/login', 'PersistentVolumeClaim ns/data'],
  ],
  ['a workload in Manual mode', { gone: ['api'], spec: { secretRollout: 'Manual' } }, ['Deployment ns/api']],
  ['nothing that was only kept', { gone: ['data'], records: { data: { released: true } } }, []],
  ['a revision that objects are at', { revisions: new Map() }, ['the stored copy of version 1']],
])('waits for %s', (_, given, expected) => {
  const seen = snapshot({ installed, ...given });
  expect(stillToCome(seen, seen.cluster)).toEqual(expected);
});

it.each([
  ['as it was shipped', settings, {}, true],
  ['with a changed value', configMap('settings', { a: '2' }), {}, false],
  ['with one more value', configMap('settings', { a: '1', b: '2' }), {}, false],
  ['exempt', settings, EXEMPT, false],
  ["someone else's", settings, { labels: {} }, false],
])('tells a restored ConfigMap that is %s', (_, object, metadata, expected) => {
  const seen = snapshot({ installed });
  const restored = live(object, { uid: 'new', managedFields: [], ...metadata });
  expect(isRestoredAsShipped(seen.inventory.objects[0]!, restored, seen)).toBe(expected);
});
