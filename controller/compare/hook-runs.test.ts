import { expect, it } from 'vitest';
import type { HookRun } from '../../core/generated/inventory.ts';
import { releaseOf } from '../../core/payload/hooks.ts';
import { deployment } from '../../test/support/product.ts';
import { FOREIGN, live, release, revision, snapshot, type Given } from '../../test/support/snapshot.ts';
import { runFor } from './hook-runs.ts';

const version = (name: string, db: string) =>
  release(name, {
    db: { objects: [deployment('db', { tag: db })] },
    web: { objects: [deployment('web', { tag: name })] },
  });
const [one, two, otherChange] = [version('1', '1'), version('2', '2'), version('3', '1')];

const ran = (payload: typeof one, rest: Partial<HookRun> = {}): Given['inventory'] => ({
  revisions: [one, two].map(({ index }, slot) => revision(index.version, slot, { digest: index.digest })),
  hookRuns: [
    {
      operator: 'db',
      release: releaseOf(payload, 'db'),
      revision: payload.index.digest,
      action: 'install',
      serial: 1,
      next: 'none',
      done: [],
      ...rest,
    },
  ],
});

it.each<[string, Given, string]>([
  ['an empty cluster', { payload: one }, 'install pre'],
  ["Helm's Deployment", { payload: one, live: [live(deployment('db'), FOREIGN)] }, 'upgrade pre'],
  ['a new version', { installed: one, payload: two, inventory: ran(one) }, 'upgrade pre'],
  ['a new version that brings the first hooks', { installed: one, payload: two }, 'upgrade pre'],
  ['an earlier version', { installed: two, payload: one, inventory: ran(two) }, 'rollback pre'],
  ['a new version after a failed install', { payload: two, inventory: ran(one, { next: 'pre' }) }, 'install pre'],
  ["another operator's change", { installed: one, payload: otherChange, inventory: ran(one) }, 'install none'],
  ['a rebuilt inventory', { installed: one, payload: one }, 'upgrade none'],
  [
    'a rebuilt inventory in mid-update',
    { installed: two, payload: two, inventory: { deployed: one.index.digest } },
    'upgrade post',
  ],
])('tells which hooks are due for %s', (_case, given, expected) => {
  const { action, next } = runFor('db', given.payload!, snapshot(given));
  expect(`${action} ${next}`).toBe(expected);
});
