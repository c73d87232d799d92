import { expect, it } from 'vitest';
import { widget, widgetCrd } from '../../test/support/product.ts';
import { bare, release, snapshot, sourceIn, writeOf } from '../../test/support/snapshot.ts';
import { READY, stalled } from '../model/health.ts';
import { conflicts, deniedPermissions, missingKinds } from './blocks.ts';

it('blocks on conflicts, and on no other trouble', () => {
  const objects: any[] = [READY, stalled('JobFailed', 'a'), stalled('Conflict', 'b')].map((health) => ({ health }));
  expect(conflicts(objects)).toMatchObject([{ reason: 'Conflict', message: 'b' }]);
});

it('lists all denied permissions in one block, by resource', () => {
  const apps = { group: 'apps', resource: 'deployments', namespace: 'ns' };
  const denied = [
    { ...apps, verb: 'create', name: 'a' },
    { ...apps, verb: 'patch', name: 'b' },
    { verb: 'list', group: '', resource: 'pods' },
  ];
  const message = expect.stringContaining(
    'create, patch on deployments.apps in ns (a, b); list on pods. Apply the install/',
  );
  expect(deniedPermissions(denied)).toEqual([{ reason: 'MissingRights', message }]);
  expect(deniedPermissions([])).toEqual([]);
});

const certificate = bare('cert-manager.io/v1', 'Certificate', 'a');
const certificates = bare('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'certificates.cert-manager.io', {
  spec: { names: { kind: 'Certificate' } },
});

it.each([
  ['a kind that nothing brings', widget('x', 'a'), [widgetCrd('y')], 'data', ['MissingKind']],
  ['a kind whose CRD a later stage brings', widget('x', 'a'), [widgetCrd('x')], 'edge', []],
  [
    'a kind of an aggregated API',
    widget('x', 'a'),
    [bare('apiregistration.k8s.io/v1', 'APIService', 'v1.x.example.com')],
    'data',
    [],
  ],
  ['a Certificate without cert-manager', certificate, [], 'data', ['MissingCertManager']],
  ['a Certificate after cert-manager', certificate, [certificates], 'data', []],
  ['a Certificate before cert-manager', certificate, [certificates], 'edge', ['MissingCertManager']],
])('finds the blocks for %s', (_, object, objects, stage, reasons) => {
  const payload = release('1', { user: { stage: 'core', objects: [object] }, provider: { stage, objects } });
  const writes = [writeOf(sourceIn(payload, 'a'))];
  expect(
    missingKinds(writes, payload, snapshot({ cluster: { serves: () => false } })).map(({ reason }) => reason),
  ).toEqual(reasons);
  expect(missingKinds(writes, payload, snapshot())).toEqual([]);
});
