import { expect, it } from 'vitest';
import { sample } from '../../test/support/built-in-kinds.ts';
import { refOf } from './object.ts';
import { addressesOf, dryRunRefOf, withoutWhatIsHeld } from './successor.ts';

it.each([
  ['Deployment', 'a-name-that-is-long', 'bindata-dry-run'],
  ['Job', 'short', 'bindata-dry-run'],
  ['Job', 'a-name-that-is-long', 'bindata-dry-runxxxx'],
])('tries the %s %s as %s', (kind, name, expected) => {
  expect(dryRunRefOf(refOf(sample(kind, name))).name).toBe(expected);
});

const service = (nodePorts: (number | undefined)[], healthCheckNodePort?: number) =>
  sample('Service', 'a', {
    'spec.ports': nodePorts.map((nodePort) => ({ port: 80, nodePort })),
    'spec.healthCheckNodePort': healthCheckNodePort,
  });
const priority = (globalDefault?: boolean) => sample('PriorityClass', 'a', { globalDefault });

it.each([
  [service([1, 2, 3], 4), service([1, 4], 3), service([undefined, 2, undefined])],
  [priority(true), priority(true), priority()],
  [priority(true), priority(), priority(true)],
])('leaves out only what the live object holds: %#', (next, live, expected) => {
  expect(withoutWhatIsHeld(next, live)).toEqual(expected);
});

it.each([
  [{}, []],
  [{ 'spec.clusterIP': 'None' }, []],
  [
    { 'spec.clusterIP': '127.77.0.9', 'spec.clusterIPs': ['127.77.0.9', '2001:DB8:0::09'] },
    ['127.77.0.9', '2001:db8::9'],
  ],
])('finds the addresses in %j', (edits, names) => {
  expect(addressesOf(sample('Service', 'a', edits)).map(({ name }) => name)).toEqual(names);
});
