import { expect, it } from 'vitest';
import { dataDigestOf } from '../../core/kube/secrets.ts';
import { foreignKeys } from '../../core/kube/values.ts';
import { configMap, secret } from '../../test/support/product.ts';
import { live, managed, release, snapshot } from '../../test/support/snapshot.ts';
import { withOwnersRestored } from './copies.ts';
import { CONTENT_DIGEST } from './secret-hashes.ts';

const observedSecret = (value: string) => ({
  ...secret('a', value),
  data: undefined,
  [CONTENT_DIGEST]: dataDigestOf(secret('a', value)),
});

it.each([
  ['a Secret as it was written', secret('a', '1'), observedSecret('1'), []],
  ['a Secret with another value', secret('a', '1'), observedSecret('2'), ['password']],
  ['a ConfigMap as it was written', configMap('a', { password: '1' }), configMap('a', { password: '1' }), []],
  ['a ConfigMap with more', configMap('a', { password: '1' }), configMap('a', { password: '1', b: '1' }), ['b']],
])('tells whose the values are in the copy of %s', (_, manifest, found, expected) => {
  const copy = managed('restore-tool', ['data.password']);
  copy.fieldsV1['f:metadata'] = { 'f:labels': { 'f:bindata.dev/installation': {} } };
  const seen = snapshot({ installed: release('1', [manifest]), live: [live(found, { managedFields: [copy] })] });
  expect(foreignKeys(withOwnersRestored(seen.cluster, seen).get(seen.inventory.objects[0]!)!)).toEqual(expected);
});
