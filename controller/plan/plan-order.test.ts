import { expect, it } from 'vitest';
import { refOf } from '../../core/kube/object.ts';
import { deployment, role, secret } from '../../test/support/product.ts';
import { actions, live, plan, release, type Planned } from '../../test/support/snapshot.ts';

const [v1, v2] = [release('1', [deployment('db')]), release('2', [deployment('db', { tag: '2' })])];
const update = { installed: v1, payload: v2 };
const unstored = { payload: v2, parts: 2 };
const labelled = { labelledSecrets: { found: [live(secret('login', 'a'))], unlistable: [] } };
const retained = { object: live(role('retained', 'pods', 'ClusterRole')), hash: 'hash', permissions: [] };
const roleDrift = { outdated: [retained], unused: [refOf(live(role('unused')))] };
const blocks = [{ reason: 'DataLoss', message: 'a field is in use' }];
const [SAVE, PROGRESS] = ['saveInventory model-bindata-inventory', 'recordProgress model'];

it.each<[string, Planned, string[]]>([
  ['nothing for a finished install', { installed: v1 }, []],
  ['a first install', { payload: v1 }, [PROGRESS, SAVE, 'create db', SAVE]],
  [
    'the revision, progress, inventory, objects, inventory and finalizers, in that order',
    { ...update, ...labelled, findings: { unstored } },
    [
      SAVE,
      'storeRevision model-bindata-revision-1-0',
      'storeRevision model-bindata-revision-1-1',
      PROGRESS,
      SAVE,
      'update db',
      SAVE,
      'addFinalizer login',
    ],
  ],
  [
    'permissions alone, before all else',
    { ...update, ...labelled, roleDrift, findings: { unstored } },
    ['grant retained', 'revoke unused'],
  ],
  [
    'nothing while suspended',
    { ...update, ...labelled, roleDrift, findings: { unstored }, spec: { suspend: true } },
    [],
  ],
  ['no record of a first install that is blocked', { payload: v1, ...labelled, findings: { blocks } }, []],
  ['only a note of an update that is blocked', { ...update, findings: { blocks } }, [SAVE]],
  [
    'repairs while an update is blocked',
    { ...update, gone: ['db'], findings: { blocks } },
    [PROGRESS, SAVE, 'repair db', SAVE],
  ],
  [
    'no inventory before a repair, as it lists the object',
    { installed: v1, gone: ['db'] },
    [PROGRESS, 'repair db', SAVE],
  ],
  ['the record of a Secret before its finalizer', { installed: v1, ...labelled }, [SAVE, 'addFinalizer login']],
  [
    'the removal of a finalizer before that of its record',
    { installed: v1, inventory: { guarded: ['ns/login'] }, findings: { releasable: new Set(['ns/login']) } },
    ['removeFinalizer login', SAVE],
  ],
  ['only the inventory when the last workload becomes ready', { installed: v1, inventory: { settled: false } }, [SAVE]],
  [
    'only the inventory when an orphaned Installation is back',
    { installed: v1, inventory: { orphaned: true } },
    [SAVE],
  ],
])('plans %s', (_, given, expected) => {
  expect(actions(plan(given).steps)).toEqual(expected);
});

it('lists a new object, and the stage that it reaches, before it writes the object', () => {
  const [progress, save] = plan({ payload: v1 }).steps;
  expect(progress).toMatchObject({ reachedStage: 'data' });
  expect(save).toMatchObject({ inventory: { target: v1.index.digest, settled: false, objects: [{ name: 'db' }] } });
});

it.each<[string, Planned, string]>([
  ['the wanted version', update, '2'],
  ['the wanted version behind a gate', { ...update, installation: { updateTargetStage: 'data' } }, '2'],
  ['the running version while the update is blocked', { ...update, findings: { blocks } }, '1'],
  ['the running version while the wanted one is unknown', { ...update, wanted: undefined }, '1'],
])('aims at %s', (_, given, version) => {
  expect(plan(given).target.index.version).toBe(version);
});
