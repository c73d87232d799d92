import { expect, it } from 'vitest';
import { inventory, revision } from '../../test/support/snapshot.ts';
import { upgradeFault } from './upgrade-from.ts';

it.each<[string, string[], string | undefined, string | undefined, string | undefined]>([
  ['a first install', [], undefined, undefined, undefined],
  ['a version in the range', ['1.4.0'], '1.4.0', '1.4.0', undefined],
  ['one of two numbers', ['v1.5'], 'v1.5', 'v1.5', undefined],
  ['one below it', ['1.3.9'], '1.3.9', '1.3.9', '1.3.9'],
  ['one that is a digest', ['0a1b2c3d4e5f'], '0a1b2c3d4e5f', '0a1b2c3d4e5f', '0a1b2c3d4e5f'],
  ['an update to the range that has not finished', ['1.3.0', '1.4.0'], '1.3.0', '1.4.0', '1.3.0'],
  ['its own update', ['1.3.0', '2.0.0'], '1.3.0', '2.0.0', undefined],
  ['a rollback', ['2.0.0', '3.0.0'], '3.0.0', '3.0.0', undefined],
  ['a later version, where it never ran', ['3.0.0'], '3.0.0', '3.0.0', '3.0.0'],
  ['a leap after two rollbacks', ['1.3.0', '1.4.0', '2.0.0'], '1.3.0', '1.3.0', '1.3.0'],
])('tells whether 2.0.0 may follow %s', (_, stored, deployed, target, refused) => {
  const payload: any = { index: { version: '2.0.0', digest: 'digest-2.0.0', upgradeFrom: '>=1.4 <2' } };
  const revisions = stored.map((version) => revision(version));
  const fault = upgradeFault(
    payload,
    inventory({ revisions, deployed: `digest-${deployed}`, target: `digest-${target}` }),
  );
  expect(/the cluster has (\S+)\. /.exec(fault ?? '')?.[1]).toBe(refused);
});
