import { expect, it } from 'vitest';
import { managed, plan, release, revision, snapshot } from '../../test/support/snapshot.ts';
import { installationOf } from '../model/installation.ts';
import { historyOf } from './history.ts';

const [one, two] = [release('1', []), release('2', [])];
const entry = (version: string, rest = {}): any => ({ version, outcome: 'Ready', endedAt: 'then', ...rest });

it('has nothing of what an earlier release installed', () => {
  expect(historyOf(snapshot({ installed: one }), one, true)).toBeUndefined();
});

it('supersedes an unfinished entry, and keeps the last twenty', () => {
  const history = [...Array.from({ length: 19 }, (_, n) => entry(`0.${n}`)), entry('1', { endedAt: undefined })];
  const entries = historyOf(snapshot({ installed: one, payload: two, inventory: { history } }), two, false)!;
  expect([entries.length, entries[0]!.version]).toEqual([20, '0.1']);
  expect(entries.slice(-2)).toMatchObject([
    { outcome: 'Superseded' },
    { action: 'Update', from: '1', outcome: 'Unfinished' },
  ]);
});

it("takes the status's copy when the inventory was rebuilt", () => {
  const status = { history: [entry('1')] };
  expect(historyOf(snapshot({ installed: one, installation: { status } }), one, true)).toEqual(status.history);
});

const open = (rest = {}) => [
  entry('1', { digest: one.index.digest, outcome: 'Unfinished', endedAt: undefined, ...rest }),
];
const STALLED = { type: 'Stalled', status: 'True' };
const statusWith = (state: string, ...conditions: object[]): any => ({ stages: [{ state }], conditions });

it.each([
  ['it stalled', statusWith('Stalled', STALLED), 'Stalled'],
  ['it stalled and was suspended', statusWith('Stalled'), 'Stalled'],
  ['only the next update was blocked', statusWith('Pending', STALLED), 'Superseded'],
])('ends an entry truly if %s', (_, status, outcome) => {
  const given = { installed: one, payload: two, inventory: { history: open() }, installation: { status } };
  expect(historyOf(snapshot(given), two, false)![0]!.outcome).toBe(outcome);
});

it('remembers a stall through the wait for the next controller', () => {
  const { history } = plan({
    installed: one,
    spec: { payloadDigest: two.index.digest },
    inventory: { history: open(), settled: false },
    installation: { status: statusWith('Stalled', STALLED) },
  }).inventory;
  const next = {
    installed: one,
    payload: two,
    inventory: { history },
    installation: { status: statusWith('Pending') },
  };
  expect(historyOf(snapshot(next), two, false)).toMatchObject([{ outcome: 'Stalled' }, { outcome: 'Unfinished' }]);
});

it('does not call an entry ready because an earlier release has finished another version', () => {
  const given = { installed: two, inventory: { history: open() } };
  expect(historyOf(snapshot(given), two, true)).toMatchObject([{ version: '1', outcome: 'Superseded' }]);
});

it.each([
  [['2'], '1', 'Rollback'],
  [['2', '1'], '2', 'Update'],
  [['b', 'a'], 'b', 'Rollback'],
  [['b'], 'a', 'Update'],
])('after %j calls the move to %s: %s', (seen, version, action) => {
  const revisions = seen.map((name, slot) => revision(name, slot, { digest: release(name, []).index.digest }));
  const [installed, payload] = [release(seen.at(-1)!, []), release(version, [])];
  expect(historyOf(snapshot({ installed, payload, inventory: { revisions } }), payload, false)).toMatchObject([
    { action },
  ]);
});

it.each([
  ['2', { manager: 'bindata-upgrade', user: 'admin' }],
  ['1', { manager: 'argocd-controller' }],
])('puts an update to 2 down to a command for %s only if that is the same', (version, asker) => {
  const key = 'bindata.dev/requested-version';
  const fieldsV1 = { 'f:metadata': { 'f:annotations': { [`f:${key}`]: {} } } };
  const managedFields = [
    managed('argocd-controller', ['spec.payloadDigest'], { time: '2026-01-01T00:00:00Z' }),
    managed('bindata-upgrade', [], { time: '2026-01-02T00:00:00Z', fieldsV1 }),
  ];
  const metadata = { name: 'model', annotations: { [key]: JSON.stringify({ version, user: 'admin' }) }, managedFields };
  const installation = installationOf({ apiVersion: 'bindata.dev/v1alpha1', kind: 'Installation', metadata });
  const [{ manager, user }] = historyOf(snapshot({ installed: one, payload: two, installation }), two, false) as any;
  expect({ manager, user }).toEqual(asker);
});
