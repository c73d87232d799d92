import { afterEach, expect, it, vi } from 'vitest';
import { configMap } from '../../test/support/product.ts';
import { HOME, installation, release, snapshot } from '../../test/support/snapshot.ts';
import { RestoreWatch } from './restore.ts';

afterEach(() => void vi.useRealTimers());

const WAITING = 'WaitingForRestore';

it.each([
  ['unmarked', [[0, 0]], [undefined]],
  [undefined, [[0, 2]], [undefined]],
  [
    'unmarked',
    [
      [0, 2],
      [30, 2],
    ],
    [WAITING, undefined],
  ],
  [
    'restored',
    [
      [0, 1],
      [29, 2],
      [58, 2],
      [59, 2],
    ],
    [WAITING, WAITING, WAITING, undefined],
  ],
  [
    'restored',
    [
      [0, 0],
      [30, 0],
      [900, 0],
      [901, 1],
    ],
    [WAITING, 'RecordsMissing', 'RecordsMissing', WAITING],
  ],
] as const)(
  'without an inventory, for an Installation that is %s, at these seconds and revisions: %j',
  (origin, looks, expected) => {
    const watch = new RestoreWatch();
    const reasons = looks.map(([seconds, revisions]) => {
      vi.setSystemTime(seconds * 1000);
      return watch.forInventory(installation({ origin }), HOME, revisions)?.reason;
    });
    expect(reasons).toEqual(expected);
  },
);

it('waits for objects as long as some arrive, and not again once it has gone on', () => {
  const [watch, installed] = [
    new RestoreWatch(),
    release(
      '1',
      ['a', 'b', 'c'].map((name) => configMap(name)),
    ),
  ];
  const look = (seconds: number, ...gone: string[]) => {
    vi.setSystemTime(seconds * 1000);
    const seen = snapshot({ installed, gone, installation: { origin: 'restored' } });
    return [watch.forObjects(seen, seen.cluster)?.reason, watch.deadline];
  };
  expect([look(0, 'a', 'b', 'c'), look(20, 'a', 'b'), look(50, 'a', 'b'), look(51, 'a')]).toEqual([
    [WAITING, 30_000],
    [WAITING, 50_000],
    [undefined, Infinity],
    [undefined, Infinity],
  ]);
});
