import { expect, it } from 'vitest';
import { deployment, secret } from '../../test/support/product.ts';
import { live, release, snapshot, sourceIn, type Given } from '../../test/support/snapshot.ts';
import { CONTENT_DIGEST, keepStamp, seeSecrets, templateStampOf, trackedSecrets, withStamp } from './secret-hashes.ts';

const reading = (optional: boolean) =>
  release('1', [deployment('db', { container: { envFrom: [{ secretRef: { name: 'login', optional } }] } })]);
const holding = (digest: string) => ({ live: [live({ ...secret('login', ''), [CONTENT_DIGEST]: digest })] });
const see = (given: Given, coming = new Map()) => seeSecrets(snapshot({ payload: reading(false), ...given }), coming);
const first = see(holding('a'));
const after = ({ seen }: typeof first) => ({ inventory: { secrets: seen } });

it.each([
  ['the same value', see({ ...holding('a'), ...after(first) }), true],
  ['a value that is about to be written', see(holding('b'), new Map([['ns/login', 'a']])), true],
  ['another value', see({ ...holding('b'), ...after(first) }), false],
  ['a value that has come back', see({ ...holding('a'), ...after(see({ ...holding('b'), ...after(first) })) }), false],
  ['another key', see({ ...holding('a'), inventory: { hashKey: 'other' } }), false],
  ['the absence of an optional Secret', see({ payload: reading(true) }), false],
])('tells by the hash whether %s is the same', (_, { current }, isSame) => {
  expect(current['ns/login']).toMatch(/^[0-9a-f]{20}$/);
  expect(current['ns/login'] === first.current['ns/login']).toBe(isSame);
});

it.each<[string, Given]>([
  ['is missing', {}],
  ['cannot be read', { payload: reading(true), cluster: { unreadable: () => 'forbidden' } }],
])('has no hash for a Secret that %s, and remembers the last', (_, given) => {
  expect(see({ ...given, ...after(first) })).toEqual({ current: {}, seen: first.seen });
});

it.each([
  [[true, true], true],
  [[true, false], false],
])('tracks a Secret whose uses are optional as %j once', (uses, optional) => {
  expect(trackedSecrets(uses.map(reading), {})).toMatchObject([{ namespace: 'ns', name: 'login', optional }]);
});

it('tracks a Secret that an override adds', () => {
  const env = [{ name: 'A', valueFrom: { secretKeyRef: { name: 'extra', key: 'a' } } }];
  expect(trackedSecrets([release('1', [deployment('db')])], { operators: { db: { env } } })).toMatchObject([
    { name: 'extra' },
  ]);
});

it.each([
  [{ 'ns/b': '2', 'ns/a': '1' }, 'a=1,b=2'],
  [{}, undefined],
])('stamps %j as %s, and reads that back', (hashes, annotation) => {
  const workload = live(deployment('db'));
  const stamped: any = withStamp(workload, hashes);
  expect(stamped.spec.template.metadata.annotations?.['bindata.dev/secret-hashes']).toBe(annotation);
  expect(templateStampOf(stamped)).toEqual(hashes);
  expect(keepStamp(workload, stamped, sourceIn(reading(false)))).toEqual(stamped);
});
