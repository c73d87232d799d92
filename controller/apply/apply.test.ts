import { expect, it } from 'vitest';
import { configMap, deployment, widgetCrd } from '../../test/support/product.ts';
import { stepOn } from '../../test/support/snapshot.ts';
import { batchesOf } from './apply.ts';

const map = (action = 'update', stage = 'data') => stepOn(configMap('a'), action, { stage });
const crd = (action: string, stage: string) => stepOn(widgetCrd(stage), action, { stage });
const plain = (...names: string[]) => names.map((action) => ({ action }));

it.each<[string, any[], number[]]>([
  ['no steps', [], []],
  ['one phase of one stage', [map('takeFields'), map(), map()], [3]],
  ['two phases', [map(), stepOn(deployment('a'))], [1, 1]],
  ['two stages', [map(), map('update', 'core')], [1, 1]],
  ['a write and a prune', [map(), map('prune'), map('prune')], [1, 2]],
  ['the CRDs of all stages', [crd('migrateStorage', 'data'), crd('update', 'data'), crd('update', 'core')], [3]],
  ['like steps that are not neighbours', [map(), ...plain('saveInventory'), map()], [1, 1, 1]],
  ['records, whose order matters', plain('storeRevision', 'storeRevision', 'grant', 'grant'), [1, 1, 1, 1]],
  ["an uninstall's deletions, whose order matters", plain('delete', 'delete'), [1, 1]],
  ['the set-up and deleted CRDs', plain('setUp', 'setUp', 'deleteCrd', 'deleteCrd'), [2, 2]],
])('batches %s', (_, steps, sizes) => {
  expect(batchesOf(steps).map((batch) => batch.length)).toEqual(sizes);
  expect(batchesOf(steps).flat()).toEqual(steps);
});
