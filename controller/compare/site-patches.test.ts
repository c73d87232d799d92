import { expect, it } from 'vitest';
import { deployment, role } from '../../test/support/product.ts';
import { release } from '../../test/support/snapshot.ts';
import { unmatchedSettings, withSitePatches } from './site-patches.ts';

const patched = (object: any, patch: unknown, target?: object) =>
  withSitePatches(object, { operators: { db: { patches: [{ target, patch }] } } }, 'db');

it('reaches only what runs Pods, and only its target', () => {
  const patch = { metadata: { annotations: { seen: 'yes' } } };
  expect(patched(deployment('db'), patch).object.metadata).toMatchObject(patch.metadata);
  expect(patched(deployment('db'), patch, { name: 'other' }).object).toEqual(deployment('db'));
  expect(patched(role('db'), patch, { kind: 'Role' }).object).toEqual(role('db'));
});

it.each([[{ metadata: { name: 'other' } }], [[{ op: 'replace', path: '/kind', value: 'ClusterRole' }]], ['text']])(
  'leaves the object as it is for %j',
  (patch) => {
    expect(patched(deployment('db'), patch)).toEqual({
      object: deployment('db'),
      fault: expect.stringContaining('patches[0]'),
    });
  },
);

it('reports each name that matches nothing', () => {
  const workloads = { db: { containers: { manager: {}, manger: {} } }, gone: {} };
  const spec = { operators: { db: { workloads, patches: [{ patch: {} }, { target: { kind: 'Job' }, patch: {} }] } } };
  const notices = unmatchedSettings(spec, [release('1', [deployment('db')])]);
  expect(notices.map(({ message }) => message.split(' ')[0])).toEqual([
    'spec.operators.db.workloads.db.containers.manger',
    'spec.operators.db.workloads.gone',
    'spec.operators.db.patches[1]',
  ]);
});
