import { expect, it } from 'vitest';
import { bare, live, managed, OURS, release, sourceIn } from '../../test/support/snapshot.ts';
import { yieldedFields, yieldedKeys } from './yielded.ts';

it.each<[string, object, string, string[]]>([
  ['Secret', { key: '' }, 'app', ['key']],
  ['Secret', { key: '', user: 'a' }, 'kubectl-edit', ['key']],
  ['Secret', { key: 'a' }, 'app', []],
  ['Secret', {}, 'kubectl-edit', ['key']],
  ['Secret', { user: 'a' }, 'kubectl-edit', []],
  ['ConfigMap', { key: '' }, 'app', ['key']],
  ['ConfigMap', { key: '' }, 'kubectl-edit', []],
  ['ConfigMap', {}, 'kubectl-edit', []],
])('of a %s with %j, in which %s has written, yields %j', (kind, data, manager, expected) => {
  const existing = live(bare('v1', kind, 'a'), { managedFields: [OURS, managed(manager, ['data.key'])] });
  expect(yieldedKeys(sourceIn(release('1', [bare('v1', kind, 'a', { data })])), existing)).toEqual(expected);
});

const ARGO = 'argocd.argoproj.io/sync-options';

it.each([
  ['Prune=false', 'kubectl-annotate', 1],
  ['Prune=false', 'bindata', 0],
  ['Validate=false', 'kubectl-annotate', 0],
])("leaves Argo CD's %s to %s only if it is another's mark", (option, manager, count) => {
  const fieldsV1 = { 'f:metadata': { 'f:annotations': { [`f:${ARGO}`]: {} } } };
  const map = bare('v1', 'ConfigMap', 'a');
  const existing = live(map, { annotations: { [ARGO]: option }, managedFields: [{ ...OURS, manager, fieldsV1 }] });
  expect(yieldedFields(sourceIn(release('1', [map])), existing)).toHaveLength(count);
});
