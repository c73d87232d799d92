import { describe, expect, it } from 'vitest';
import { counted, mapLimited, summarize } from './lists.ts';

describe('words for lists', () => {
  it.each([
    [summarize(['a', 'b', 'c'], 2), 'a, b and 1 more'],
    [summarize(['a', 'b'], 2, '; '), 'a; b'],
    [counted(1, 'Widget'), '1 Widget'],
    [counted(1204, 'Widget'), '1,204 Widgets'],
  ])('%s', (text, expected) => expect(text).toBe(expected));
});

describe('mapLimited', () => {
  it('keeps the order, with no more under way than the limit', async () => {
    let [running, most] = [0, 0];
    const doubled = await mapLimited([1, 2, 3, 4, 5], 2, async (n) => {
      most = Math.max(most, ++running);
      await new Promise(setImmediate);
      running--;
      return 2 * n;
    });
    expect([doubled, most]).toEqual([[2, 4, 6, 8, 10], 2]);
  });

  it('after a failure starts nothing, and rejects only once the rest has ended', async () => {
    const ended = [];
    const work = async (n) => {
      if (n === 2) throw new Error('two');
      await new Promise(setImmediate);
      ended.push(n);
    };
    await expect(mapLimited([1, 2, 3], 2, work)).rejects.toThrow('two');
    expect(ended).toEqual([1]);
  });
});
