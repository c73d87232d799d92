import { expect, it } from 'vitest';
import { release, snapshot } from '../../test/support/snapshot.ts';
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
