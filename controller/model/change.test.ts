import { expect, it } from 'vitest';
import { SENDABLE_LIMIT } from '../../core/crd/size.ts';
import { configMap } from '../../test/support/product.ts';
import { record, release, sourceIn } from '../../test/support/snapshot.ts';
import { bodyOf, contentOf, placeOf } from './change.ts';

const source = sourceIn(release('1', [configMap('a')]));
const { file } = source.entry;
const bytes = source.payload.files.get(file)!;
const padded = {
  ...source.payload,
  files: new Map([[file, Buffer.concat([bytes, Buffer.from(`#${' '.repeat(SENDABLE_LIMIT)}\n`)])]]),
};

it('sends an unchanged file as it stands', () => {
  expect(bodyOf({ ...source, hash: '' })).toBe(bytes);
  expect(contentOf({ ...source, hash: '' })).toMatchObject(configMap('a'));
});

it.each([
  ['a changed object', { object: configMap('changed') }, 'changed'],
  ['a file that is too large to send', { payload: padded }, 'a'],
])('sends %s as JSON', (_, rest, name) => {
  expect(bodyOf({ ...source, hash: '', ...rest })).toMatchObject({ metadata: { name } });
});

it.each([
  [undefined, 'data'],
  ['edge', 'edge'],
])('given the stage %s, places a record in %s', (given, stage) => {
  const ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'ns', name: 'a' };
  expect(placeOf(record(configMap('a')), given)).toEqual({ ref, operator: 'db', stage, phase: 'config' });
});
