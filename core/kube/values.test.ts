import { expect, it } from 'vitest';
import { configMap, secret, widget } from '../../test/support/product.ts';
import { live, managed, OURS } from '../../test/support/snapshot.ts';
import { foreignKeys, VALUE_KEYS } from './values.ts';

const beside = (object: object, ...paths: string[]) => live(object, { managedFields: [OURS, managed('app', paths)] });
const [map, login] = [configMap('a'), { ...secret('a', ''), data: undefined }];

it.each<[string, any, string[]]>([
  ['a manifest', configMap('a', { key: 'a' }), []],
  ['an object with only our values', live(configMap('a', { ours: 'a' })), []],
  ["another's label", beside(map, 'metadata.labels.key'), []],
  ["another's keys", beside(map, 'data.key', 'binaryData.blob'), ['key', 'blob']],
  ['a value that another has also applied', beside(map, 'data.ours'), []],
  ['a key of ours that another has applied as stringData', beside(login, 'stringData.ours'), ['ours']],
  ['a value without a manager', live(configMap('a', { key: 'a' })), ['key']],
  ['an observed Secret', live({ ...login, [VALUE_KEYS]: ['ours', 'key'] }), ['key']],
  ['a custom resource with a field called data', beside(widget('x', 'a'), 'data.key'), []],
])('finds the foreign keys of %s', (_, object, expected) => {
  expect(foreignKeys(object)).toEqual(expected);
});
