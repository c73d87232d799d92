import { expect, it } from 'vitest';
import { configMap, deployment } from '../../test/support/product.ts';
import { installation, live, managed, release, sourceIn } from '../../test/support/snapshot.ts';
import { payloadsLike } from './likeness.ts';

const api = (container = {}, tag = '1') => deployment('api', { tag, container });
const env = (...names: string[]) => api({ env: names.map((name) => ({ name, value: 'on' })) });
const cpu = (value: string) => api({ resources: { limits: { cpu: value } } });
const RESTORED = { managedFields: [] };
const wrote = (...paths: string[]) => ({ managedFields: [managed('bindata', paths, { operation: 'Apply' })] });

it.each<[string, object[], object, object, string[]]>([
  ['its image', [api(), api({}, '2')], api({ imagePullPolicy: 'IfNotPresent' }), RESTORED, ['0']],
  ['all versions that are the same', [api(), api()], api(), RESTORED, ['0', '1']],
  ['a field that a later version drops', [env('A'), api()], env('A'), RESTORED, ['0']],
  ['a field that is gone', [env('A'), api()], api(), RESTORED, ['1']],
  ['a quantity in another spelling', [cpu('1000m'), cpu('2')], cpu('1'), RESTORED, ['0']],
  ['no version once it is edited', [api(), api({}, '2')], api({}, '9'), RESTORED, []],
  ['no version with a shorter list', [env('A')], env('A', 'B'), RESTORED, []],
  ['no version that lacks a field of ours', [configMap('a')], configMap('a', { b: '1' }), wrote('data.b'), []],
])('tells an object by %s', (_, manifests, object, metadata, expected) => {
  const payloads = manifests.map((manifest, n) => release(`${n}`, [manifest]));
  const digests = payloadsLike(
    live(object, metadata),
    payloads.map((one) => sourceIn(one)),
    installation(),
  );
  expect(payloads.filter(({ index }) => digests.includes(index.digest)).map(({ index }) => index.version)).toEqual(
    expected,
  );
});
