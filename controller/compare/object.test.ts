import { expect, it } from 'vitest';
import { configMap, deployment, widgetCrd } from '../../test/support/product.ts';
import {
  bare,
  EXEMPT,
  FOREIGN,
  live,
  managed,
  OURS,
  planning,
  release,
  sourceIn,
  TERMINATING,
  type Planned,
} from '../../test/support/snapshot.ts';
import { compareObject } from './object.ts';

const map = configMap('a');
const [v1, v2] = [release('1', [map]), release('2', [configMap('a', { b: 'c' })])];

function compared(given: Planned) {
  const { target, baseline } = planning(given);
  return compareObject(sourceIn(target), baseline);
}

const changed = (metadata: object) => ({ installed: v1, live: [live(map, metadata)] });
const theirs = { payload: v1, live: [live(map, FOREIGN)] };

it.each<[Planned, string, string]>([
  [{ payload: v1 }, 'create', 'version 1 has it'],
  [{ installed: v1, records: { a: { uid: undefined, applied: undefined } } }, 'create', 'version 1 has it'],
  [{ payload: v1, cluster: { serves: () => false }, waitMode: 'forecast' }, 'create', 'version 1 has it'],
  [{ installed: v1, payload: v2 }, 'update', 'version 2 changes it'],
  [
    { installed: release('1', [deployment('a')]), spec: { operators: { db: { replicas: 2 } } } },
    'update',
    'its settings or Secrets have changed',
  ],
  [{ installed: v1, gone: ['a'] }, 'repair', 'it was deleted'],
  [changed({ uid: 'other' }), 'repair', 'it was replaced'],
  [
    changed({ managedFields: [OURS, managed('kubectl-edit')] }),
    'repair',
    'it was changed by kubectl-edit, at data.extra',
  ],
  [changed({ managedFields: [{ ...OURS, fieldsV1: {} }] }), 'repair', 'something else changed a field of ours'],
  [{ ...theirs, spec: { adopt: true } }, 'adopt', 'it was installed by helm'],
])('finds the change and its reason: %#', (given, action, why) => {
  expect(compared(given)).toMatchObject({ change: { action, why }, health: { state: 'waiting' } });
});

const namespace = bare('v1', 'Namespace', 'ns');

it.each<[string, Planned, string, string?]>([
  ['is as it was written', { installed: v1 }, 'ready'],
  ['is the same in the next version', { installed: v1, payload: release('2', [map]) }, 'ready'],
  ['was labelled with kubectl', changed({ managedFields: [OURS, managed('kubectl-label')] }), 'ready'],
  ['has a field of another controller', changed({ managedFields: [OURS, managed('injector')] }), 'ready'],
  [
    'is an edited Namespace',
    {
      installed: release('1', [namespace]),
      live: [live(namespace, { managedFields: [OURS, managed('kubectl-edit')] })],
    },
    'ready',
  ],
  ["is someone else's Namespace", { payload: release('1', [namespace]), live: [live(namespace, FOREIGN)] }, 'ready'],
  ['is exempt', changed({ ...EXEMPT, managedFields: [] }), 'ready'],
  ['is exempt from an update', { ...changed(EXEMPT), payload: v2 }, 'waiting', 'bindata.dev/unmanaged'],
  ['is being deleted', changed(TERMINATING), 'waiting', 'is being deleted'],
  ['cannot be read', { payload: v1, cluster: { unreadable: () => 'forbidden' } }, 'waiting', 'forbidden'],
  ['is not served yet', { payload: v1, cluster: { serves: () => false } }, 'waiting', 'does not serve ConfigMap'],
  ["is another tool's", theirs, 'stalled', 'installed by helm; set spec.adopt'],
  [
    "is another Installation's, even with adopt",
    { ...changed({ labels: { 'bindata.dev/installation': 'other' } }), spec: { adopt: true } },
    'stalled',
    'Installation "other"',
  ],
])('does not write an object that %s', (...[, given, state, message = '']) => {
  const { change, health } = compared(given);
  expect(change).toBeUndefined();
  expect({ message: '', ...health }).toMatchObject({ state, message: expect.stringContaining(message) });
});

it.each([
  ['a ConfigMap before', v1, v2, 'payload'],
  ['a CRD only after', release('1', [widgetCrd('x')]), release('2', [widgetCrd('x', {})]), 'installed'],
] as const)('counts as moved %s its write', (_, installed, payload, listed) => {
  const status = compared({ installed, payload });
  expect(status.record?.revision).toBe({ installed, payload }[listed].index.digest);
  expect(status.change).toMatchObject({ record: { revision: payload.index.digest } });
});
