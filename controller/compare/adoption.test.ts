import { expect, it } from 'vitest';
import { bare, installation, live, managed, release, sourceIn, writeOf } from '../../test/support/snapshot.ts';
import { keptKeys, overwriteRisk } from './adoption.ts';
import { desire } from './desired.ts';

function adoption(kind: string, data: object, manager: string, stored = 'theirs') {
  const existing = live(bare('v1', kind, 'a', { data: { key: stored } }), {
    managedFields: [managed(manager, ['data.key'])],
  });
  const source = sourceIn(release('1', [bare('v1', kind, 'a', { data })]));
  const desired = desire(source, existing, installation(), (workload) => workload);
  return writeOf(source, { action: 'adopt', live: existing, desired });
}

it.each<[string, object, string, string[], boolean, string?]>([
  ['Secret', {}, 'helm', ['key'], false],
  ['Secret', { key: '' }, 'helm', ['key'], false],
  ['Secret', { key: 'theirs' }, 'helm', [], false],
  ['Secret', { key: 'ours' }, 'helm', [], true],
  ['Secret', { key: 'ours' }, 'helm', [], false, ''],
  ['ConfigMap', {}, 'helm', ['key'], false],
  ['ConfigMap', { key: 'ours' }, 'helm', [], false],
  ['ConfigMap', { key: 'ours' }, 'kubectl-client-side-apply', [], false],
  ['ConfigMap', { key: 'ours' }, 'kubectl-edit', [], true],
  ['ConfigMap', { key: 'ours' }, 'app', [], true],
])('adopts a %s with %j from %s, keeping %j, and stops: %s', (...[kind, data, manager, kept, stops, stored]) => {
  const write = adoption(kind, data, manager, stored);
  expect([keptKeys(write), overwriteRisk(write, write.live!, installation()) !== undefined]).toEqual([kept, stops]);
});

it.each([
  ['Secret/ns/a', false],
  ['ConfigMap/ns/a', true],
  ['a', true],
])('with %s in allowDataLoss, still stops: %s', (name, stops) => {
  const write = adoption('Secret', { key: 'ours' }, 'helm');
  expect(overwriteRisk(write, write.live!, installation({ spec: { allowDataLoss: [name] } })) !== undefined).toBe(
    stops,
  );
});
