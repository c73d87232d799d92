import { expect, it } from 'vitest';
import { deployment, secret } from '../../test/support/product.ts';
import { live, release, snapshot, TERMINATING, type Given } from '../../test/support/snapshot.ts';
import { NO_FINDINGS } from '../model/findings.ts';
import { finalizerNotices, planFinalizers } from './finalizers.ts';

const finalizers = ['bindata.dev/keep-until-synced'];
const labelled = (metadata = {}) => ({ found: [live(secret('login', 'a'), metadata)], unlistable: [] });
const deleted = { labelledSecrets: labelled({ finalizers, ...TERMINATING }) };
const unlabelled = { inventory: { guarded: ['ns/login'] } };

it.each<[string, Given, boolean, boolean, object[]]>([
  ['adds it to a labelled Secret', { labelledSecrets: labelled() }, false, false, [{ action: 'addFinalizer' }]],
  ['leaves it on a labelled Secret', { labelledSecrets: labelled({ finalizers }) }, true, true, []],
  ['removes it with the label, in sync or not', unlabelled, true, false, [{ action: 'removeFinalizer' }]],
  ['leaves a Secret that does not have it any more', unlabelled, false, true, []],
  ['holds a deletion while the Secret is used', deleted, false, true, []],
  ['holds a deletion while Secrets are out of sync', deleted, true, false, []],
  [
    'lets a deletion go, with the workloads to check again',
    { ...deleted, installed: release('1', [deployment('db')]) },
    true,
    true,
    [{ action: 'removeFinalizer', users: [{ name: 'db' }] }],
  ],
])('sees to the finalizer: %s', (_, given, isReleasable, isInSync, expected) => {
  const releasable = new Set(isReleasable ? ['ns/login'] : []);
  expect(planFinalizers(snapshot(given), { ...NO_FINDINGS, releasable }, isInSync).steps).toMatchObject(expected);
});

it.each([
  [labelled(), []],
  [deleted.labelledSecrets, [{ reason: 'SecretGuarded', message: expect.stringContaining('ns/login') }]],
  [{ found: [], unlistable: ['shop'] }, [{ reason: 'NotGuarded', message: expect.stringContaining('in shop') }]],
])('gives notice of deletions that wait and of labels without effect: %#', (secrets, expected) => {
  expect(finalizerNotices(secrets)).toEqual(expected);
});
